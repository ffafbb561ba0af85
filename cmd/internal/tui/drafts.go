package tui

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"plato/cmd/internal/draftview"
	"plato/cmd/internal/link"
	"plato/cmd/internal/runview"
	"plato/cmd/internal/safetext"
	"plato/cmd/internal/tui/composer"
	"plato/cmd/internal/tui/render"
	"plato/cmd/internal/usageview"
	"plato/protocol"
)

// inDraft holds for a task's worktree too, and for a draft that is yet to start.
func (s *session) inDraft() bool { return s.chosen.draft || s.state.Worktree != nil }

func (s *session) inOpenDraft() bool { return s.state.Worktree != nil && s.closed == "" }

// startDraft keeps what has been chosen for a session that has not begun.
func (m *model) startDraft(text string) tea.Cmd {
	var chosen settings
	if m.id == "" {
		chosen = m.chosen
	}
	chosen.draft = true
	before := m.session
	opened := m.open("", chosen)
	if text == "" || m.session == before {
		return opened
	}
	m.composer.Restore(composer.Input{Text: text})
	return tea.Batch(opened, m.send(m.takeMessage()))
}

func (m *model) withDrafts(then func([]protocol.DraftSummary) tea.Cmd) tea.Cmd {
	return call(m, protocol.DraftList, protocol.DraftListParams{Env: m.link.Env()}, func(result protocol.DraftsResult) tea.Cmd {
		if len(result.Drafts) == 0 {
			return m.note(plain, "No draft is open. /draft starts one.")
		}
		return then(result.Drafts)
	})
}

func draftPicker(title string, drafts []protocol.DraftSummary, choose func(sessionID string) tea.Cmd) *picker {
	list := &picker{title: title}
	for _, draft := range drafts {
		facts := slices.DeleteFunc([]string{draftview.Standing(draft), draftview.Size(draft.DraftSize), draftview.Checks(draft.Checks)}, func(fact string) bool { return fact == "" })
		draft.Summary.FilesChanged = 0 // its size says more
		facts = append(facts, usageview.Facts(draft.Summary)...)
		list.options = append(list.options, option{draft.Summary.Title, strings.Join(facts, " · "), func() tea.Cmd { return choose(draft.SessionID) }})
	}
	return list
}

func (m *model) pickDraft(string) tea.Cmd {
	return m.withDrafts(func(open []protocol.DraftSummary) tea.Cmd {
		m.panel = draftPicker("Drafts", open, func(id string) tea.Cmd { return m.open(id, settings{}) })
		return nil
	})
}

// land, outside a draft, first has one chosen, and opens it.
func (m *model) land(argument string) tea.Cmd {
	params := protocol.DraftLandParams{SessionID: m.id, ConfigPath: m.configPath, Env: m.link.Env()}
	switch words := strings.Fields(argument); {
	case len(words) == 2 && words[0] == "--branch":
		params.Branch = words[1]
	case strings.HasPrefix(argument, "-"):
		return m.note(protocol.ToneWarning, "After /land, write paths, --branch NAME, or nothing.")
	default:
		// The composer completes a name with an @, and quotes one that has a space.
		for _, name := range regexp.MustCompile(`@?(?:"([^"]+)"|(\S+))`).FindAllStringSubmatch(argument, -1) {
			params.Paths = append(params.Paths, name[1]+name[2])
		}
	}
	if m.inOpenDraft() {
		return m.review(params, "Land the draft")
	}
	enter := func(id string) tea.Cmd {
		if opened := m.open(id, settings{}); m.id == id {
			params.SessionID = id
			return tea.Batch(opened, m.review(params, "Land the draft "+link.Short(id)))
		}
		return nil
	}
	return m.withDrafts(func(open []protocol.DraftSummary) tea.Cmd {
		waiting := draftview.Waiting(open)
		if len(waiting) == 0 {
			return m.note(plain, "No draft waits to land: each is still at work, or has changed nothing. /drafts lists them.")
		}
		m.panel = draftPicker("Choose the draft to land", waiting, enter)
		return nil
	})
}

