package tui

import (
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"plato/cmd/internal/link"
	"plato/cmd/internal/upkeep"
	"plato/protocol"
)

const hitsAtATime = 100

func (m *model) search(query string) tea.Cmd {
	if query == "" {
		return m.note(plain, "After /search, write the words to look for.")
	}
	return m.pickHit(protocol.SearchParams{Query: query, Paging: protocol.Paging{Limit: hitsAtATime}}, nil)
}

// pickHit offers a page of hits below those of the pages before.
func (m *model) pickHit(params protocol.SearchParams, options []option) tea.Cmd {
	return callIndex(m, protocol.SessionsSearch, params, func(result protocol.SearchResult) tea.Cmd {
		selected := len(options)
		for _, hit := range result.Hits {
			detail := fmt.Sprintf("%s %8s  %s", hit.Kind, ago(hit.AtMS), link.Short(hit.SessionID))
			options = append(options, option{hit.Snippet, detail, func() tea.Cmd { return m.openHit(hit) }})
		}
		if len(options) == 0 {
			return m.note(plain, upkeep.NoHits)
		}
		list := &picker{title: "Search", options: options, selected: min(selected, len(options)-1)}
		if params.Cursor = result.NextCursor; params.Cursor != "" {
			list.options = append(list.options, option{"Older hits…", "", func() tea.Cmd { return m.pickHit(params, options) }})
		}
		m.panel = list
		return nil
	})
}

func (m *model) openHit(hit protocol.Hit) (cmd tea.Cmd) {
	if hit.SessionID != m.id {
		cmd = m.open(hit.SessionID, settings{})
	}
	if hit.SessionID == m.id { // unless it could not be left
		m.log.Seek(hit.ItemID)
	}
	return cmd
}

// callIndex is [call] for a request that may have to wait for an index. If it does, the status line says so.
func callIndex[P, R any](m *model, method protocol.Method[P, R], params P, then func(R) tea.Cmd) tea.Cmd {
	s, answered := m.session, false
	explain := step(func() tea.Cmd {
		if !answered && m.session == s {
			m.flash = upkeep.Indexing
		}
		return nil
	})
	ask := try(m, method, params, func(result R, err error) tea.Cmd {
		if answered = true; m.flash == upkeep.Indexing {
			m.flash = ""
		}
		return orFail(m, then)(result, err)
	})
	return tea.Batch(ask, tea.Tick(upkeep.SlowAnswer, func(time.Time) tea.Msg { return explain }))
}
