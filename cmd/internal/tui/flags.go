package tui

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"plato/protocol"
)

type options struct {
	workspace, via, session, config string
	latest, help, version, external bool
	verify, hosts                   []string
	settings                        settings
}

func parseFlags(args []string) (o options, usage string, err error) {
	flags := pflag.NewFlagSet(clientName, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.BoolVarP(&o.latest, "continue", "c", false, "open the latest session")
	flags.StringVarP(&o.session, "session", "s", "", "open the session `ID`")
	mode := flags.String("mode", "", "work in `MODE` from now on: "+modes.names())
	yolo := flags.Bool("yolo", false, "the same as --mode autonomous")
	flags.StringSliceVar(&o.hosts, "allow-hosts", nil, "let commands reach `HOSTS` unasked, such as registries,github.com")
	flags.BoolVar(&o.external, "external-sandbox", false, "this machine is the sandbox: run commands unconfined")
	flags.StringVar(&o.settings.provider, "provider", "", "ask the provider `NAME`; plato models --all lists them")
	flags.BoolVar(&o.settings.draft, "draft", false, "work unasked in a copy of the workspace, for /land")
	flags.StringArrayVar(&o.verify, "verify", nil, "finish each run only once `COMMAND` passes; repeatable")
	flags.StringVarP(&o.settings.model, "model", "m", "", "use `MODEL` for this session from now on")
	flags.StringVar(&o.config, "config", "", "read the config from `FILE` first")
	flags.StringVarP(&o.workspace, "workspace", "w", "", "work in `DIR` (default: the enclosing git root, else here)")
	flags.StringVar(&o.via, "via", "", "reach the daemon through `COMMAND`, such as 'ssh HOST plato proxy -w DIR'")
	flags.BoolVarP(&o.help, "help", "h", false, "show help")
	flags.BoolVar(&o.version, "version", false, "show the version")
	usage = "Usage: plato-tui [flags]\n\nChat with Plato. In the chat, /help lists the keys and commands.\n\n" + flags.FlagUsages()

	err = flags.Parse(args)
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "" {
			err = cmp.Or(err, fmt.Errorf("--%s is empty", flag.Name))
		}
	})
	o.settings.mode = protocol.Mode(strings.ToLower(*mode))
	switch {
	case err != nil:
	case flags.NArg() > 0:
		err = errors.New(`there is no place for a question here; type it in the chat, or run: plato "QUESTION"`)
	case o.latest && o.session != "":
		err = errors.New("--continue and --session both name a session; give one of them")
	case o.settings.draft && (o.latest || o.session != ""):
		err = errors.New("--draft starts a new session; to go on in a draft, leave it out")
	case o.via != "" && o.workspace != "":
		err = errors.New("with --via the far side chooses the workspace; put --workspace inside the command, after plato proxy")
	case *mode != "" && !modes.has(string(o.settings.mode)):
		err = fmt.Errorf("--mode must be %s, not %q", modes.names(), *mode)
	case *yolo && *mode != "" && o.settings.mode != protocol.ModeAutonomous:
		err = fmt.Errorf("--yolo means --mode autonomous, not %s; give one of them", *mode)
	case o.config != "" && o.via == "":
		// A file that is not under the current folder is left for the daemon to find in the workspace.
		if _, missing := os.Lstat(o.config); missing == nil {
			o.config, err = filepath.Abs(o.config)
		}
	}
	if *yolo {
		o.settings.mode = protocol.ModeAutonomous
	}
	return o, usage, err
}
