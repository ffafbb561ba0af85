package sessions

import (
	"fmt"
	"iter"

	"plato/ledger"
	"plato/protocol"
)

const inputPreviewRunes = 2000

// Standing is what a run's last events say of it.
type Standing struct {
	Answer  *string // of a finished run
	Reason  string  // of a failed or interrupted one
	Pending *protocol.PendingApproval
	Agent   *protocol.AgentExited // of an outside agent's that has ended
}

// StandingOf reads a run backward, only as far as it must.
func StandingOf(l *ledger.Ledger, run ledger.Run) (Standing, error) {
	return StandingAfter(run, l.Backward(run, run.Length))
}

// StandingAfter takes a run's events as [ledger.Ledger.Backward] yields them.
func StandingAfter(run ledger.Run, backward iter.Seq2[protocol.Item, error]) (now Standing, err error) {
	pastEnd, continues := false, false
	for item, err := range backward {
		event, err := Decode(item, err)
		if err != nil {
			return now, err
		}
		var answer *string
		switch e := event.Body.(type) {
		case *protocol.RunFinished:
			if e.JSON != "" {
				answer = &e.JSON
			}
		case *protocol.RunFailed:
			now.Reason = e.Reason
		case *protocol.RunInterrupted:
			now.Reason = e.Reason
		case *protocol.ModelResponded:
			answer, continues = &e.Output.Content, e.Continues
		case *protocol.AgentExited:
			answer, now.Agent = &e.Output, e
		case *protocol.ApprovalRequested:
			if !pastEnd {
				now.Pending = new(e.Pending(run.ID))
			}
		case *protocol.ToolCallProposed:
			now.preview(fmt.Sprintf("%.*s", inputPreviewRunes, e.Call.Input))
		case *protocol.SubagentWaiting:
			now.preview(e.InputPreview)
		}
		if run.Status == protocol.StatusFinished && answer != nil {
			if now.Answer != nil {
				answer = new(*answer + *now.Answer)
			}
			now.Answer = answer
		}
		seeksAnswer := run.Status == protocol.StatusFinished && (now.Answer == nil || continues)
		seeksExit := run.Status == protocol.StatusFailed && !pastEnd
		seeksInput := now.Pending != nil && now.Pending.InputPreview == ""
		if pastEnd = true; !seeksAnswer && !seeksExit && !seeksInput {
			break
		}
	}
	return now, nil
}

func (now Standing) preview(input string) {
	if now.Pending != nil {
		now.Pending.InputPreview = input
	}
}

// Describe says how a run that did not finish has ended.
func (now Standing) Describe(status protocol.Status) string {
	switch status {
	case protocol.StatusCanceled:
		return "was canceled"
	case protocol.StatusInterrupted:
		return "was interrupted: " + now.Reason
	default:
		return "failed: " + now.Reason
	}
}

// Decode reads an item as the ledger's iterators yield it.
func Decode(item protocol.Item, err error) (protocol.Event, error) {
	if err != nil {
		return protocol.Event{}, err
	}
	event, err := item.Event.Decode()
	if err != nil {
		return event, fmt.Errorf("%w: offset %d: %w", ledger.ErrDamaged, item.Offset, err)
	}
	return event, nil
}
