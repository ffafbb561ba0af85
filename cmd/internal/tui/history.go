package tui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"plato/cmd/internal/link"
	"plato/cmd/internal/outlook"
	"plato/cmd/internal/safetext"
	"plato/cmd/internal/tui/composer"
	"plato/cmd/internal/usageview"
	"plato/protocol"
)

// maxListed is how many sessions the picker holds.
const maxListed = 1000

func (m *model) startNew(string) tea.Cmd { return m.open("", settings{}) }

func (m *model) pickSession(query string) tea.Cmd {
	params := protocol.SessionsListParams{Paging: protocol.Paging{Limit: maxListed}}
	return call(m, protocol.SessionsList, params, func(result protocol.SessionsResult) tea.Cmd {
		if len(result.Sessions) == 0 {
			return m.note(plain, "This workspace has no sessions yet.")
		}
		list := &picker{title: "Sessions", query: query}
		for _, s := range result.Sessions {
			detail := fmt.Sprintf("%8s  %s", ago(s.ActiveAtMS), link.Short(s.SessionID))
			// The title keeps a third of the row, so the branch is the first to go.
			for _, fact := range slices.Backward(usageview.Facts(s.SessionSummary)) {
				if longer := fact + " · " + detail; ansi.StringWidth(longer) <= m.width*2/3 {
					detail = longer
				}
			}
			if s.Status != protocol.StatusFinished {
				detail = string(s.Status) + " " + detail
			}
			if s.Fork {
				detail = "fork " + detail
			}
			if s.Draft {
				detail = "draft " + detail
			}
			if s.SessionID == m.id {
				detail = "(open) " + detail
			}
			list.options = append(list.options, option{cmp.Or(s.Title, s.LatestQuestion), detail, func() tea.Cmd { return m.open(s.SessionID, settings{}) }})
		}
		m.panel = list
		return nil
	})
}

func ago(atMS int64) string {
	age := time.Since(time.UnixMilli(atMS))
	switch {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", age/time.Hour)
	}
	return fmt.Sprintf("%dd ago", age/(24*time.Hour))
}

// turn is a message that began a run, that run, and the one before it, if any.
type turn struct{ question, runID, after string }

func (m *model) rewind(string) tea.Cmd {
	items := m.link.Backward(m.ctx, m.id)
	find := func() (turns []turn, _ error) {
		for item, err := range items {
			switch last := len(turns) - 1; {
			case err != nil:
				return nil, err
			case beginsRun(item):
				turns = append(turns, turn{question: item.Text, runID: item.RunID})
			case item.End != nil && last >= 0 && turns[last].after == "":
				turns[last].after = item.RunID
			}
		}
		return turns, nil
	}
	return await(m, find, orFail(m, m.pickTurn))
}

// pickTurn takes the latest first.
func (m *model) pickTurn(turns []turn) tea.Cmd {
	if len(turns) == 0 {
		return m.note(plain, "There is no message to go back to.")
	}
	list := &picker{title: "Rewind to before"}
	for i, t := range turns {
		list.options = append(list.options, option{safetext.Clip(t.question, 200), fmt.Sprint("#", len(turns)-i), func() tea.Cmd { return m.offerFiles(t) }})
	}
	m.panel = list
	return nil
}

// offerFiles asks whether the files are to go back with the conversation, if any can.
func (m *model) offerFiles(t turn) tea.Cmd {
	fork := func() tea.Cmd { return m.forkBefore(t, "The files, and "+link.Short(m.id)+", stay as they are.", "") }
	asked := protocol.RunDiffParams{RunID: t.runID, Onward: true}
	return try(m, protocol.RunDiff, asked, func(result protocol.RunChanges, err error) tea.Cmd {
		later := changes{outlook.OfUndo(result), t.question}
		if err != nil || !later.inPlace() { // a conversation can be forked even if its worktree has gone
			return fork()
		}
		shown := later.pager("Rewind")
		shown.choices = append([]choice{{"", "rewind the conversation, and leave the files", fork}}, m.undoChoices(later, asked, "undo", func(left string) tea.Cmd {
			return m.forkBefore(t, "To get the files back: plato undo --redo "+link.Short(t.runID), left)
		})...)
		m.panel = shown
		return nil
	})
}

// forkBefore opens a copy of the session that ends before a run, with that run's question in the composer.
func (m *model) forkBefore(t turn, remark, left string) tea.Cmd {
	enter := func(id string, chosen settings) tea.Cmd {
		m.composer.Restore(composer.Input{Text: t.question})
		m.flash = "Forked. " + remark
		return tea.Batch(m.open(id, chosen), m.tellLeft(left))
	}
	if t.after == "" {
		return enter("", settings{mode: m.state.Mode, draft: m.inDraft()})
	}
	params := protocol.SessionForkParams{SessionID: m.id, AtRun: t.after}
	return callOnce(m, protocol.SessionFork, params, func(fork protocol.SessionRef) tea.Cmd { return enter(fork.SessionID, settings{}) })
}