// review shows what would land, and takes the yes for just that.
func (m *model) review(params protocol.DraftLandParams, title string) tea.Cmd {
	params.DryRun, params.Fingerprint = true, ""
	return call(m, protocol.DraftLand, params, func(would protocol.Landing) tea.Cmd {
		review := draftview.Review{Landing: would, Path: runview.Verbatim}
		if review.Empty() {
			return m.note(plain, "There is nothing to land. /discard drops the draft.")
		}
		shown := reviewPager(title, review)
		params.DryRun, params.Fingerprint = false, would.Fingerprint
		update := func() tea.Cmd { return m.update(params.SessionID) }
		switch {
		case review.Updatable():
			shown.choices = []choice{{"update", "bring the draft up to date, for its model to resolve", update}}
		case len(would.Conflicts) == 0:
			word := ""
			if review.Caveat() != "" {
				word = "yes"
			}
			shown.choices = []choice{{word, "land " + review.Amount() + review.Caveat(), func() tea.Cmd { return m.carryOut(params, review) }}}
			if review.Recheckable() {
				shown.choices = append(shown.choices, choice{"update", "first bring it up to date, and run the checks again", update})
			}
		}
		m.panel = shown
		return nil
	})
}

// reviewPager has the gravest remark first, and the diffs last, so that its first screen shows what speaks against a yes.
func reviewPager(title string, review draftview.Review) *pager {
	return &pager{title: title, scroller: scroller{layOut: func(theme *render.Theme, width int) (rows []string) {
		for _, line := range slices.Backward(review.Remarks()) {
			rows = append(rows, theme.Exact(theme.Toned(line.Tone), line.Text, width)...)
		}
		rows = append(rows, "")
		for _, line := range review.FileLines() {
			rows = append(rows, theme.Exact(theme.Plain, line.Text, width)...)
		}
		for _, file := range review.Files {
			rows = append(append(rows, ""), theme.Diff(file.Diff, width)...)
		}
		return rows
	}}}
}

// carryOut leaves it to the view to say what has landed.
func (m *model) carryOut(params protocol.DraftLandParams, shown draftview.Review) tea.Cmd {
	m.log.ToEnd()
	request := func() (protocol.Landing, error) { return link.CallOnce(m.ctx, m.link, protocol.DraftLand, params) }
	return await(m, request, func(done protocol.Landing, err error) tea.Cmd {
		switch {
		case draftview.Overtaken(err):
			m.note(protocol.ToneWarning, err.Error())
			return m.review(params, "Nothing has landed. This is how the draft stands now")
		case err != nil:
			return m.note(protocol.ToneBad, err.Error())
		case done.LandingID != "":
			m.flash = "/undo takes the landing back."
		}
		m.warn(shown.NewNotes(done)...)
		return nil
	})
}

func (m *model) notInDraft() tea.Cmd {
	return m.note(plain, "This session is no open draft. /drafts opens one.")
}

func (m *model) updateDraft(string) tea.Cmd {
	if !m.inOpenDraft() {
		return m.notInDraft()
	}
	return m.update(m.id)
}

func (m *model) update(sessionID string) tea.Cmd {
	m.log.ToEnd()
	params := protocol.DraftUpdateParams{SessionID: sessionID, RunOptions: protocol.RunOptions{
		ConfigPath: m.configPath, Env: m.link.Env(), Key: rand.Text(), ExternalSandbox: m.external, AllowHosts: m.hosts, Verify: m.verify,
	}}
	return callOnce(m, protocol.DraftUpdate, params, func(result protocol.DraftUpdateResult) tea.Cmd {
		if m.flash = draftview.Updated(result); result.Run != nil && !m.seen[result.Run.RunID] {
			m.startedRun = result.Run.RunID
		}
		return nil
	})
}

func (m *model) discard(string) tea.Cmd {
	if !m.inOpenDraft() {
		return m.notInDraft()
	}
	id, env := m.id, m.link.Env()
	drop := func() tea.Cmd {
		m.log.ToEnd()
		return callOnce(m, protocol.DraftDiscard, protocol.DraftDiscardParams{SessionID: id, Env: env}, func(result protocol.DraftDiscardResult) tea.Cmd {
			if result.Warning != "" {
				m.warn(result.Warning)
			}
			return nil
		})
	}
	return call(m, protocol.DraftList, protocol.DraftListParams{SessionID: id, Env: env}, func(result protocol.DraftsResult) tea.Cmd {
		if len(result.Drafts) == 0 {
			return m.notInDraft()
		}
		draft := result.Drafts[0]
		text := fmt.Sprintf("%s (%s)\n\nIts folder goes. Its transcript and its diff stay, and this can still land it: plato land --discarded %s",
			safetext.Line(draft.Summary.Title), draftview.Size(draft.DraftSize), link.Short(id))
		m.panel = textPager("Discard the draft?", text, choice{"yes", "discard it", drop})
		return nil
	})
}
