package command

import (
	"context"
	"slices"

	"plato/cmd/internal/link"
	"plato/cmd/internal/runview"
	"plato/protocol"
)

// Tip returns the offset of a run's next event.
func (a *App) Tip(ctx context.Context, runID string) (uint64, error) {
	page, err := link.Call(ctx, a.Link, protocol.EventsStream, protocol.EventsStreamParams{RunID: runID})
	return page.NextOffset, err
}

// Decide answers a call that waits for approval.
func (a *App) Decide(ctx context.Context, pending protocol.PendingApproval, answer runview.Answer) error {
	saved, err := answer.Saves(pending)
	if err != nil {
		return err
	}
	return answer.Send(ctx, a.Link, pending, answer.Params(pending, saved, a.Link.Env()))
}

// PendingApproval returns what a run waits on, or nil.
func (a *App) PendingApproval(ctx context.Context, runID string) (*protocol.PendingApproval, error) {
	params := protocol.TranscriptParams{RunID: runID, Paging: protocol.Paging{Limit: 1}}
	result, err := link.Call(ctx, a.Link, protocol.TranscriptRead, params)
	return result.PendingApproval, err
}

// WaitingIn reports whether a run waits for approval.
func WaitingIn(approvals []protocol.PendingApproval, runID string) bool {
	return slices.ContainsFunc(approvals, func(pending protocol.PendingApproval) bool { return pending.RunID == runID })
}

// RefreshDaemon makes way for a newer platod if it can, and warns if it cannot.
func (a *App) RefreshDaemon(ctx context.Context) error {
	stale, err := a.Link.Refresh(ctx)
	if stale {
		a.Warn(StaleDaemon)
	}
	return err
}

// StaleDaemon warns of a daemon whose program has been replaced.
const StaleDaemon = "platod has been replaced since this daemon started; plato stop makes way for the new one"
