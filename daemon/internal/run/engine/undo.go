package engine

import (
	"context"

	"plato/daemon/internal/workspace/landing"
	"plato/daemon/internal/workspace/site"
	"plato/daemon/internal/workspace/undo"
	"plato/ledger"
	"plato/protocol"
)

// Undo takes back what a run or a landing changed, or its undos, unless its session is at work.
func (e *Engine) Undo(params undo.Request) (changes protocol.RunChanges, err error) {
	sessionID, landed, err := e.Ledger.SessionOf(params.RunID)
	if err != nil {
		return changes, err
	}
	err = e.whileIdle(context.Background(), sessionID, func(_ context.Context, s *session) error {
		record := func(events []protocol.Event, replaced [][]byte) error {
			if landed {
				landing.MarkUndo(events)
			}
			s.Lock()
			defer s.Unlock()
			return e.Ledger.Append(ledger.Write{SessionID: s.id, Events: events, Blobs: replaced})
		}
		return e.Sessions.Files(s.id, params.RunID, e.Sites, func(history *undo.History, at *site.Site) (err error) {
			if err := at.Check(); err != nil {
				return err
			}
			changes, err = at.Tracker.Undo(history, params, undo.Shelf{Ledger: e.Ledger, SessionID: s.id}, record)
			changes.Worktree = at.Worktree
			return err
		})
	})
	if err == nil && !params.DryRun {
		_, _ = e.ReviewChecks(context.Background(), sessionID) // the undo stands, and whoever looks next reviews them again
	}
	return changes, err
}
