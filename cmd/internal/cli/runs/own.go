package runs

import (
	"context"

	"plato/cmd/internal/cli/command"
	"plato/cmd/internal/link"
	"plato/protocol"
)

// own sets a run going and, unless it is to be detached, follows it as its owner.
func own(ctx context.Context, a *command.App, f *follower, detach bool, start func() (protocol.RunResult, error)) error {
	if !detach {
		if err := a.Link.RequireView(ctx); err != nil {
			return err
		}
		// Listening first, so that a Ctrl-C during the start leaves no run behind.
		f.owner, f.ctrlC = true, catchCtrlC(ctx)
	}
	started, err := start()
	if err != nil {
		return err
	}
	if !f.Silent() {
		noteFolder(a, started)
	}
	a.Warn(started.Warnings...)
	f.warned, f.mode = started.Warnings, started.Mode
	switch {
	case !detach && started.QueuedID != "":
		return followQueued(ctx, a, f, started)
	case !detach:
		return f.follow(ctx, a, started.RunID)
	case f.json:
		return a.PrintJSON(started)
	case started.QueuedID != "":
		if !f.quiet {
			defer a.Note("It waits for %s. Take it back with: plato withdraw %s", link.Short(started.RunID), started.QueuedID)
		}
		return a.Print(started.QueuedID + "\n")
	case !f.quiet:
		defer a.Note("Follow it with: plato attach %s", link.Short(started.RunID))
	}
	return a.Print(started.RunID + "\n")
}

func noteFolder(a *command.App, started protocol.RunResult) {
	switch tree := started.Worktree; {
	case tree == nil:
	case tree.Draft:
		a.Note("The draft %s works in %s", link.Short(started.SessionID), tree.Path)
	default:
		a.Note("It works on the branch %s, in %s", tree.Branch, tree.Path)
	}
}

// OwnUpdate follows the run that an update of a draft has started. It leaves stdout, and Ctrl-C afterwards, to the landing.
func OwnUpdate(ctx context.Context, a *command.App, config string, started protocol.RunResult) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	beside := *a
	beside.Stdout, started.Worktree = a.Stderr, nil
	return own(ctx, &beside, &follower{config: config, landsNext: true}, false, func() (protocol.RunResult, error) { return started, nil })
}

// OwnTask sets a task going, and follows it as plato run follows a run.
func OwnTask(ctx context.Context, a *command.App, shown Display, config string, detach bool, start func() (protocol.RunResult, error)) error {
	return own(ctx, a, &follower{Display: shown, isTask: true, config: config}, detach, start)
}
