package engine

import (
	"cmp"
	"context"

	"plato/ledger"
	"plato/protocol"
)

// NewSession opens a session that has no run yet.
func (e *Engine) NewSession() (string, error) {
	id := newID(SessionPrefix)
	return id, e.admit(context.Background(), func(context.Context) error { return e.newJournal(id, "", nil).write() })
}

// Fork copies a session up to the end of a run, by default the last that has ended.
func (e *Engine) Fork(params protocol.SessionForkParams, actor string) (string, error) {
	id := newID(SessionPrefix)
	return id, e.admit(context.Background(), func(context.Context) error {
		parent, err := e.Ledger.Session(params.SessionID)
		if err != nil {
			return err
		}
		last, err := e.forkPoint(parent, params.AtRun)
		if err != nil {
			return err
		}
		var then []protocol.Event
		if parent.Mode != "" { // going back in time must not undo a lock
			then = append(then, protocol.Event{Body: &protocol.SessionConfigured{ActorID: actor, Mode: parent.Mode}})
		}
		return e.Ledger.Fork(id, last, func() string { return newID(RunPrefix) }, then...)
	})
}

func (e *Engine) forkPoint(parent ledger.Session, atRun string) (last ledger.Run, err error) {
	switch last = parent.Latest; {
	case atRun != "":
		last, err = e.Ledger.Run(atRun)
	case !last.Status.Ended() && last.Index > 0:
		last, err = e.Ledger.RunAt(parent.ID, last.Index-1)
	}
	switch {
	case err != nil:
	case last.ID == "":
		err = protocol.Errorf(protocol.CodeNotFound, "session %s has no run to copy; open a new session instead", parent.ID)
	case last.SessionID != parent.ID:
		err = protocol.Errorf(protocol.CodeNotFound, "run %s is not in session %s", last.ID, parent.ID)
	case !last.Status.Ended():
		err = protocol.Errorf(protocol.CodeOverload, "run %s is still active; fork once it has ended", last.ID)
	}
	return last, err
}

// Rename records a session's title.
func (e *Engine) Rename(sessionID, title, actor string) error {
	return e.withSession(context.Background(), sessionID, func(_ context.Context, s *session) error {
		j, err := e.journalOf(s)
		if err != nil {
			return err
		}
		return s.record(j, &protocol.SessionRenamed{Title: title, ActorID: actor})
	})
}

// Delete erases a session and those of its subagents, unless it has an active run.
func (e *Engine) Delete(sessionID, actor string) (warning string, err error) {
	if warning, err = e.remove(sessionID, actor); err != nil {
		return warning, err
	}
	return warning, e.Ledger.FinishDeletion(context.Background())
}

func (e *Engine) remove(sessionID, actor string) (warning string, err error) {
	err = e.whileIdle(context.Background(), sessionID, func(ctx context.Context, s *session) (err error) {
		if warning, err = e.releaseDraft(ctx, s); err != nil {
			return err
		}
		err = e.erase(sessionID, actor)
		return cmp.Or(e.Sites.Sweep(ctx, e.Ledger), err)
	})
	return warning, err
}

// whileIdle calls work without the session's lock, unless the session has an active run. It gets none meanwhile.
func (e *Engine) whileIdle(ctx context.Context, sessionID string, work func(context.Context, *session) error) error {
	return e.withIntake(ctx, sessionID, func(ctx context.Context, s *session) (err error) {
		if err = s.free(); err == nil {
			s.unlocked(func() { err = work(ctx, s) })
		}
		return err
	})
}

// erase takes a session and its subagents' in one commit, so that a kill leaves all of them or none.
func (e *Engine) erase(sessionID, actor string) error {
	family, err := e.releaseSubagents(sessionID)
	if err != nil {
		return err
	}
	var records []*protocol.SessionDeleted
	for _, id := range append(family, sessionID) {
		e.Sites.StopJobs(id)
		if err := e.Sites.Home().ForgetOutput(id); err != nil {
			return err
		}
		records = append(records, &protocol.SessionDeleted{SessionID: id, ActorID: actor})
	}
	err = e.Ledger.Remove(records...)
	for _, record := range records {
		e.Sessions.Forget(record.SessionID)
	}
	e.Setups.Grants.CatchUp() // their grants go with them
	return err
}

// releaseSubagents readies all that are below a session for erasure, and lists each before its parent.
func (e *Engine) releaseSubagents(sessionID string) (all []string, err error) {
	subagents, err := e.Ledger.Subagents(sessionID)
	if err != nil {
		return nil, err
	}
	for _, id := range subagents {
		below, err := e.releaseSubagents(id)
		if err == nil {
			err = e.whileIdle(context.Background(), id, func(ctx context.Context, s *session) error {
				_, err := e.releaseDraft(ctx, s)
				return err
			})
		}
		if err != nil {
			return nil, err
		}
		all = append(append(all, below...), id)
	}
	return all, nil
}
