package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"plato/daemon/internal/config"
	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/run/setup"
	"plato/daemon/internal/run/task"
	"plato/daemon/internal/workspace/landing"
	"plato/daemon/internal/workspace/site"
	"plato/daemon/internal/workspace/worktree"
	"plato/ledger"
	"plato/protocol"
)

// StartDraft is [Engine.Start] of a new session that works in its own copy of the workspace.
func (e *Engine) StartDraft(ctx context.Context, message Message) (Started, error) {
	if earlier, ok := e.startedBefore(message.Key); ok {
		return e.withWorktree(earlier)
	}
	message.draft, message.Mode = true, cmp.Or(message.Mode, protocol.ModeAutonomous)
	return e.Start(ctx, message)
}

// withWorktree completes the answer to a request that is repeated.
func (e *Engine) withWorktree(earlier Started) (Started, error) {
	state, err := e.Sessions.State(earlier.SessionID)
	if err == nil {
		earlier.Worktree = state.Worktree()
	}
	return earlier, err
}

// needsFolder reports whether a session's own has gone: with a landing or a discard, be that of a fork which shared it.
func needsFolder(role machine.Role) bool {
	folder := role.Worktree()
	return role.Closed != nil || folder != nil && folder.Draft && landing.Source{Worktree: *folder}.IsGone()
}

// reopen has a message go on in a new draft. closed is nil if the session has no record of why its folder went.
func (a *arrival) reopen(closed *protocol.DraftClosed) {
	a.draft, a.reopened = true, landing.Reopened(closed)
	if closed != nil && closed.State == protocol.DraftDiscarded && closed.Files > 0 {
		a.warnings = append(a.warnings, "the new draft lacks what was discarded, which `plato land --discarded` can land until you discard other changes of this session")
	}
}

// addWorktree gives a session whose config has loaded a folder of its own, if it wants one.
func (e *Engine) addWorktree(ctx context.Context, a *arrival, session *machine.Session) error {
	member := "draft"
	if !a.draft {
		if member = "worktree"; a.task == nil || !a.task.Task.Worktree {
			return nil
		}
	}
	data := config.DataFolder(e.Setups.EnvOf(a.Env))
	if data == "" {
		return protocol.Errorf(protocol.CodeRunFailed, "a %s needs a folder; set HOME or XDG_DATA_HOME", member)
	}
	folder, err := e.makeFolder(ctx, a, session, data)
	if err != nil {
		return protocol.Errorf(protocol.CodeMalformedRequest, "member %q %v", member, err)
	}
	if a.draft && folder.SeenAt == "" {
		a.warnings = append(a.warnings, whyNotCovered(a.setup.Config, session.NextAgent()))
	}
	if a.worktree, a.warnings = &folder.Worktree, append(a.warnings, folder.Missing()...); a.task == nil {
		session.Role.Apply(a.opened())
		return nil
	}
	a.task.Worktree = a.worktree
	if _, err := task.Folder(folder.Path, a.task.Task.Workdir); err != nil {
		return protocol.Errorf(protocol.CodeMalformedRequest, `member "workdir" is not in the last commit, and so not in a new worktree; commit it first`)
	}
	return nil
}

func (a *arrival) opened() *protocol.DraftOpened {
	return &protocol.DraftOpened{Worktree: *a.worktree, ActorID: a.Actor, Told: a.reopened}
}

func (e *Engine) makeFolder(ctx context.Context, a *arrival, session *machine.Session, data string) (folder worktree.Folder, err error) {
	repository, home := worktree.Repository{Root: e.Setups.Root, Env: a.setup.Env}, e.Sites.Home().Sandbox
	name := shortID(session.SessionID)
	if a.reopened != "" { // the last folder may have left something under its name
		name += "-" + strings.TrimPrefix(a.runID, RunPrefix)[:8]
	}
	planned, err := repository.Plan(data, filepath.Base(e.Setups.StateDir), name, a.draft)
	if err != nil {
		return folder, err
	}
	a.worktree = &planned
	if err := e.intents().Note(session.SessionID, repository.Folder(planned)); err != nil {
		return folder, fmt.Errorf("could not be made: %w", err)
	}
	options := worktree.Options{
		Private: home.Private(a.setup.Env).All, LeaveOut: e.Setups.Outfit(a.setup, nil, session, setup.Place{}).Tools.LeftOut(a.draft),
		Layered: !a.setup.Config.Sandbox.Off() && session.NextAgent() == machine.OwnAgent && home.CanCover(),
	}
	if folder, err = repository.Make(ctx, planned, options); err != nil {
		return folder, err
	}
	at := e.Sites.Enter(&folder.Worktree)
	defer e.Sites.Leave(at)
	if options.Layered {
		at.Sandbox.Prepare()
	}
	if err := at.Furnish(ctx, site.Need{}, options.LeaveOut); err != nil {
		return folder, fmt.Errorf("could not be made: %w", err)
	}
	return folder, nil
}

// shortID ends the name of the folder that was made for a session.
func shortID(sessionID string) string { return strings.TrimPrefix(sessionID, SessionPrefix)[:8] }

func whyNotCovered(c config.Config, agent string) string {
	switch {
	case agent != machine.OwnAgent:
		return "an outside agent works at the draft's own path, so what names the workspace by its absolute path leads to your own files"
	case c.Sandbox.Off():
		return "without Plato's sandbox, commands start in the draft's folder, but nothing keeps them from your own files"
	}
	return "only bubblewrap can show a draft at the workspace's path, so what names that path leads to your own files, and commands ask; `plato doctor` says more"
}

func (e *Engine) intents() worktree.Intents {
	return worktree.Intents(filepath.Join(e.Setups.StateDir, "making"))
}

// settleWorktree takes back the folder that was being made for a session, unless that has come to be on record.
func (e *Engine) settleWorktree(sessionID string) {
	recorded, err := e.Ledger.FolderOf(sessionID)
	if err == nil || errors.Is(err, ledger.ErrNotFound) {
		err = e.intents().Settle(e.Setups.Root, sessionID, recorded)
	}
	if err != nil {
		e.Log.Warn("cannot clean up after a start that was cut short; the next daemon tries again", "error", err)
	}
}
