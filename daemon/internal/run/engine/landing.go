package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"plato/daemon/internal/run/setup"
	"plato/daemon/internal/sessions/questions"
	"plato/daemon/internal/workspace/landing"
	"plato/daemon/internal/workspace/undo"
	"plato/daemon/internal/workspace/worktree"
	"plato/ledger"
	"plato/protocol"
)

func (e *Engine) desk() questions.Desk {
	return questions.Desk{Ledger: e.Ledger, Sessions: e.Sessions, Setups: e.Setups, Sites: e.Sites}
}

// withDraft calls act with a draft that has no active run, and gets none meanwhile. Its folder goes if act closes it.
func (e *Engine) withDraft(ctx context.Context, sessionID string, rules setup.Setup, act func(context.Context, *landing.Draft, landing.Recorder) error) (warning string, err error) {
	err = e.whileIdle(ctx, sessionID, func(ctx context.Context, s *session) (err error) {
		e.landing.Lock()
		defer e.landing.Unlock()
		if err = e.finishLanding(s); err != nil {
			return err
		}
		err = e.desk().Draft(ctx, s.id, rules, func(draft *landing.Draft) error {
			if err := e.refuseShared(s.id, draft.Worktree); err != nil {
				return err
			}
			return act(ctx, draft, e.recorder(s))
		})
		if source, _ := e.Sessions.Draft(s.id); source.Closed != nil { // a failure to read it has been reported
			warning = e.removeFolder(s.id, rules.Env)
		}
		return err
	})
	return warning, err
}

// recorder is for a session whose intake the caller holds, and not its lock.
func (e *Engine) recorder(s *session) landing.Recorder {
	return func(bodies []protocol.Body, blobs [][]byte) error {
		write := ledger.Write{SessionID: s.id, Blobs: blobs}
		for _, body := range bodies {
			write.Events = append(write.Events, protocol.Event{Body: body})
		}
		s.Lock()
		defer s.Unlock()
		return e.Ledger.Append(write)
	}
}

// Land merges a draft into the workspace, or makes a branch of it.
func (e *Engine) Land(ctx context.Context, params protocol.DraftLandParams, actor string) (result protocol.Landing, err error) {
	rules, _, err := e.Setups.Resolve(ctx, setup.Request{ConfigPath: params.ConfigPath, Caller: setup.Caller{Env: params.Env}, NoModel: true})
	if err != nil {
		return result, err
	}
	warning, err := e.withDraft(ctx, params.SessionID, rules, func(ctx context.Context, draft *landing.Draft, record landing.Recorder) (err error) {
		result, err = draft.Land(ctx, landing.Request{DraftLandParams: params, LandingID: newID(RunPrefix), ActorID: actor}, record)
		return err
	})
	if warning != "" {
		result.Notes = append(result.Notes, warning)
	}
	return result, err
}

// Discard closes a draft without landing it.
func (e *Engine) Discard(ctx context.Context, params protocol.DraftDiscardParams, actor string) (result protocol.DraftDiscardResult, err error) {
	result.SessionID = params.SessionID
	result.Warning, err = e.withDraft(ctx, params.SessionID, e.Setups.OrDefaults(ctx, params.Env), func(_ context.Context, draft *landing.Draft, record landing.Recorder) (err error) {
		result.DraftSize, err = draft.Discard(actor, record)
		return err
	})
	return result, err
}

// UpdateDraft brings the workspace's changes into a draft. next is the message for a run, if there are conflicts to resolve or checks to run again.
func (e *Engine) UpdateDraft(ctx context.Context, params protocol.DraftUpdateParams, actor string) (result protocol.DraftUpdateResult, next *Message, err error) {
	rules, _, err := e.Setups.Resolve(ctx, setup.Request{ConfigPath: params.ConfigPath, Caller: setup.Caller{Env: params.Env}, NoModel: true})
	if err != nil {
		return result, nil, err
	}
	_, err = e.withDraft(ctx, params.SessionID, rules, func(ctx context.Context, draft *landing.Draft, record landing.Recorder) error {
		updated, err := draft.Update(ctx, actor, record)
		if err != nil {
			return err
		}
		result = protocol.DraftUpdateResult{SessionID: params.SessionID, Files: updated.Files, Conflicts: updated.Conflicts}
		checks := draft.Checks()
		if params.Verify == nil {
			for _, check := range checks {
				params.Verify = append(params.Verify, check.Command)
			}
		}
		if len(updated.Conflicts) > 0 || len(params.Verify) > 0 && protocol.WorstStanding(checks) != protocol.CheckPassed {
			next = &Message{RunOptions: params.RunOptions, Text: landing.Task(updated), Actor: actor, SessionID: &params.SessionID}
		}
		return nil
	})
	return result, next, err
}

