package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"plato/cmd/internal/link"
	"plato/cmd/internal/tui/render"
	"plato/protocol"
)

// settings are a session's choices. An empty one leaves things as they are.
type settings struct {
	mode            protocol.Mode
	provider, model string
	effort          protocol.Effort
	// draft has the first message start a draft.
	draft bool
}

// levels are the values of a setting.
type levels []option

var modes = levels{
	{label: string(protocol.ModeLocked), detail: "reads, and changes nothing"},
	{label: string(protocol.ModeSuggesting), detail: "asks before writes and commands"},
	{label: string(protocol.ModeAutonomous), detail: "asks only beyond the sandbox"},
}

func (l levels) index(name string) int {
	return slices.IndexFunc(l, func(o option) bool { return o.label == name })
}

func (l levels) has(name string) bool { return l.index(name) >= 0 }

func (l levels) names() string {
	var names []string
	for _, o := range l[:len(l)-1] {
		names = append(names, o.label)
	}
	return strings.Join(names, ", ") + " or " + l[len(l)-1].label
}

// chooseLevel sets what was typed, or lets the user pick if nothing was.
func (m *model) chooseLevel(what string, among levels, typed, current string, set func(string) tea.Cmd) tea.Cmd {
	switch name := strings.ToLower(typed); {
	case among.has(name):
		return set(name)
	case name != "":
		return m.note(protocol.ToneBad, fmt.Sprintf("The %s must be %s, not %q.", what, among.names(), typed))
	}
	list := &picker{title: "Choose the " + what, selected: max(among.index(current), 0)}
	for _, o := range among {
		o.choose = func() tea.Cmd { return set(o.label) }
		list.options = append(list.options, o)
	}
	m.panel = list
	return nil
}

// mode is the one that the next message would run in.
func (s *session) mode() protocol.Mode {
	if s.chosen.draft {
		return cmp.Or(s.chosen.mode, protocol.ModeAutonomous)
	}
	return cmp.Or(s.chosen.mode, s.state.Mode)
}

// setMode asks before it raises the mode, since two keys in a list, or in the history, can name one.
func (m *model) setMode(typed string) tea.Cmd {
	current := string(m.mode())
	return m.chooseLevel("mode", modes, typed, current, func(name string) tea.Cmd {
		set := func() tea.Cmd { return m.applyMode(protocol.Mode(name)) }
		if modes.index(name) <= max(modes.index(current), 0) {
			return set()
		}
		m.panel = &pager{
			title: "Raise the mode to " + name + "?", choices: []choice{{"yes", "raise it", set}},
			scroller: scroller{layOut: func(theme *render.Theme, width int) []string {
				return render.Prose(theme.Warning, "In "+name+" mode Plato "+modes[modes.index(name)].detail+".", width)
			}},
		}
		return nil
	})
}

func (m *model) applyMode(mode protocol.Mode) tea.Cmd {
	if m.chosen.mode = mode; m.id == "" {
		return nil
	}
	params := protocol.SessionModeParams{SessionID: m.id, Mode: mode, ConfigPath: m.configPath, Env: m.link.Env()}
	return try(m, protocol.SessionMode, params, func(result protocol.SessionModeResult, err error) tea.Cmd {
		if err != nil {
			m.chosen.mode = ""
			return m.note(protocol.ToneBad, err.Error())
		}
		m.settle(settings{mode: mode}, result.Mode)
		return nil
	})
}

// settle notes that the daemon has the settings that were sent. What has been chosen since is still to go.
func (m *model) settle(sent settings, inForce protocol.Mode) {
	if sent.mode != "" && inForce != "" && inForce != sent.mode {
		m.note(protocol.ToneWarning, fmt.Sprintf("The mode is %s, not %s: [policy] max_mode holds it there.", inForce, sent.mode))
	}
	m.state.Mode = cmp.Or(inForce, m.state.Mode)
	m.state.Model, m.state.Effort = cmp.Or(sent.model, m.state.Model), cmp.Or(sent.effort, m.state.Effort)
	m.state.Provider = cmp.Or(sent.provider, m.state.Provider)
	m.chosen.mode, m.chosen.effort = unless(m.chosen.mode, sent.mode), unless(m.chosen.effort, sent.effort)
	if m.chosen.provider == sent.provider && m.chosen.model == sent.model {
		m.chosen.provider, m.chosen.model = "", ""
	}
}

func unless[T ~string](chosen, sent T) T {
	if chosen == sent {
		return ""
	}
	return chosen
}

func (m *model) compact(string) tea.Cmd {
	const nothing = "There is nothing to compact."
	if m.run.RunID == "" {
		return m.note(plain, nothing)
	}
	m.compacting = true
	params := protocol.SessionCompactParams{SessionID: m.id, ConfigPath: m.configPath, Env: m.link.Env()}
	request := func() (protocol.Compacted, error) {
		return link.CallOnce(m.ctx, m.link, protocol.SessionCompact, params)
	}
	return await(m, request, func(record protocol.Compacted, err error) tea.Cmd {
		m.compacting = false
		switch {
		case err != nil:
			return m.note(protocol.ToneBad, err.Error())
		case record.Summary == "" && record.TokensAfter == record.TokensBefore:
			return m.note(plain, nothing)
		}
		m.log.ToEnd()
		return nil
	})
}
