// Package runs has the commands that start, follow, continue and end a run.
package runs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"plato/cmd/internal/cli/command"
	"plato/cmd/internal/link"
	"plato/protocol"
)

// runFlags say how a run starts.
type runFlags struct {
	latest, draft      bool
	session, effort    string
	provider, model    string
	mode, command      string
	yolo, queue, steer bool
	config             func() string
	images, files      []string
	verify, hosts      []string
	schema             string
	detach, external   bool
	flags              *pflag.FlagSet
	Display
}

// Run is plato run.
var Run = command.Command{
	Name: "run", Args: "[QUESTION...]", MaxArgs: command.AnyNumber, SetUp: runCommand,
	Text:    command.AllText,
	Summary: "Ask a question and follow the run",
	Details: `Piped input joins the question. The answer goes to stdout, progress to stderr.
Writes and commands are shown on the terminal for approval; with no terminal
they are denied. With --yolo, workspace writes and sandboxed commands go ahead,
and plato undo takes them back. Ctrl-C cancels the run.

With --draft it works in its own copy of the workspace, and asks only beyond the
sandbox. Your files stay as they are until plato land. If it may have to install
packages while you are away, add --allow-hosts registries.

While a session is busy, --queue has the question wait for the run's end, and
--steer has it join the run. Both continue the latest session, or --session.

Exit codes: 0 finished, 1 failed, 2 misused, 3 interrupted, 4 no model found,
130 canceled.`,
}

func runCommand(flags *pflag.FlagSet) command.Action {
	f := runFlags{flags: flags}
	flags.BoolVarP(&f.latest, "continue", "c", false, "continue the latest session")
	flags.StringVarP(&f.session, "session", "s", "", "continue the session `ID`")
	flags.BoolVar(&f.queue, "queue", false, "if the session is busy, ask once its run has ended")
	flags.BoolVar(&f.steer, "steer", false, "if the session is busy, join its run at the next step")
	flags.StringVar(&f.mode, "mode", "", "work in `MODE` from now on: "+command.ModeNames)
	flags.BoolVar(&f.yolo, "yolo", false, "the same as --mode autonomous")
	command.HostsFlag(flags, &f.hosts)
	command.ExternalFlag(flags, &f.external)
	command.DraftFlag(flags, &f.draft)
	command.VerifyFlag(flags, &f.verify)
	OutputSchemaFlag(flags, &f.schema)
	flags.StringVar(&f.provider, "provider", "", command.ProviderUsage)
	flags.StringVarP(&f.model, "model", "m", "", "use `MODEL` for this session from now on")
	flags.StringVar(&f.effort, "effort", "", "reason at this `LEVEL` from now on: "+command.EffortNames)
	flags.StringVar(&f.command, "command", "", "ask the prompt template `NAME`, with the words as its arguments")
	flags.StringArrayVar(&f.images, "image", nil, "attach the image `FILE`; repeatable")
	flags.StringArrayVar(&f.files, "file", nil, "attach the text `FILE`; repeatable")
	f.config = command.ConfigFlag(flags)
	flags.BoolVarP(&f.detach, "detach", "d", false, command.DetachUsage)
	f.Declare(flags)
	flags.Bool("tui", false, "open the chat, plato-tui")
	return f.run
}

func (f *runFlags) run(ctx context.Context, a *command.App, words []string) error {
	if f.latest && f.session != "" {
		return command.Usagef("--continue and --session both name a session; give one of them")
	}
	if f.queue && f.steer {
		return command.Usagef("--queue waits for the active run and --steer joins it; give one of them")
	}
	continues := f.latest || f.session != "" || f.whenBusy() != ""
	if f.draft && continues {
		return command.Usagef("--draft starts a new session; to go on in a draft, leave it out and give --continue or --session")
	}
	effort := protocol.Effort(f.effort)
	if err := command.ChooseEffort(&effort); err != nil {
		return err
	}
	mode, err := f.chosenMode()
	if err != nil {
		return err
	}
	schema, err := ReadOutputSchema(f.schema, f.flags)
	if err != nil {
		return err
	}
	text, attachments, err := f.input(a, words)
	if err != nil {
		return err
	}
	options := protocol.RunOptions{
		ConfigPath: f.config(), Mode: mode, Provider: f.provider, Model: f.model, Effort: effort, Attachments: attachments, Env: a.Link.Env(), Key: rand.Text(),
		ExternalSandbox: f.external, AllowHosts: f.hosts, Attended: !f.detach && canAsk(), Verify: f.verify, OutputSchema: schema,
	}
	if err := a.RefreshDaemon(ctx); err != nil {
		return err
	}
	var session protocol.Session
	if continues {
		if session, err = f.continued(ctx, a); err != nil {
			return err
		}
	}
	return own(ctx, a, &follower{Display: f.Display, isTask: session.Task, config: options.ConfigPath}, f.detach, func() (protocol.RunResult, error) {
		started, err := f.send(ctx, a, session.SessionID, text, options)
		if errors.Is(err, protocol.CodeOverload) && session.Status == protocol.StatusRunning && f.whenBusy() == "" {
			err = fmt.Errorf("%w\nAdd --steer to join that run, or --queue to ask after it.\nFollow it with: plato attach %s\nEnd it with: plato cancel %[2]s", err, link.Short(session.RunID))
		}
		if err == nil && continues && !f.Silent() {
			remind(a, session, mode)
		}
		if f.draft || schema != nil || f.hosts != nil {
			err = command.AsMisuse(err, f.flags)
		}
		return started, err
	})
}