// finishLanding ends a landing that a kill or a full disk has cut short, if the session has one.
func (e *Engine) finishLanding(s *session) error {
	source, err := e.Sessions.Draft(s.id)
	if err == nil {
		_, err = source.Finish(e.Sites.Home().Tracker, undo.Shelf{Ledger: e.Ledger, SessionID: s.id}, e.recorder(s))
	}
	return err
}

// settleLandings does what the last daemon left undone of landing and closing drafts.
func (e *Engine) settleLandings() error {
	cut, err := e.Ledger.MidLanding()
	for _, id := range cut {
		err = errors.Join(err, e.finishLanding(&session{id: id}))
	}
	// Drafts are closed one at a time, so only the last can have kept its folder.
	id, folder, lastErr := e.Ledger.LastClosedDraft()
	if id != "" && !(landing.Source{Worktree: folder}).IsGone() {
		e.removeFolder(id, e.Setups.OrDefaults(e.stopping, nil).Env)
	}
	return errors.Join(err, lastErr)
}

// removeFolder says what is kept of a session's folder, or why it stays.
func (e *Engine) removeFolder(sessionID string, env []string) (warning string) {
	source, err := e.Sessions.Draft(sessionID)
	if err == nil {
		at := e.Sites.Enter(&source.Worktree)
		defer e.Sites.Leave(at) // which closes a site whose folder has gone
		at.Background.Close()   // those of its forks and subagents too, so that none writes any more
		source.Repository, source.Copy, source.Workspace = worktree.Repository{Root: e.Setups.Root, Env: env}, at.Tracker, e.Sites.Home().Tracker
		warning, err = landing.Salvage(e.stopping, source)
	}
	if err == nil {
		err = source.Repository.Folder(source.Worktree).Remove()
	}
	if err != nil {
		e.Log.Warn("cannot remove a draft's folder", "error", err)
		return strings.TrimSpace(fmt.Sprintf("Not all of the draft's folder %s could be removed: %v. %s", source.Worktree.Path, err, warning))
	}
	return warning
}

// sharers are the other open sessions that work in a folder, as forks do.
func (e *Engine) sharers(sessionID string, folder protocol.Worktree) (others []ledger.Session, err error) {
	open, err := e.Ledger.DraftsIn(folder.Path)
	for _, other := range open {
		if other.ID != sessionID {
			others = append(others, other)
		}
	}
	return others, err
}

func (e *Engine) refuseShared(sessionID string, folder protocol.Worktree) error {
	others, err := e.sharers(sessionID, folder)
	for _, other := range others {
		if !other.Latest.Status.Ended() {
			return protocol.Errorf(protocol.CodeOverload, "run %s works in the same folder; wait for it to end, or cancel it", other.Latest.ID)
		}
	}
	return err
}

// releaseDraft removes the folder of a session that is about to be deleted, but never with work that is nowhere else.
// A draft with such work is not deleted. A task's worktree then stays, with a warning.
func (e *Engine) releaseDraft(ctx context.Context, s *session) (warning string, err error) {
	if has, err := e.Ledger.HasWorktree(s.id); err != nil || !has {
		return "", err
	}
	e.landing.Lock()
	defer e.landing.Unlock()
	if err := e.finishLanding(s); err != nil {
		return "", err
	}
	source, err := e.Sessions.Draft(s.id)
	if err != nil {
		return "", err
	}
	if others, err := e.sharers(s.id, source.Worktree); err != nil || len(others) > 0 {
		return "", err
	}
	rules, waits := e.Setups.OrDefaults(ctx, nil), false
	if source.Closed == nil {
		err = e.desk().Draft(ctx, s.id, rules, func(draft *landing.Draft) error {
			waits = !draft.IsEmpty()
			return nil
		})
	}
	switch {
	case !source.Worktree.Draft && (waits || err != nil):
		return fmt.Sprintf("its worktree %s stays, since it may hold work that has not landed; git worktree remove deletes it", source.Worktree.Path), nil
	case err != nil:
		return "", err
	case waits:
		return "", protocol.Errorf(protocol.CodeConflict, "session %s is a draft with work that has not landed; land or discard it first", s.id)
	}
	return cmp.Or(e.removeFolder(s.id, rules.Env), worktree.Folder{Worktree: source.Worktree}.KeptRemark()), nil
}
