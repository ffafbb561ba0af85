// Package tui is the chat in the terminal. It follows the items of a session's
// view, which render draws; this package holds the keys, the commands and the layout.
//
// All state belongs to Bubble Tea's one goroutine. Whatever waits does so in a
// command, and hands back a [step] to be run there.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"plato/cmd/internal/link"
	"plato/cmd/internal/login"
	"plato/cmd/internal/safetext"
	"plato/cmd/internal/tui/render"
	"plato/cmd/internal/version"
	"plato/protocol"
)

const (
	clientName = render.Self
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the chat, and returns the exit code.
func Main(args []string) int {
	o, usage, err := parseFlags(args)
	switch {
	case err != nil:
		return complain(exitUsage, fmt.Errorf("%w\nSee: plato-tui --help", err))
	case o.help:
		fmt.Print(usage)
	case o.version:
		fmt.Println(clientName, version.String())
	case !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())):
		return complain(exitUsage, errors.New(`the chat needs a terminal; in a script, run: plato "QUESTION"`))
	default:
		if err := run(o); err != nil {
			return complain(exitFailed, err)
		}
	}
	return 0
}

func complain(code int, err error) int {
	fmt.Fprintf(os.Stderr, "%s: %s\n", clientName, safetext.Text(err.Error()))
	return code
}

// run connects before it takes the screen, so that ssh can ask for a password.
func run(o options) error {
	ctx, cancel := signal.NotifyContext(context.Background(), syscall.SIGHUP)
	defer cancel()
	l, err := connect(ctx, o)
	if err != nil {
		return err
	}
	defer l.Close()
	stale, err := l.Refresh(ctx)
	if err != nil {
		return err
	}
	var found link.Match
	if o.latest || o.session != "" {
		if found, err = l.Continued(ctx, o.session); err != nil {
			return err
		}
	}
	if err := offerLogin(ctx, l, o); err != nil {
		return err
	}
	m := newModel(ctx, l, o.config)
	m.external, m.hosts, m.verify = o.external, o.hosts, o.verify
	program := tea.NewProgram(m, tea.WithContext(ctx))
	m.post = program.Send
	m.first = tea.Batch(m.open(found.SessionID, o.settings), m.listTemplates(), m.tellOfElsewhere())
	if stale {
		m.warn("platod has been replaced since this daemon started; plato stop makes way for the new one.")
	}
	_, err = program.Run()
	m.shell.stop()
	fmt.Print(safetext.Text(m.farewell()))
	if errors.Is(err, tea.ErrInterrupted) || ctx.Err() != nil {
		return nil
	}
	return err
}

// offerLogin comes before the chat if there is no model. Whatever else is wrong, the chat says.
func offerLogin(ctx context.Context, l *link.Link, o options) error {
	check, _ := link.Call(ctx, l, protocol.ConfigCheck, protocol.ConfigParams{ConfigPath: o.config, Provider: o.settings.provider, Model: o.settings.model, Env: l.Env()})
	if check.Problem != protocol.ConfigNoModel || o.latest || o.session != "" {
		return nil
	}
	_, err := login.Offer(ctx, l, o.config)
	return err
}

func connect(ctx context.Context, o options) (*link.Link, error) {
	if o.via != "" {
		return link.NewVia(ctx, o.via, clientName)
	}
	return link.New(o.workspace, clientName)
}

// farewell stays in the terminal once the chat has gone.
func (m *model) farewell() (text string) {
	for _, unsent := range m.outbox {
		text += "This may not have been sent:\n" + unsent.Text + "\n"
	}
	id := link.Short(m.id)
	switch {
	case m.running():
		text += fmt.Sprintf("The run goes on. Come back with: plato --tui -s %s\nEnd it with: plato cancel %[1]s\n", id)
	case m.inOpenDraft():
		text += fmt.Sprintf("The draft waits. Land it with: plato land %s\nCome back with: plato --tui -s %[1]s\n", id)
	case m.run.RunID != "":
		text += "Come back with: plato --tui -s " + id + "\n"
	}
	return text
}
