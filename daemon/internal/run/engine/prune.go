package engine

import (
	"context"

	"plato/ledger"
	"plato/protocol"
)

// Pruning is what is to go of one session.
type Pruning struct {
	SessionID string
	// TouchedAtMS is the time of its last event when this was planned.
	TouchedAtMS int64
	// UndoData holds the hashes of blobs, for the session and for each of its subagents'.
	UndoData map[string][]string
	UndoOnly bool
}

// Prune erases a session or its undo data, unless it has been used since that was planned. The caller finishes the deletion and sweeps the sites afterwards.
func (e *Engine) Prune(p Pruning, actor string) (warning string, err error) {
	err = e.whileIdle(context.Background(), p.SessionID, func(ctx context.Context, s *session) (err error) {
		warning, err = e.prune(ctx, s, p, actor)
		return err
	})
	return warning, err
}

func (e *Engine) prune(ctx context.Context, s *session, p Pruning, actor string) (warning string, err error) {
	switch atMS, err := e.Ledger.TouchedAtMS(s.id); {
	case err != nil:
		return "", err
	case atMS != p.TouchedAtMS:
		return "", protocol.Errorf(protocol.CodeConflict, "it has just been used")
	}
	if !p.UndoOnly { // in one commit with its blobs, so that a kill leaves it whole or gone
		if warning, err = e.releaseDraft(ctx, s); err != nil {
			return warning, err
		}
		return warning, e.erase(s.id, actor)
	}
	err = e.Ledger.Append(ledger.Write{Events: []protocol.Event{{Body: &protocol.UndoDropped{SessionID: s.id, ActorID: actor}}}})
	for id, hashes := range p.UndoData {
		if err == nil {
			err = e.Ledger.DropBlobs(id, hashes)
		}
	}
	return "", err
}
