package runs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"plato/cmd/internal/link"
	"plato/cmd/internal/runview"
	"plato/cmd/internal/safetext"
	"plato/cmd/internal/terminal"
	"plato/protocol"
)

const nobodyToAsk = "there is no terminal on which to ask the user"

// approvalPrompt is a question on the terminal, asked while the run is still followed.
type approvalPrompt struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error // may be read once done is closed
}

func (p *approvalPrompt) finished() <-chan struct{} {
	if p == nil {
		return nil
	}
	return p.done
}

// withdraw takes back the open question, and reports whether there was one.
func (f *follower) withdraw() bool {
	if f.asking == nil {
		return false
	}
	f.asking.cancel()
	<-f.asking.done
	f.asking = nil
	return true
}

func canAsk() bool {
	prompt, err := terminal.OpenPrompt()
	return err == nil && prompt.Close() == nil
}

// ask puts an approval to the person, and returns without waiting for the answer.
func (f *follower) ask(ctx context.Context, pending protocol.PendingApproval) error {
	f.view.Pause()
	prompt, err := terminal.OpenPrompt()
	if err != nil {
		return f.unattended(ctx, pending)
	}
	ctx, cancel := context.WithCancel(ctx)
	asking := &approvalPrompt{cancel: cancel, done: make(chan struct{})}
	f.asking = asking
	go func() {
		defer close(asking.done)
		defer cancel()
		defer prompt.Close()
		answer, err := askApproval(ctx, prompt, pending)
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, io.EOF) && f.owner:
			asking.err = f.decide(ctx, pending, runview.Answer{Decision: protocol.DecisionDeny})
		case err != nil:
			asking.err = f.unattended(ctx, pending)
		default:
			asking.err = f.decide(ctx, pending, answer)
		}
	}()
	return nil
}

func (f *follower) unattended(ctx context.Context, pending protocol.PendingApproval) error {
	tool := safetext.Line(pending.ToolName)
	if f.owner {
		f.app.Warn(tool + " needs approval, and is denied because there is no terminal to ask on.\n" + f.waysToAllow(pending))
		return f.decide(ctx, pending, runview.Answer{Decision: protocol.DecisionDeny, Reason: nobodyToAsk})
	}
	f.app.Stderr.Printf("%s", runview.Approval(f.app.Stderr, pending))
	f.app.Note("%s waits for approval: plato approve %s --call %s, or plato deny %[2]s", tool, link.Short(f.runID), pending.ToolCallID)
	return nil
}

func (f *follower) waysToAllow(pending protocol.PendingApproval) string {
	const inPerson = "run plato in a terminal, or add --detach and answer with plato approve."
	lifts := "--yolo (--mode autonomous)"
	if f.isTask {
		lifts = "--risk high"
	}
	why := safetext.Line("The reason: "+pending.Reason+".") + "\n"
	hosts, forHosts := strings.CutPrefix(pending.Grant, "network ")
	switch {
	case forHosts:
		list := safetext.Line(`["` + strings.ReplaceAll(hosts, ", ", `", "`) + `"]`)
		return why + "To allow the hosts, add allow_hosts = " + list + " under [sandbox] (a command that asks anyway needs " + lifts + " too),\n" + inPerson
	case pending.Options() == nil:
		return safetext.Line("It asks in every mode ("+pending.Reason+").") + "\nTo allow it, " + inPerson
	case runview.Risk(pending) != "" || f.mode == protocol.ModeAutonomous:
		return why + "It asks even with " + lifts + ". To allow it, add an allow rule under [policy],\n" + inPerson
	}
	return why + "To allow it, add " + lifts + " or an allow rule under [policy],\n" + inPerson
}

func (f *follower) decide(ctx context.Context, pending protocol.PendingApproval, answer runview.Answer) error {
	err := f.app.Decide(ctx, pending, answer)
	if errors.Is(err, protocol.CodeNotFound) {
		return nil // another client was first, and the run will say who
	}
	return err
}

func askApproval(ctx context.Context, prompt *terminal.Prompt, pending protocol.PendingApproval) (runview.Answer, error) {
	preview, choices := runview.Approval(prompt.Output, pending), "[y]es, [n]o, or n REASON: "
	if offers := runview.Offers(pending); offers != nil {
		preview += prompt.Paint(terminal.Dim, "  Always, for this session (a) or this workspace (w), allows:") + "\n"
		for _, offer := range offers {
			preview += runview.Quoted(prompt.Output, offer.Keys()+": "+offer.Brief(pending))
		}
		choices = "[y]es, [a]lways, [w]orkspace, [n]o, or n REASON: "
	}
	if pending.AllowedIn != "" {
		preview += prompt.Paint(terminal.Dim, "  Or type "+runview.RaiseWord+" to "+runview.RaiseOffer+".") + "\n"
	}
	what, style := safetext.Line(pending.ToolName), terminal.Bold
	// The banner may have scrolled away.
	if risk := runview.Risk(pending); risk != "" {
		what, style = what+" ("+risk+")", terminal.Alarm
	}
	if _, rows := prompt.Size(); rows > 0 && strings.Count(preview, "\n") >= rows {
		what += fmt.Sprintf(" (%d lines: scroll up)", strings.Count(preview, "\n"))
	}
	question := "  " + prompt.Paint(style, "Allow "+what+"?") + " " + choices
	for before := preview; ; {
		typed, err := prompt.Ask(ctx, before+question)
		if err != nil {
			return runview.Answer{}, err
		}
		answer, ok := runview.ParseAnswer(typed)
		switch _, unfit := answer.Saves(pending); {
		case unfit != nil:
			before = "  Nothing was decided: " + unfit.Error() + ".\n"
		case ok:
			return answer, nil
		default:
			before = ""
		}
	}
}
