// Package worktree makes the folders in which drafts and tasks work side by side, and says what has become of their files.
//
// A draft's is a copy of the workspace as it is, with a repository of its own. A task's is a linked git worktree of HEAD.
// Both get the workspace's ignored files, and beside both lies a store that no command can write:
//
//	NAME/                 the files
//	NAME.store/git        a bare repository with the base and the snapshots
//	NAME.store/borrowed   hard links to the objects that the workspace's repositories had
//	NAME.store/layers     what has changed in the large ignored folders
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"plato/daemon/internal/host/disk"
	"plato/protocol"
)

const (
	storeSuffix = ".store"
	// These lie in Plato's data folder.
	draftsFolder, tasksFolder = "drafts", "worktrees"
)

// Folder is a draft's or a task's. One without a base has no store.
type Folder struct {
	protocol.Worktree
	repository Repository
}

// Folder does no I/O.
func (r Repository) Folder(made protocol.Worktree) Folder { return Folder{made, r} }

func (f Folder) store() string { return f.Path + storeSuffix }

// Borrowed is the folder of objects that a draft's repositories read, besides their own.
func (f Folder) Borrowed() string { return filepath.Join(f.store(), "borrowed") }

// BorrowedLFS is where Git LFS looks for content that a draft's repository lacks, given [Folder.Borrowed]. Only the sandbox shows any there.
func (f Folder) BorrowedLFS() string { return filepath.Join(f.store(), "lfs", "objects") }

// Spare is an empty folder, on which the sandbox can show a task's repository.
func (f Folder) Spare() string { return filepath.Join(f.store(), "repository") }

// Missing says, in a sentence for each cause, what was not copied from the workspace.
func (f Folder) Missing() []string {
	return fields(disk.ReadSmall(filepath.Join(f.store(), "missing")))
}

// changing keeps our own commands apart: one that lists the worktrees fails on another's half-made one.
var changing sync.Mutex

// Remove deletes the folder, in one step as far as anyone can tell, and its store. A task's branch stays. It may be repeated.
func (f Folder) Remove() error {
	if _, err := os.Lstat(f.Path); err == nil {
		if err := errors.Join(os.MkdirAll(f.store(), 0o700), os.Rename(f.Path, filepath.Join(f.store(), "removed"))); err != nil {
			return err
		}
	}
	if f.Draft {
		return disk.RemoveAll(f.store())
	}
	// Git's own way fails on a worktree that is half made, and its prune would take the user's others too.
	return errors.Join(disk.RemoveAll(f.store()), f.removeFromGit("worktrees/"+filepath.Base(f.Path)))
}

func (f Folder) removeFromGit(name string) error {
	common, err := f.repository.git(context.Background(), "rev-parse", "--git-common-dir")
	if ExitCode(err) != 0 {
		return nil // what is no repository has no worktree
	} else if err != nil {
		return err
	}
	root, err := os.OpenRoot(disk.Follow(f.repository.Root, common))
	if err != nil {
		return err
	}
	defer root.Close()
	changing.Lock()
	defer changing.Unlock()
	return root.RemoveAll(name)
}

// TakeBack removes all that was made for a session which never started, however far that got.
func (f Folder) TakeBack() error {
	if err := f.Remove(); err != nil || f.Draft {
		return err
	}
	err := f.removeFromGit("refs/heads/" + f.Branch + ".lock")
	changing.Lock()
	defer changing.Unlock()
	_, _ = f.repository.git(context.Background(), "branch", "-D", f.Branch) // it may never have been made
	return err
}

// sweep removes the stores whose folders have gone, by git worktree remove or with a kill in between.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // what stays goes the next time
	for _, entry := range entries {
		if folder, isStore := strings.CutSuffix(filepath.Join(parent, entry.Name()), storeSuffix); isStore {
			if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
				_ = disk.RemoveAll(folder + storeSuffix)
			}
		}
	}
}

// Plan says where a folder will be, under Plato's data folder, so that the intent can be noted before anything is made.
func (r Repository) Plan(data, workspaceID, id string, draft bool) (planned protocol.Worktree, err error) {
	kind, name := tasksFolder, "task-"+id
	if draft {
		kind, name = draftsFolder, "draft-"+id
	}
	parent := filepath.Join(data, kind, workspaceID)
	if draft && disk.Within(r.Root, parent) {
		return planned, fmt.Errorf("would lie in the workspace itself, at %s; set XDG_DATA_HOME to a folder outside it", parent)
	}
	if err = os.MkdirAll(parent, 0o700); err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return planned, fmt.Errorf("needs a folder: %w", err)
	}
	if planned = (protocol.Worktree{Path: filepath.Join(parent, name), Draft: draft}); !draft {
		planned.Branch = "plato/" + name
	}
	return planned, nil
}
