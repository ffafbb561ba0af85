package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/workspace/watch"
	"plato/ledger"
)

const (
	// maxInline is the size up to which a file, such as a ref, is kept in its folder's listing.
	maxInline = 256
	// maxCopied is the size up to which a file that cannot be linked is copied.
	maxCopied = 1 << 30
)

var (
	// gitFolder matches the start of a path in a top: nothing, or a submodule's name.
	gitFolder = `(^|^modules/.+/)`
	// sealedFolder holds files that git never writes again, so that its own time tells of every change.
	sealedFolder = lazy.Regexp(gitFolder + `(objects/([0-9a-f]{2}|pack)|lfs/objects/[0-9a-f]{2}/[0-9a-f]{2})/$`)
	objectName   = lazy.Regexp(`^([0-9a-f]{38,64}|[a-z]+-[0-9a-f]{40,64}\.[a-z]+)$`)
	// passing matches locks, work in progress and caches, which git is better off without.
	// A commondir beside the objects is not git's, and would send it elsewhere for its config.
	passing = lazy.Regexp(`\.lock$|` + gitFolder + `(objects/(tmp_|incoming-|info/commit-graph)[^/]*|lfs/(tmp|incomplete)|gc\.pid)$|^commondir$`)
)

// scan brings the copy of one top, which is a git folder or a .git file, up to date.
type scan struct {
	*Vault
	ctx     context.Context
	watcher *watch.Watcher
	// top is the top's path below the watcher's root, with a final slash.
	top string
}

// absent says whether an error means that something went away under the scan.
func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

func unsettled(modified time.Time) bool {
	tick := 50 * time.Millisecond
	if modified.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(modified) < tick
}

// entry returns what is at name in parent. Its path in the top is empty for the top itself.
func (s *scan) entry(parent *os.Root, name, path string, old entry, dirt *watch.Dirt, sealed bool) (entry, error) {
	info, err := parent.Lstat(name)
	var e entry
	if err == nil {
		e = entry{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
		same := dirt.Whole && !old.Unsettled && e.Mode == old.Mode && e.Size == old.Size && e.Modified == old.Modified && (sealed || s.holdsWhole(old))
		e.Unsettled = !sealed && unsettled(info.ModTime())
		switch {
		case info.IsDir():
			prefix := strings.TrimPrefix(path+"/", "/")
			if dirt.Whole || !old.Mode.IsDir() {
				s.watcher.Add(s.top + prefix)
			}
			if same && sealedFolder().MatchString(prefix) && unchanged(parent, name, info) {
				return old, nil
			}
			e.Key, err = s.folder(parent, name, prefix, old, dirt)
		case same:
			return old, nil
		case info.Mode()&fs.ModeSymlink != 0:
			e.Text, err = parent.Readlink(name)
		case !info.Mode().IsRegular():
			e = entry{}
		case sealed && old.Key != "" && old.Size == e.Size: // git touches an object that it would have written
			return old, nil
		case sealed:
			e.Key, err = s.link(parent, name, path, info)
		case e.Size <= maxCopied:
			err = s.copy(parent, name, &e)
		}
	}
	switch {
	case absent(err):
		return entry{}, nil
	case errors.Is(err, fs.ErrPermission): // what cannot be read has not gone
		old.Unsettled = old.exists()
		return old, nil
	}
	return e, err
}

// unchanged looks at a folder again, for a change that came before the watcher followed it.
func unchanged(parent *os.Root, name string, info fs.FileInfo) bool {
	again, err := parent.Lstat(name)
	return err == nil && again.ModTime().Equal(info.ModTime())
}

func (s *scan) folder(parent *os.Root, name, prefix string, old entry, dirt *watch.Dirt) (key string, err error) {
	if err := s.ctx.Err(); err != nil {
		return "", err
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	before := s.list(old)
	known := s.failed() == nil && old.Mode.IsDir()
	after, names := listing{}, dirt.Names
	if known && !dirt.Whole {
		maps.Copy(after, before)
	} else if names, err = allNames(dir); err != nil {
		return "", err
	}
	sealed := sealedFolder().MatchString(prefix)
	for name, inside := range names {
		if sealed && !objectName().MatchString(name) || !sealed && passing().MatchString(prefix+name) {
			continue
		}
		if after[name], err = s.entry(dir, name, prefix+name, before[name], inside, sealed); err != nil {
			return "", err
		}
		if !after[name].exists() {
			delete(after, name)
		}
	}
	if known && maps.Equal(before, after) {
		return old.Key, nil
	}
	for name, e := range before {
		if e.Key != after[name].Key {
			s.litter += e.Size + blockBytes
		}
	}
	return s.putListing(after)
}

func allNames(dir *os.Root) (map[string]*watch.Dirt, error) {
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	listed, err := file.Readdirnames(0)
	names, everything := make(map[string]*watch.Dirt, len(listed)), watch.Everything()
	for _, name := range listed {
		names[name] = everything
	}
	return names, err
}

// link keeps an object without copying it, where the file system allows.
func (s *scan) link(dir *os.Root, name, path string, info fs.FileInfo) (string, error) {
	key := ledger.BlobHash(fmt.Appendf(nil, "%s %d %d", path, info.Size(), info.ModTime().UnixNano()))
	err := os.Link(filepath.Join(dir.Name(), name), s.path(key))
	if kept, missing := os.Lstat(s.path(key)); missing == nil {
		if os.SameFile(kept, info) || errors.Is(err, fs.ErrExist) && kept.Size() == info.Size() {
			return key, nil
		}
		// The path led elsewhere by then, or an earlier copy was cut short.
		if err := os.Remove(s.path(key)); err != nil {
			return "", err
		}
	}
	if info.Size() > maxCopied {
		return "", nil
	}
	file, err := openFile(dir, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, _, err = s.put(key, file)
	return key, err
}

func (s *scan) copy(dir *os.Root, name string, e *entry) error {
	file, err := openFile(dir, name)
	if err != nil {
		return err
	}
	defer file.Close()
	if e.Size > maxInline {
		e.Key, e.Size, err = s.put("", file)
		return err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxInline))
	e.Text, e.Size = string(text), int64(len(text))
	return err
}

// openFile does not wait, should a FIFO have taken the file's place.
func openFile(dir *os.Root, name string) (*os.File, error) {
	return dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
