package tui

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"plato/cmd/internal/link"
	"plato/cmd/internal/runview"
	"plato/cmd/internal/safetext"
	"plato/cmd/internal/tui/composer"
	"plato/cmd/internal/tui/render"
	"plato/protocol"
)

// approval shows the call that waits. It is answered with a word and Enter,
// never with one key, since it may appear while the user is typing.
type approval struct {
	scroller
	id      string // of its item
	pending *protocol.PendingApproval
	// seen is what was pending when the input was begun: the only call that the input can answer.
	seen *protocol.PendingApproval
}

// take shows an approval's item while it waits.
func (a *approval) take(item protocol.ViewItem) {
	if item.State != protocol.StateWaiting {
		if item.ID == a.id {
			a.id, a.pending = "", nil
		}
		return
	}
	pending := &item.Approval.PendingApproval
	a.id, a.pending = item.ID, pending
	a.scroller = scroller{layOut: func(theme *render.Theme, width int) []string {
		var reason, grant []string
		if pending.Reason != "" {
			reason = render.Prose(theme.Dim, safetext.Line(pending.Reason), width)
		}
		for _, offer := range runview.Offers(*pending) {
			grant = append(grant, theme.Exact(theme.Dim, "Always ("+offer.Keys()+") would allow: "+offer.Brief(*pending), width)...)
		}
		if pending.AllowedIn != "" {
			grant = append(grant, render.Prose(theme.Dim, "Type "+runview.RaiseWord+" to "+runview.RaiseOffer, width)...)
		}
		preview := theme.Exact(theme.Bold, cmp.Or(pending.ApprovalPreview, item.Approval.Subject, pending.InputPreview), width)
		return slices.Concat(reason, grant, preview, theme.Diff(pending.DiffPreview, width))
	}}
}

// rows returns at most height rows, the title among them.
func (a *approval) rows(theme *render.Theme, width, height int) []string {
	if a.pending == nil {
		return nil
	}
	style, title := theme.Warning, "Allow "+safetext.Line(a.pending.ToolName)+"?"
	if risk := runview.Risk(*a.pending); risk != "" {
		style, title = theme.Bad, title+" "+strings.ToUpper(risk)
	}
	bar := style.Render("┃ ")
	body := render.Indent(bar, bar, a.window(theme, width-2, height-1))
	return slices.Concat([]string{rule(style, style.Bold(true).Render(title), style.Render(a.position()), width)}, body)
}

func (a *approval) hints(theme *render.Theme) string {
	if a.pending.Options() == nil {
		return hints(theme, "y", "grant", "n [reason]", "deny")
	}
	return hints(theme, "y", "grant", "a", "always (session)", "w", "always (workspace)", "n [reason]", "deny")
}

// beginInput notes which call an input that begins now can answer: none that has only just come.
func (m *model) beginInput() {
	if m.composer.Empty() && (m.rested || m.approval.pending == nil) {
		m.approval.seen = m.approval.pending
	}
}

// answer takes the input if it answers an approval, and reports whether it is meant to.
func (m *model) answer() (cmd tea.Cmd, meant bool) {
	a := &m.approval
	typed := m.composer.Text()
	answer, ok := runview.ParseAnswer(typed)
	switch {
	case !ok || a.pending == nil && a.seen == nil:
		return nil, false
	case a.pending == nil:
		a.seen, m.flash = nil, "That call no longer waits. Enter again sends this as a message."
		return nil, true
	case !m.rested:
		m.flash = "This call has only just come. Read it; Enter then answers it."
		a.seen = a.pending
		return nil, true
	case a.seen != a.pending:
		a.seen, m.flash = a.pending, "This call came while you typed. Enter again answers it."
		return nil, true
	}
	saved, err := answer.Saves(*a.pending)
	if err != nil {
		m.flash = "Nothing was decided: " + err.Error() + "."
		return nil, true
	}
	m.composer.Clear()
	m.log.ToEnd()
	pending, params := *a.pending, answer.Params(*a.pending, saved, m.link.Env())
	decide := func() (none struct{}, err error) { return none, answer.Send(m.ctx, m.link, pending, params) }
	return await(m, decide, func(_ struct{}, err error) tea.Cmd {
		if err != nil && answer.Reason != "" {
			m.composer.Remember(composer.Input{Text: typed, Typed: true})
		}
		switch {
		case errors.Is(err, protocol.CodeNotFound):
			m.flash = "That call had been answered already."
		case err != nil:
			return m.note(protocol.ToneBad, err.Error())
		case answer.Raises:
			m.settle(settings{mode: pending.AllowedIn}, pending.AllowedIn)
			m.flash = "The mode is " + string(pending.AllowedIn) + ". /mode changes it."
		case answer.Remember != "":
			m.flash = "Saved for this " + string(answer.Remember) + ": " + runview.Allows(saved)
		}
		return nil
	}), true
}

// drop denies a call, if there is one, that stands in a message's way. The daemon has the message by now, so the model gets both at once.
func (m *model) drop(pending *protocol.PendingApproval) tea.Cmd {
	if pending == nil {
		return nil
	}
	params := runview.Answer{Decision: protocol.DecisionDeny, Reason: "a new message came first"}.Params(*pending, protocol.Grant{}, m.link.Env())
	deny := func() (protocol.RunStatus, error) { return link.Call(m.ctx, m.link, protocol.ApprovalDecide, params) }
	return await(m, deny, func(_ protocol.RunStatus, err error) tea.Cmd {
		if err == nil || errors.Is(err, protocol.CodeNotFound) {
			return nil
		}
		return m.note(protocol.ToneBad, err.Error())
	})
}
