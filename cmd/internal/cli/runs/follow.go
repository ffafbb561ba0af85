package runs

import (
	"context"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"plato/cmd/internal/cli/command"
	"plato/cmd/internal/link"
	"plato/cmd/internal/runview"
	"plato/cmd/internal/safetext"
	"plato/cmd/internal/terminal"
	"plato/protocol"
)

// Display is how a followed run is shown.
type Display struct {
	json, quiet, verbose bool
}

// Silent reports whether nothing is to be said beside the result.
func (d Display) Silent() bool { return d.quiet || d.json }

// Declare adds the flags that choose it.
func (d *Display) Declare(flags *pflag.FlagSet) {
	flags.BoolVar(&d.json, "json", false, "print the run's events as JSON lines")
	flags.BoolVarP(&d.quiet, "quiet", "q", false, "show no progress")
	flags.BoolVarP(&d.verbose, "verbose", "v", false, "show all output of commands")
}

// follower shows one run until it ends, and puts its approvals to the person at the terminal.
type follower struct {
	Display
	// owner is set when this process set the run going. Then Ctrl-C cancels the
	// run, and an approval that nobody can be asked for is denied.
	owner  bool
	ctrlC  <-chan struct{}
	isTask bool
	// mode is the one in which this process set the run going, or "".
	mode protocol.Mode
	// landsNext is set if plato land goes on after the run.
	landsNext bool
	// config is the --config that the run was given, and warned what its start has warned of.
	config string
	warned []string
	// joinedBy names a message that joined the run. Until it has come, nothing is shown.
	joinedBy string

	app    *command.App
	runID  string
	view   *runview.View
	asking *approvalPrompt // nil unless an approval is being asked
	end    protocol.ViewEnd

	items  itemFeed
	events eventFeed // in place of items, for --json
}

// catchCtrlC returns a channel that the first Ctrl-C closes. A second one ends the process.
func catchCtrlC(ctx context.Context) <-chan struct{} {
	caught, stop := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(caught, stop)
	return caught.Done()
}

func (f *follower) introduce(a *command.App, doing string, run protocol.Session) {
	if !f.Silent() {
		line := fmt.Sprintf("%s %s: %s", doing, link.Short(run.RunID), safetext.Line(run.LatestQuestion))
		a.Stderr.Printf("%s\n", a.Stderr.Paint(terminal.Dim, line))
	}
}

func (f *follower) follow(ctx context.Context, a *command.App, runID string) error {
	f.app, f.runID, f.view = a, runID, runview.New(a.Stderr)
	f.view.Verbose, f.view.Warned, f.view.Muted = f.verbose, f.warned, true
	// Where both streams lead to one file, the answer is written once, and by stdout.
	f.view.HoldAnswer = !a.Stdout.IsTerminal && a.Stdout.SameAs(a.Stderr)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var err error
	if f.json {
		err = f.followEvents(ctx)
	} else {
		err = f.followItems(ctx)
	}
	f.withdraw()
	f.view.Pause()
	if err != nil {
		return err
	}
	return f.conclude(ctx)
}

// arrival is a value of a sequence, or the error that ends it.
type arrival[T any] struct {
	value T
	err   error
}

// arrivals lets a sequence be read in a select.
func arrivals[T any](ctx context.Context, source iter.Seq2[T, error]) <-chan arrival[T] {
	arrived := make(chan arrival[T], 16)
	go func() {
		defer close(arrived)
		for value, err := range source {
			select {
			case arrived <- arrival[T]{value, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return arrived
}

// attend hands what arrives to receive, until the source or receive is done, and meanwhile attends to the person.
func attend[T any](ctx context.Context, f *follower, source iter.Seq2[T, error], receive func(context.Context, T) (done bool, err error)) (err error) {
	arrived := arrivals(ctx, source)
	ticks := time.NewTicker(250 * time.Millisecond)
	defer ticks.Stop()
	for done := false; !done && err == nil; {
		select {
		case next, more := <-arrived:
			if !more {
				return nil
			}
			if next.err != nil {
				return fmt.Errorf("%w\nNothing of the run is lost; to go on: plato attach %s", next.err, link.Short(f.runID))
			}
			done, err = receive(ctx, next.value)
		case <-f.asking.finished():
			err = f.asking.err
			f.asking = nil
		case <-f.ctrlC:
			f.ctrlC = nil
			err = f.interrupt(ctx)
		case now := <-ticks.C:
			if f.asking == nil {
				f.view.Tick(now)
			}
		}
	}
	return err
}

func (f *follower) interrupt(ctx context.Context) error {
	if !f.withdraw() && f.app.Stderr.IsTerminal {
		f.view.AfterEcho()
	}
	if !f.owner {
		return command.Exitf(command.ExitCanceled, "left %s running; to end it: plato cancel %[1]s", link.Short(f.runID))
	}
	_, err := link.Call(ctx, f.app.Link, protocol.RunCancel, protocol.RunParams{RunID: f.runID})
	return err
}

// draftIsEmpty asks the daemon, since a run's totals leave out earlier runs, and count a change that was taken back.
func (f *follower) draftIsEmpty(ctx context.Context) bool {
	listed, err := link.Call(ctx, f.app.Link, protocol.DraftList, protocol.DraftListParams{SessionID: f.items.sessionID, Env: f.app.Link.Env()})
	return err == nil && len(listed.Drafts) == 1 && listed.Drafts[0].Files == 0 && listed.Drafts[0].Problem == ""
}

func (f *follower) conclude(ctx context.Context) error {
	a, id, end := f.app, link.Short(f.runID), f.end
	answer, shown := f.view.Answer(end)
	shown = shown && (a.Stdout.IsTerminal && a.Stderr.IsTerminal || f.view.HoldAnswer && answer != "")
	if end.JSON != "" {
		answer, shown = end.JSON, shown && strings.TrimSpace(answer) == end.JSON
	}
	// On a terminal with stdout piped, the summary would land in the middle of what its reader prints.
	if end.Status != protocol.StatusFinished || shown || !a.Stderr.IsTerminal {
		f.view.Summarize(id, end.Totals)
	}
	f.view.OfferUndo(id, end.Totals, f.items.undos)
	if end.Totals.Worktree != nil && !f.items.closed && !f.landsNext && end.Status != protocol.StatusInterrupted {
		f.view.OfferLanding(link.Short(f.items.sessionID), f.draftIsEmpty(ctx), end.Totals.Repository != "")
	}
	switch end.Status {
	case protocol.StatusFinished:
		if !f.json && !shown {
			return a.Print(strings.TrimRight(answer, "\r\n") + "\n")
		}
		return nil
	case protocol.StatusFailed:
		return fmt.Errorf("%s failed: %s%s", id, end.Reason, f.offerRetry())
	case protocol.StatusCanceled:
		return command.Exitf(command.ExitCanceled, "%s was canceled", id)
	case protocol.StatusInterrupted:
		return command.Exitf(command.ExitInterrupted, "%s was interrupted: %s\nContinue it with: plato resume %[1]s", id, end.Reason)
	default:
		return fmt.Errorf("%s ended in a way that this plato does not know; see: plato replay %[1]s", id)
	}
}
