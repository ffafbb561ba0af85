package tui

import (
	"context"
	"errors"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"plato/cmd/internal/link"
	"plato/protocol"
	"plato/protocol/client"
)

// statePace is the least time between two requests for the state, which a fast run changes at every step.
const statePace = 250 * time.Millisecond

// follow keeps a connection, and so our offer, also while there is no session.
func (m *model) follow() tea.Cmd {
	m.unfollow()
	var ctx context.Context
	if ctx, m.unfollow = context.WithCancel(m.ctx); m.id == "" {
		go m.hold(ctx)
		return nil
	}
	params := protocol.ViewParams{SessionID: m.id}
	return func() tea.Msg {
		for view, err := range client.FollowView(ctx, m.dial, params) {
			m.post(step(func() tea.Cmd {
				switch {
				case ctx.Err() != nil:
					return nil
				case err != nil:
					return m.lose(err)
				}
				return m.receive(view)
			}))
		}
		return nil
	}
}

func (m *model) receive(view protocol.View) tea.Cmd {
	working := func() bool { return m.busy() && m.approval.pending == nil }
	wasWorking := working()
	if !m.opened {
		m.opened, m.stateStale, m.earlier = true, true, view.Earlier
		m.composer.RememberEarlier(questions(view.Items))
	}
	m.apply(view)
	var ring tea.Cmd
	if m.blurred && wasWorking && !working() {
		ring = tea.Raw(bell)
	}
	m.stateStale = m.stateStale || view.StateChanged
	return tea.Batch(m.readState(), m.flush(), ring)
}

func (m *model) lose(err error) tea.Cmd {
	if errors.Is(err, protocol.CodeNotFound) {
		gone := link.Short(m.id)
		m.unsend(0)
		return tea.Batch(m.open("", settings{}), m.note(protocol.ToneWarning, "The session "+gone+" was deleted. This is a new one."))
	}
	m.live = false
	if away, passing := errors.AsType[*client.AwayError](err); passing {
		m.lost = away.Cause
		return nil
	}
	m.lost, m.broken = nil, fmt.Errorf("the session cannot be shown: %w; /sessions opens it again", err)
	if errors.Is(err, protocol.CodeUnsupportedMethod) {
		m.broken = errors.New("this daemon is older than the chat; leave, run plato stop, and come back")
	}
	if len(m.outbox) > 0 && !m.sending {
		return m.giveBack(m.broken)
	}
	return m.note(protocol.ToneBad, m.broken.Error())
}

// readState asks for the state if it is stale, unless a request is under way or has only just been answered.
func (m *model) readState() tea.Cmd {
	if !m.stateStale || m.readingState {
		return nil
	}
	m.stateStale, m.readingState = false, true
	params := protocol.SessionStateParams{SessionID: m.id, ConfigPath: m.configPath, Env: m.link.Env()}
	return try(m, protocol.SessionState, params, func(state protocol.SessionStateResult, err error) tea.Cmd {
		if err != nil { // the next page asks again
			m.stateStale, m.readingState = true, false
			return nil
		}
		m.state = state
		return m.after(statePace, func() tea.Cmd {
			m.readingState = false
			return m.readState()
		})
	})
}

// pageBack reads the items before the first once the window is near that.
func (m *model) pageBack() tea.Cmd {
	if m.earlier == "" || m.paging || m.pagingFailed || !m.log.NearStart() && !m.log.Seeks() {
		return nil
	}
	m.paging = true
	params := protocol.ViewParams{SessionID: m.id, Before: m.earlier}
	if m.log.SeeksStart() || m.log.Seeks() {
		params.Limit = protocol.MaxViewSize
	}
	return try(m, protocol.SessionView, params, func(view protocol.View, err error) tea.Cmd {
		if m.paging, m.pagingFailed = false, err != nil; err != nil {
			m.flash = "Earlier messages cannot be read: " + err.Error()
			return nil
		}
		m.earlier = view.Earlier
		m.composer.RememberEarlier(questions(view.Items))
		m.log.PutEarlier(m.withoutRepeats(view.Items))
		return nil
	})
}

func beginsRun(item protocol.ViewItem) bool { return item.Message != nil && !item.Message.Steered }

func questions(items []protocol.ViewItem) (texts []string) {
	for _, item := range items {
		if beginsRun(item) {
			texts = append(texts, item.Text)
		}
	}
	return texts
}
