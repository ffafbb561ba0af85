package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"plato/cmd/internal/draftview"
	"plato/cmd/internal/link"
	"plato/cmd/internal/runview"
	"plato/cmd/internal/safetext"
	"plato/cmd/internal/tui/render"
	"plato/protocol"
)

// crowded is the share of the context, in percent, from which it is shown as a warning.
const crowded = 80

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// activity says what is going on, and whether that is work or a wait for the user.
func (m *model) activity() (text string, moving bool) {
	cancels := " · " + hints(m.theme, "Esc", "cancels")
	switch {
	case m.lost != nil:
		return m.theme.Warning.Render("Reconnecting: " + safetext.Line(m.lost.Error())), true
	case m.shell != nil:
		return "Running your command" + cancels, true
	case m.broken != nil:
		return m.theme.Bad.Render("Disconnected"), false
	case m.id != "" && !m.live:
		return "Opening", true
	case m.approval.pending != nil && !m.rested:
		return "", false
	case m.approval.pending != nil:
		return m.approval.hints(m.theme), false
	case m.busy():
		doing, since := m.doing(time.Now())
		return safetext.Line(doing) + " " + m.theme.Dim.Render(max(since, 0).Truncate(time.Second).String()) + cancels, true
	case m.compacting:
		return "Compacting", true
	case m.chosen.draft && len(m.outbox) > 0:
		return "Copying the workspace", true
	case m.startedRun != "" || len(m.outbox) > 0:
		return "Starting", true
	case m.run.Status == protocol.StatusInterrupted:
		return m.theme.Warning.Render("Interrupted") + " · " + hints(m.theme, "/resume", "goes on with the run"), false
	case m.canRetry():
		return m.theme.Bad.Render("Failed") + " · " + hints(m.theme, "/retry", "tries again"), false
	case m.closed != "":
		return "This draft was " + safetext.Line(string(m.closed)) + " · " + hints(m.theme, "a message", "goes on in a new copy", "/new", "starts a session"), false
	case m.state.Worktree != nil:
		return hints(m.theme, "/land", "shows the diff, and asks", "/discard", "drops it"), false
	}
	return "", false
}

// doing says what the run is at, and for how long. A model may also fall silent in the middle of its reply.
func (s *session) doing(now time.Time) (string, time.Duration) {
	streaming := s.run.Activity == protocol.ActivityThinking || s.run.Activity == protocol.ActivityWriting
	if silence := now.Sub(s.heardAt); streaming && silence >= runview.Stall && s.asked != "" {
		return "Waiting for " + s.asked, silence
	}
	words := []rune(cmp.Or(s.run.Doing, "working"))
	words[0] = unicode.ToUpper(words[0])
	return string(words), now.Sub(time.UnixMilli(cmp.Or(s.run.SinceMS, s.run.StartedAtMS)))
}

func (m *model) activityLine() string {
	text, moving := m.activity()
	if moving {
		frame := time.Now().UnixMilli() / spinEvery.Milliseconds() % int64(len(spinner))
		text = m.theme.Accent.Render(string(spinner[frame])) + " " + text
	}
	more := ""
	if m.log.Scrolled() && m.approval.pending == nil {
		more = hints(m.theme, "End", "more below")
	}
	return rule(m.theme.Rule, text, more, m.width)
}

// statusLine cuts the model's name first, and shows the session's id if there is room.
func (m *model) statusLine() string {
	if m.flash != "" {
		return "  " + m.theme.Warning.Render(safetext.Line(m.flash))
	}
	dim, state := m.theme.Dim, m.state
	var parts []string
	if m.inDraft() {
		parts = append(parts, m.theme.Accent.Bold(true).Render("draft"))
	}
	if jobs := m.jobs.running(); jobs > 0 {
		parts = append(parts, m.theme.Accent.Render(runview.Count(jobs, "job")))
	}
	if checks := protocol.WorstStanding(state.Checks); checks != "" && !m.running() && m.closed == "" {
		parts = append(parts, m.theme.Toned(draftview.CheckTone(checks)).Render(draftview.Checks(checks)))
	}
	if effort := cmp.Or(m.chosen.effort, state.Effort); effort != "" {
		parts = append(parts, dim.Render(safetext.Line(string(effort))+" effort"))
	}
	if mode := m.mode(); mode == protocol.ModeAutonomous {
		parts = append(parts, m.theme.Warning.Render(string(mode)))
	} else if mode != "" {
		parts = append(parts, dim.Render(safetext.Line(string(mode))))
	}
	// The window of a model that has just been chosen is not known yet.
	if limits := state.Limits; limits != nil && limits.TokenBudget > 0 && cmp.Or(m.chosen.model, state.Model) == state.Model {
		style, percent := dim, 100*state.ContextTokens/limits.TokenBudget
		if percent >= crowded {
			style = m.theme.Warning
		}
		parts = append(parts, style.Render(fmt.Sprintf("%d%% of %s", percent, runview.Tokens(limits.TokenBudget))))
	}
	if spent := cost(state.Usage); spent != "" {
		parts = append(parts, dim.Render(spent))
	}
	rest := strings.Join(append([]string{""}, parts...), dim.Render(" · "))
	name := safetext.Line(cmp.Or(m.chosen.model, state.Model, "no model"))
	line := "  " + dim.Render(render.Fit(name, max(m.width-2-ansi.StringWidth(rest), 8))) + rest
	if id := link.Short(m.id); ansi.StringWidth(line)+len(id)+2 <= m.width {
		return render.Spread(line, dim.Render(safetext.Line(id)), m.width)
	}
	return line
}

// cost is in tokens where there is no price: unknown is not free.
func cost(usage protocol.Usage) string {
	about := ""
	if usage.Estimated {
		about = "~"
	}
	switch tokens := usage.InputTokens + usage.OutputTokens; {
	case usage.CostUSD != nil:
		return about + runview.Dollars(*usage.CostUSD, usage.PartlyPriced)
	case tokens > 0:
		return about + runview.Thousands(tokens) + " tokens"
	}
	return ""
}
