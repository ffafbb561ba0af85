// Package site keeps the checkouts that runs work in, each with its sandbox, its undo tracker and its background commands.
//
// A site is a path: every call works in whatever folder is there by then.
package site

import (
	"context"
	"os"
	"sync"

	"plato/daemon/internal/safety/sandbox"
	"plato/daemon/internal/tools/files"
	"plato/daemon/internal/tools/shell"
	"plato/daemon/internal/workspace/undo"
	"plato/daemon/internal/workspace/worktree"
	"plato/protocol"
)

// Site is the workspace, or a draft's or a task's folder.
type Site struct {
	Root string
	// Worktree is Root, unless that is the workspace.
	Worktree string
	// Folder is zero for the workspace. It has no environment, and so runs no git.
	Folder     worktree.Folder
	Files      *files.Workspace
	Background *shell.Jobs
	Sandbox    *sandbox.Sandbox
	Tracker    *undo.Tracker

	filling sync.Mutex

	// The pool's lock guards these, which are for a worktree.
	users   int
	left    uint64        // the pool's count of leavings, when it was last left
	closing chan struct{} // set once it is to be closed, and closed when it is
}

// StopJobs ends a session's background commands, waits for them, and forgets them.
func (s *Site) StopJobs(owner string) { s.Background.Stop(owner) }

// EndedJobs gives the news of those of a session's background commands, among some, that do not run any more. It does no I/O.
func (s *Site) EndedJobs(owner string, ids []string) []protocol.Body {
	return s.Background.Ended(owner, ids)
}

// ForgetOutput erases what is kept of the output of a session's commands, at any site.
func (s *Site) ForgetOutput(owner string) error { return s.Background.Logs.Forget(owner) }

// Digest names the present state of the files. It is "" if that cannot be known, and no receipt then holds.
func (s *Site) Digest(ctx context.Context) string {
	files, _ := s.Tracker.Digest(ctx)
	return files
}

// Check says that a worktree is gone, if it is.
func (s *Site) Check() error {
	if s.Worktree == "" {
		return nil
	}
	folder, err := os.OpenRoot(s.Worktree)
	switch {
	case err == nil:
		return folder.Close()
	case s.Folder.Draft:
		return protocol.Errorf(protocol.CodeNotFound,
			"the draft's folder is gone, as after a landing or a discard (%v). Its diff and transcript stay; a new message goes on in a new copy", err)
	}
	return protocol.Errorf(protocol.CodeNotFound, "the task's worktree is gone (%v). Its diff and transcript stay; start a new task to go on", err)
}
