package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"plato/cmd/internal/cli/command"
	"plato/cmd/internal/link"
)

// tuiFlags are the flags of a run that plato-tui takes too.
var tuiFlags = []string{"workspace", "session", "continue", "config", "mode", "yolo", "allow-hosts", "external-sandbox", "draft", "verify", "provider", "model", "via"}

// tuiArgs returns the flags to hand on, and names one that plato-tui does not take.
func tuiArgs(flags *pflag.FlagSet) (args []string, foreign string) {
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if repeated, ok := flag.Value.(pflag.SliceValue); ok {
			values = repeated.GetSlice()
		}
		switch {
		case slices.Contains(tuiFlags, flag.Name):
			for _, value := range values {
				args = append(args, "--"+flag.Name+"="+value)
			}
		case flag.Name != "tui":
			foreign = flag.Name
		}
	})
	return args, foreign
}

// wantsTUI holds for --tui, and on a terminal when there is neither a command nor a question.
func (c call) wantsTUI(a *command.App) bool {
	if c.flags.Changed("tui") {
		asked, _ := c.flags.GetBool("tui")
		return asked
	}
	_, foreign := tuiArgs(c.flags)
	return !c.named && c.flags.NArg() == 0 && foreign == "" && a.Stdout.IsTerminal && term.IsTerminal(int(a.Stdin.Fd()))
}

func openTUI(flags *pflag.FlagSet) error {
	args, foreign := tuiArgs(flags)
	switch {
	case foreign != "":
		return command.Usagef("--%s does not go with --tui", foreign)
	case flags.NArg() > 0:
		return command.Usagef("--tui takes no question; type it there, or leave --tui out")
	}
	program, err := link.FindProgram("plato-tui")
	if err != nil {
		return fmt.Errorf("%w\nTo ask without it: plato \"QUESTION\"", err)
	}
	return become(program, args)
}
