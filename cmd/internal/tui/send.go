package tui

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"plato/cmd/internal/tui/composer"
	"plato/protocol"
)

const resendAfter = time.Second

// message is what the user has sent and the daemon has not confirmed.
type message struct {
	composer.Input
	files []string
	// template, if set, is filled in with arguments and stands in for the text.
	template, arguments string
	// retries, if set, is the failed run that is tried again in place of a text.
	retries string
	// displaces is the call that waited for an answer when the user sent this instead.
	displaces *protocol.PendingApproval

	// key is the same in every attempt, so the message runs once. doubts counts those that may have arrived.
	key    string
	doubts int
}

func (m *model) send(msg message) tea.Cmd {
	msg.key, msg.displaces = cmp.Or(m.doubtful[msg.Text], rand.Text()), m.approval.pending
	delete(m.doubtful, msg.Text)
	m.outbox = append(m.outbox, msg)
	m.log.ToEnd()
	return m.flush()
}

// flush sends one message at a time, to keep their order. It waits for the view, whose connection offers our tools.
func (m *model) flush() tea.Cmd {
	switch {
	case m.sending || len(m.outbox) == 0:
		return nil
	case m.chosen.draft: // its session comes with its first run
	case m.id == "":
		return m.create()
	case m.broken != nil:
		return m.giveBack(m.broken)
	case !m.live:
		return nil
	}
	m.sending = true
	msg, chosen, id := m.outbox[0], m.chosen, m.id
	options := protocol.RunOptions{
		ConfigPath: m.configPath, Env: m.link.Env(), Key: msg.key, Mode: chosen.mode, Provider: chosen.provider, Model: chosen.model, Effort: chosen.effort,
		ExternalSandbox: m.external, AllowHosts: m.hosts, Attended: true, Verify: m.verify,
	}
	deliver := func() (protocol.RunResult, error) { return m.deliver(msg, id, options) }
	return await(m, deliver, func(result protocol.RunResult, err error) tea.Cmd {
		if err != nil {
			return m.undelivered(err)
		}
		m.sending, m.outbox = false, m.outbox[1:]
		m.settle(chosen, result.Mode)
		var follow tea.Cmd
		if chosen.draft {
			m.id, m.chosen.draft, m.state.Worktree = result.SessionID, false, result.Worktree
			follow = m.follow()
		}
		if result.QueuedID != "" {
			m.waiting = append(m.waiting, result.QueuedID)
		} else if !m.seen[result.RunID] {
			m.startedRun = result.RunID
		}
		if m.cancelOnArrival && len(m.outbox) == 0 {
			return tea.Batch(follow, m.cancel())
		}
		return tea.Batch(follow, m.drop(msg.displaces), m.flush())
	})
}

// undelivered gives a refused message back. One whose fate is unknown stays, and is sent again.
func (m *model) undelivered(err error) tea.Cmd {
	if _, unanswered := errors.AsType[unansweredError](err); !unanswered {
		return m.giveBack(err)
	}
	if m.outbox[0].doubts++; m.cancelOnArrival {
		return m.giveBack(fmt.Errorf("the message may have arrived; sent again as it is, it runs only once: %w", err))
	}
	return m.after(resendAfter, func() tea.Cmd {
		m.sending = false
		return m.flush()
	})
}

func (m *model) create() tea.Cmd {
	m.sending = true
	// Repeating it can at worst leave an empty session, which no list shows.
	return try(m, protocol.SessionNew, protocol.Empty{}, func(created protocol.SessionRef, err error) tea.Cmd {
		if err != nil {
			return m.giveBack(err)
		}
		m.sending, m.id = false, created.SessionID
		return m.follow()
	})
}

// giveBack returns a refused message to the composer, with those that were to follow it.
func (m *model) giveBack(err error) tea.Cmd {
	m.unsend(0)
	m.sending, m.cancelOnArrival, m.leaving = false, false, false
	return m.note(protocol.ToneBad, err.Error())
}

// unsend moves all but the first keep messages from the outbox to the composer.
func (m *model) unsend(keep int) {
	for _, msg := range slices.Backward(m.outbox[keep:]) {
		if m.composer.Restore(msg.Input); msg.doubts > 0 {
			m.doubtful[msg.Text] = msg.key
		}
	}
	m.outbox = m.outbox[:keep]
}

// cancel first takes back what was sent from here and still waits, since that would start the next run.
func (m *model) cancel() tea.Cmd {
	if m.cancelOnArrival = m.sending && (m.id != "" || m.chosen.draft); m.cancelOnArrival {
		m.unsend(1)
		return nil
	}
	m.unsend(0)
	if !m.running() {
		return m.withdraw(m.waiting)
	}
	runID := cmp.Or(m.startedRun, m.run.RunID)
	return tea.Sequence(m.withdraw(m.waiting), call(m, protocol.RunCancel, protocol.RunParams{RunID: runID}, nil))
}

// withdraw returns waiting messages to the composer, unless a run has taken them meanwhile.
func (m *model) withdraw(queuedIDs []string) tea.Cmd {
	var cmds []tea.Cmd
	for _, id := range slices.Backward(queuedIDs) {
		if m.seen[id] {
			continue
		}
		params := protocol.WithdrawParams{QueuedID: id, SessionID: m.id}
		cmds = append(cmds, try(m, protocol.MessageWithdraw, params, func(queued protocol.MessageQueued, err error) tea.Cmd {
			if err != nil && !errors.Is(err, protocol.CodeNotFound) {
				return m.note(protocol.ToneBad, err.Error())
			}
			if m.see(id); err == nil {
				m.composer.Restore(composer.Input{Text: queued.Text})
			}
			return nil
		}))
	}
	return tea.Sequence(cmds...)
}

func (m *model) withdrawAll(string) tea.Cmd {
	var ids []string
	for _, queued := range m.queued() {
		ids = append(ids, queued.QueuedID)
	}
	if ids == nil {
		return m.note(plain, "No message is waiting.")
	}
	return m.withdraw(ids)
}

func (m *model) resume(string) tea.Cmd {
	if m.run.Status != protocol.StatusInterrupted {
		return m.note(plain, "There is no interrupted run to resume. /sessions opens an earlier session.")
	}
	m.log.ToEnd()
	return callOnce(m, protocol.RunResume, protocol.RunResumeParams{RunID: m.run.RunID, Env: m.link.Env()}, nil)
}

func (m *model) retry(string) tea.Cmd {
	if !m.canRetry() || m.running() || len(m.outbox) > 0 {
		return m.note(plain, "There is no failed run to try again.")
	}
	return m.send(message{Input: composer.Input{Text: "/retry", Typed: true}, retries: m.run.RunID})
}
