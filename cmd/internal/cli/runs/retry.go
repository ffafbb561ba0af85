package runs

import (
	"context"
	"crypto/rand"

	"github.com/spf13/pflag"

	"plato/cmd/internal/cli/command"
	"plato/cmd/internal/link"
	"plato/protocol"
)

// Retry is plato retry.
var Retry = command.Command{
	Name: "retry", Args: "[ID]", MaxArgs: 1, SetUp: retryCommand,
	Fits:    command.StartsWithID,
	Summary: "Try a failed run again",
	Details: `By default the latest session's. The model goes on from where that run stopped,
with the keys and the config as they are now.`,
}

func retryCommand(flags *pflag.FlagSet) command.Action {
	var f follower
	provider := flags.String("provider", "", command.ProviderUsage)
	model := flags.StringP("model", "m", "", "use `MODEL` for this session from now on")
	config := command.ConfigFlag(flags)
	var hosts []string
	command.HostsFlag(flags, &hosts)
	var external bool
	command.ExternalFlag(flags, &external)
	detach := flags.BoolP("detach", "d", false, command.DetachUsage)
	f.Declare(flags)
	return func(ctx context.Context, a *command.App, args []string) error {
		if err := a.RefreshDaemon(ctx); err != nil {
			return err
		}
		run, err := a.Link.FindRun(ctx, command.Optional(args))
		if err != nil {
			return err
		}
		f.isTask, f.config = run.Task, config()
		options := protocol.RunOptions{
			ConfigPath: f.config, Folder: a.Link.Folder(ctx, "."), Provider: *provider, Model: *model, Env: a.Link.Env(), Key: rand.Text(), ExternalSandbox: external,
			AllowHosts: hosts, Attended: !*detach && canAsk(),
		}
		return own(ctx, a, &f, *detach, func() (protocol.RunResult, error) {
			started, err := link.Call(ctx, a.Link, protocol.RunRetry, protocol.RunRetryParams{RunID: run.RunID, RunOptions: options})
			if err == nil && !*detach {
				f.introduce(a, "Retrying", run)
			}
			return started, command.AsMisuse(err, flags)
		})
	}
}

// offerRetry is the line to follow a failure's reason, if a retry may help.
func (f *follower) offerRetry() string {
	if !f.end.Retry {
		return ""
	}
	offer := "\nTry it again with: plato retry " + link.Short(f.runID)
	if f.config != "" {
		offer += " --config " + quoteWords([]string{f.config})
	}
	return offer
}