// continued picks the session. A message for a busy one goes to the active run, and to a task's only if there is no other.
func (f *runFlags) continued(ctx context.Context, a *command.App) (protocol.Session, error) {
	if f.whenBusy() != "" && !f.latest && f.session == "" {
		status, err := link.Call(ctx, a.Link, protocol.DaemonStatus, protocol.Empty{})
		active := slices.DeleteFunc(slices.Clone(status.ActiveRuns), func(s protocol.Session) bool { return s.Task })
		if len(active) == 0 {
			active = status.ActiveRuns
		}
		switch {
		case err != nil:
			return protocol.Session{}, err
		case len(active) == 1:
			return active[0], nil
		case len(active) > 1:
			return protocol.Session{}, &link.AmbiguousError{Why: "several runs are active; name one with --session", Candidates: active}
		}
	}
	match, err := a.Link.Continued(ctx, f.session)
	return match.Session, err
}

// remind says what a session brings with it that a person may not expect.
func remind(a *command.App, session protocol.Session, chosen protocol.Mode) {
	switch id := link.Short(session.SessionID); {
	case session.Task:
		a.Note("This goes to the task in %s, under its envelope; plato state %[1]s shows that.", id)
	case session.Draft:
		a.Note("This goes to the draft in %s, and not to your files.", id)
	case session.Mode == protocol.ModeAutonomous && chosen == "":
		a.Note("%s is still in autonomous mode; --mode suggesting makes it ask again.", id)
	}
}

// input returns the question, or with --command the arguments, and what is attached.
func (f *runFlags) input(a *command.App, words []string) (text string, attachments []protocol.Attachment, err error) {
	if f.command != "" {
		text, attachments, err = templateInput(a, words)
	} else {
		text, err = readQuestion(a, words)
	}
	if err != nil {
		return "", nil, err
	}
	files, err := ReadAttachments(f.images, f.files)
	return text, append(attachments, files...), err
}

// send opens a new session if sessionID is empty.
func (f *runFlags) send(ctx context.Context, a *command.App, sessionID, text string, options protocol.RunOptions) (protocol.RunResult, error) {
	options.Folder = a.Link.Folder(ctx, ".")
	var session *string
	if sessionID != "" {
		session = &sessionID
	}
	switch {
	case f.command != "":
		params := protocol.CommandRunParams{Name: f.command, Arguments: text, SessionID: session, Draft: f.draft, WhenBusy: f.whenBusy(), RunOptions: options}
		return link.Call(ctx, a.Link, protocol.CommandRun, params)
	case session != nil:
		params := protocol.MessageAppendParams{Message: text, SessionID: session, WhenBusy: f.whenBusy(), RunOptions: options}
		return link.Call(ctx, a.Link, protocol.MessageAppend, params)
	}
	return link.Call(ctx, a.Link, protocol.RunStart, protocol.RunStartParams{Question: text, Draft: f.draft, RunOptions: options})
}

func (f *runFlags) whenBusy() protocol.WhenBusy {
	switch {
	case f.queue:
		return protocol.BusyQueue
	case f.steer:
		return protocol.BusySteer
	}
	return ""
}

func (f *runFlags) chosenMode() (protocol.Mode, error) {
	mode, err := command.ParseMode(f.mode)
	switch {
	case err != nil || !f.yolo:
		return mode, err
	case mode != "" && mode != protocol.ModeAutonomous:
		return "", command.Usagef("--yolo means --mode autonomous, not %s; give one of them", mode)
	}
	return protocol.ModeAutonomous, nil
}

// Template is a run of a prompt template, for a command that stands for one.
type Template struct {
	Name, Provider, Model, ConfigPath string
	Detach, JSON                      bool
}

// Ask does what plato run --command does.
func (t Template) Ask(ctx context.Context, a *command.App, words []string) error {
	f := runFlags{command: t.Name, provider: t.Provider, model: t.Model, config: func() string { return t.ConfigPath }, detach: t.Detach, Display: Display{json: t.JSON}}
	return f.run(ctx, a, words)
}
