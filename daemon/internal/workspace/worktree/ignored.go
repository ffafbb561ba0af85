package worktree

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"plato/daemon/internal/safety/guard"
)

const (
	// An ignored folder with more than this is shown through a layer, where there can be one.
	maxCopiedEntries = 1000
	maxCopiedBytes   = 64 << 20
	// maxLoneBytes is for an ignored file by itself, which no layer can show.
	maxLoneBytes = 256 << 20
	// maxFolderBytes is for a folder where there can be none.
	maxFolderBytes = 2 << 30
)

// ignoredTaker passes over a .git file, which would lead an editor's git to the user's repository.
func ignoredTaker(leaveOut func(string) bool) func(string, fs.DirEntry) bool {
	return func(file string, entry fs.DirEntry) bool {
		return (entry.IsDir() || entry.Name() != ".git") && !leaveOut(file)
	}
}

// bringIgnored copies the workspace's ignored files and folders, or notes layers for them.
func (m *making) bringIgnored(ctx context.Context) error {
	leaveOut := func(file string) bool { return m.Private.Cover(file) || m.LeaveOut(file) }
	unreadable, err := between(m.Root, m.folder.Path, func(from, to *os.Root) ([]string, error) {
		var copied, tied, huge []string
		for _, file := range slices.Sorted(maps.Keys(m.ignored)) {
			info, err := from.Lstat(file)
			if _, absent := to.Lstat(file); err != nil || !errors.Is(absent, fs.ErrNotExist) || leaveOut(file) {
				continue // a worktree's commit may have something else there
			}
			holdsPrivate := slices.ContainsFunc(m.Private, guard.Paths{file}.Cover)
			switch m.brought++; {
			case !m.Layered && virtualenvOf(from, file) != "":
				tied = append(tied, virtualenvOf(from, file))
			case m.Layered && info.IsDir() && !holdsPrivate && exceeds(from, file, maxCopiedEntries, maxCopiedBytes):
				dir := filepath.Join(m.folder.store(), "layers", strconv.Itoa(m.brought))
				if err := errors.Join(to.MkdirAll(file, 0o777), writeFile(filepath.Join(dir, "path"), file)); err != nil {
					return nil, err
				}
			case info.Size() > maxLoneBytes, info.IsDir() && (!m.Layered || holdsPrivate) && exceeds(from, file, math.MaxInt64, maxFolderBytes):
				huge = append(huge, file)
			default:
				copied = append(copied, file)
			}
		}
		m.miss("is a virtualenv, which would run the workspace's own code; [draft] setup can make a new one", slices.Compact(tied)...)
		m.miss("is ignored and very large; [draft] setup can make it anew", huge...)
		return copyPaths(ctx, from, to, copied, ignoredTaker(leaveOut))
	})
	m.miss("cannot be read", unreadable...)
	return err
}

// virtualenvOf gives the one that a path is, or lies directly in, or "". Its programs name the workspace by its absolute path.
func virtualenvOf(root *os.Root, file string) string {
	for _, dir := range []string{file, path.Dir(file)} {
		if _, err := root.Lstat(path.Join(dir, "pyvenv.cfg")); err == nil && dir != "." {
			return dir
		}
	}
	return ""
}

func exceeds(root *os.Root, dir string, maxEntries, maxBytes int64) (large bool) {
	var entries, size int64
	_ = fs.WalkDir(root.FS(), dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // the copy will say so
		}
		if info, err := entry.Info(); err == nil {
			entries, size = entries+1, size+info.Size()
		}
		if large = entries > maxEntries || size > maxBytes; large {
			return fs.SkipAll
		}
		return nil
	})
	return large
}
