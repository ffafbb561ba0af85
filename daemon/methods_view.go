package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"plato/protocol"
)

// reviewPause is the least time between looks at the files, for someone who waits on a session whose checks hold. A slow look is rarer.
const reviewPause = 2 * time.Second

// pauseAfter is the least time until the next push of a view, unless that brings an approval, a message or a run's end.
// Text streams smoothly. Items that come faster than anyone reads go in batches, since drawing them slows the run.
func pauseAfter(view protocol.View) time.Duration {
	return min(max(time.Duration(len(view.Items))*10*time.Millisecond, time.Second/30), time.Second/2)
}

// viewSession answers with the latest items, the earlier ones, or the changes since a cursor, for which it may wait.
func viewSession(r *request, params protocol.ViewParams) (protocol.View, error) {
	if err := r.resolveView(&params); err != nil {
		return protocol.View{}, err
	}
	if params.Cursor == "" {
		return r.viewLatest(params)
	}
	view, news, err := r.viewChanges(params)
	if err != nil || news {
		return view, err
	}
	if params.WaitMS == 0 {
		return view, r.engine.Stalled(latestRunID(view))
	}
	if err := r.admitWait(); err != nil {
		return view, err
	}
	r.keepOnlyID()
	r.stepAside()
	ctx, cancel := context.WithTimeout(r.ctx, time.Duration(min(params.WaitMS, maxPollMS))*time.Millisecond)
	defer cancel()
	params.Cursor = view.Cursor
	if view, _, err = r.awaitView(ctx, params); errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	return view, err
}

// followSession pushes the page that session/view would give, and then each page of changes.
func followSession(r *request, params protocol.ViewParams) (protocol.SessionRef, error) {
	if params.Before != "" {
		return protocol.SessionRef{}, protocol.Errorf(protocol.CodeMalformedRequest, `member "before" cannot be followed; read earlier items with session/view`)
	}
	err := r.resolveView(&params)
	if err != nil {
		return protocol.SessionRef{}, err
	}
	_, notable, err := r.ledger.Signals(params.SessionID)
	var view protocol.View
	if err == nil && params.Cursor == "" {
		view, err = r.viewLatest(params)
	} else if err == nil {
		view, _, err = r.viewChanges(params)
	}
	if err != nil {
		return protocol.SessionRef{}, err
	}
	return protocol.SessionRef{SessionID: params.SessionID}, r.subscribe(func() (err error) {
		for err == nil {
			if err := r.push(view); err != nil {
				return err
			}
			if params.Cursor = view.Cursor; !view.More {
				select {
				case <-notable:
				case <-time.After(pauseAfter(view)):
				case <-r.ctx.Done():
				}
			}
			view, notable, err = r.awaitView(r.ctx, params)
		}
		return err
	})
}

// resolveView fills in the defaults, and puts a cursor in place of a run.
func (s *server) resolveView(params *protocol.ViewParams) error {
	if params.Limit = cmp.Or(params.Limit, protocol.DefaultViewSize); params.RunID == "" {
		return nil
	}
	sessionID, cursor, err := s.desk.Sessions.CursorBefore(params.RunID)
	if err == nil && cmp.Or(params.SessionID, sessionID) != sessionID {
		err = protocol.Errorf(protocol.CodeNotFound, "run %s is not in session %.80q", params.RunID, params.SessionID)
	}
	params.SessionID, params.Cursor = sessionID, cursor
	return err
}

// viewLatest shows no run's checks as they stood without saying so if they have gone stale since.
func (r *request) viewLatest(params protocol.ViewParams) (protocol.View, error) {
	view, err := r.desk.Sessions.Latest(params.SessionID, params.Before, int(params.Limit))
	if params.Before != "" || !slices.ContainsFunc(view.Items, func(item protocol.ViewItem) bool { return item.End != nil && item.End.Totals.Checks != "" }) {
		return view, err
	}
	_, _ = r.engine.ReviewChecks(r.ctx, params.SessionID) // what cannot be recorded keeps nobody from reading
	return r.desk.Sessions.Latest(params.SessionID, "", int(params.Limit))
}

func (s *server) viewChanges(params protocol.ViewParams) (view protocol.View, news bool, err error) {
	view, before, err := s.desk.Sessions.Changes(params.SessionID, params.Cursor, int(params.Limit))
	moved := view.Run != nil && (before == nil || before.Doing != view.Run.Doing)
	return view, len(view.Items) > 0 || view.More || view.StateChanged || moved, err
}

// awaitView returns the changes once there are some, and the signal of the next notable one. Even
// a wait that was cut short looks once more, so that a stop hides no run's end.
func (s *server) awaitView(ctx context.Context, params protocol.ViewParams) (view protocol.View, notable <-chan struct{}, err error) {
	pause := reviewPause
	for interruption := error(nil); ; params.Cursor = view.Cursor {
		var grown <-chan struct{}
		var news bool
		if grown, notable, err = s.ledger.Signals(params.SessionID); err == nil {
			view, news, err = s.viewChanges(params)
		}
		if err != nil || news {
			return view, notable, err
		}
		if interruption != nil {
			return view, notable, interruption
		}
		recorded, release := s.engine.WhileRecorded(ctx, latestRunID(view))
		var review <-chan time.Time
		if pause > 0 && view.Run != nil && view.Run.Status.Ended() {
			review = time.After(pause)
		}
		select {
		case <-grown:
		case <-review:
			began := time.Now()
			hold, _ := s.engine.ReviewChecks(ctx, params.SessionID) // as in viewLatest
			if pause = 0; hold {
				pause = max(reviewPause, 200*time.Since(began))
			}
		case <-recorded.Done():
			interruption = context.Cause(recorded)
		}
		release()
	}
}

func latestRunID(view protocol.View) string { return cmp.Or(view.Run, &protocol.ViewRun{}).RunID }
