package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
	"time"

	"plato/daemon/internal/workspace/walk"
)

const (
	// batchSize is how many of a folder's files one goroutine takes at a time.
	batchSize = 64
	// maxSmallBytes is the largest file that is copied through memory, which is quicker for one that could share little.
	maxSmallBytes = 64 << 10
	// noWait is for a pipe that has taken a file's place. It also spares the four calls in which Go would try the flag out.
	noWait = syscall.O_NONBLOCK
)

// copier copies trees, on several goroutines. It keeps times, since builds go by them, and follows no link.
// The kernel shares the content of a larger file where the file system can.
type copier struct {
	crew walk.Crew
	ctx  context.Context
	fail context.CancelCauseFunc
	// takes picks what is copied. It is asked about a folder before what is in it.
	takes func(path string, entry fs.DirEntry) bool
	// made, if it is set, is shown the finished copy of each small file.
	made func(path string, content []byte, copied *os.File)

	mu         sync.Mutex
	unreadable []string
}

// copyPaths copies files and folders to the same paths in another root. It passes over what goes meanwhile, and lists what may not be read.
func copyPaths(ctx context.Context, from, to *os.Root, paths []string, takes func(string, fs.DirEntry) bool) (unreadable []string, err error) {
	return (&copier{takes: takes}).paths(ctx, from, to, paths...)
}

func (c *copier) paths(ctx context.Context, from, to *os.Root, paths ...string) (unreadable []string, err error) {
	c.ctx, c.fail = context.WithCancelCause(ctx)
	defer c.fail(nil)
	c.crew.Run(func() {
		var helpers sync.WaitGroup
		for _, name := range paths {
			c.crew.Share(&helpers, func() {
				info, err := from.Lstat(name)
				if err == nil {
					err = to.MkdirAll(path.Dir(name), 0o777)
				}
				if err == nil {
					c.entry(from, to, "", name, fs.FileInfoToDirEntry(info))
				}
				c.note(name, err)
			})
		}
		c.crew.Wait(&helpers)
	})
	slices.Sort(c.unreadable)
	return c.unreadable, context.Cause(c.ctx)
}

func (c *copier) note(file string, err error) {
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, fs.ErrPermission):
		c.mu.Lock()
		defer c.mu.Unlock()
		c.unreadable = append(c.unreadable, file)
	default:
		c.fail(fmt.Errorf("copy %s: %w", file, err))
	}
}

// entry copies what has a name in a folder, whose own path is dir. A socket, a pipe or a device is left out.
func (c *copier) entry(from, to *os.Root, dir, name string, entry fs.DirEntry) {
	switch file := path.Join(dir, name); {
	case c.ctx.Err() != nil || file != "." && !c.takes(file, entry):
	case entry.IsDir():
		c.note(file, c.folder(from, to, file, name))
	case entry.Type().IsRegular():
		c.note(file, c.file(from, to, file, name))
	case entry.Type() == fs.ModeSymlink:
		target, err := from.Readlink(name)
		if err == nil {
			err = to.Symlink(target, name)
		}
		c.note(file, err)
	}
}

func (c *copier) folder(fromParent, toParent *os.Root, dir, name string) error {
	from, err := fromParent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer from.Close()
	listing, err := walk.Open(from, ".")
	if err != nil {
		return err
	}
	entries, err := listing.Entries()
	listing.Close()
	info, statErr := from.Stat(".")
	if err := errors.Join(err, statErr); err != nil {
		return err
	}
	if err := toParent.Mkdir(name, info.Mode().Perm()|0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	to, err := toParent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer to.Close()

	var helpers sync.WaitGroup
	share := func(batch []fs.DirEntry) {
		c.crew.Share(&helpers, func() {
			for _, entry := range batch {
				c.entry(from, to, dir, entry.Name(), entry)
			}
		})
	}
	var files []fs.DirEntry
	for _, entry := range entries {
		if entry.IsDir() {
			share([]fs.DirEntry{entry})
		} else {
			files = append(files, entry)
		}
	}
	for batch := range slices.Chunk(files, batchSize) {
		share(batch)
	}
	c.crew.Wait(&helpers)
	return toParent.Chtimes(name, time.Time{}, info.ModTime())
}

func (c *copier) file(from, to *os.Root, file, name string) error {
	source, err := from.OpenFile(name, os.O_RDONLY|noWait, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if clone(source, to, name) {
		return nil
	}
	copied, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|noWait, info.Mode().Perm())
	if err != nil {
		return err
	}
	var content []byte
	if info.Size() <= maxSmallBytes {
		content = make([]byte, info.Size())
		var read int
		if read, err = io.ReadFull(source, content); read > 0 {
			_, writeErr := copied.Write(content[:read])
			err = cmp.Or(writeErr, err)
		}
	} else {
		_, err = io.CopyN(copied, source, info.Size())
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // it has shrunk meanwhile
		content, err = nil, nil
	}
	if err = errors.Join(err, to.Chtimes(name, time.Time{}, info.ModTime())); err == nil && content != nil && c.made != nil {
		c.made(file, content, copied)
	}
	return errors.Join(err, copied.Close())
}

// all copies what is in one folder into another, which it makes if need be.
func (c *copier) all(ctx context.Context, from, to string) (unreadable []string, err error) {
	return between(from, to, func(from, to *os.Root) ([]string, error) { return c.paths(ctx, from, to, ".") })
}

func between(from, to string, work func(from, to *os.Root) ([]string, error)) ([]string, error) {
	source, err := os.OpenRoot(from)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	if err := os.MkdirAll(to, 0o777); err != nil {
		return nil, err
	}
	target, err := os.OpenRoot(to)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	return work(source, target)
}
