package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	sparePrefix = "spare-"
	// These bound what is copied for one command.
	maxSpareEntries = 1000
	maxSpareBytes   = 8 << 20
)

var errNoSpare = errors.New("it is too large, or holds a special file")

// spareHooks leaves hooks read-only where they cannot be copied, or where git could not run the copy.
func (*bubblewrap) spareHooks(l *layout, repositories []repository) {
	var system unix.Statfs_t
	if unix.Statfs(l.scratch.dir, &system) != nil || system.Flags&unix.ST_NOEXEC != 0 {
		return
	}
	left := &room{maxSpareEntries, maxSpareBytes}
	for _, r := range repositories {
		hooks := filepath.Join(r.common, "hooks")
		if held, found := l.rules[hooks]; !found || held.access != readable || l.spares[hooks].dir != "" {
			continue
		}
		dir, err := os.MkdirTemp(l.scratch.dir, sparePrefix)
		if err != nil {
			return
		}
		if left.copy(hooks, dir) != nil {
			_ = os.RemoveAll(dir) // at the latest it goes with the scratch folder
			continue
		}
		put(&l.spares, hooks, spare{dir, listing(dir)})
	}
}

// room is what may still be copied.
type room struct {
	entries int
	bytes   int64
}

// copy follows no link and waits on no FIFO, since a job can swap the hooks of a repository that it has made.
func (r *room) copy(from, to string) error {
	fd, err := openUnlinked(unix.AT_FDCWD, from, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), from)
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return r.copyFolder(file, to)
	case !info.Mode().IsRegular() || info.Size() > r.bytes:
		return errNoSpare
	}
	r.bytes -= info.Size()
	content, err := io.ReadAll(io.LimitReader(file, info.Size()))
	return errors.Join(err, os.WriteFile(to, content, info.Mode().Perm()))
}

func (r *room) copyFolder(folder *os.File, to string) error {
	entries, err := folder.ReadDir(max(r.entries, 0) + 1)
	if r.entries -= len(entries); r.entries < 0 {
		return errNoSpare
	} else if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	err = os.MkdirAll(to, 0o700)
	for _, entry := range entries {
		from, copied := filepath.Join(folder.Name(), entry.Name()), filepath.Join(to, entry.Name())
		if entry.Type() == fs.ModeSymlink {
			target, unread := os.Readlink(from)
			err = errors.Join(err, unread, os.Symlink(target, copied))
		} else {
			err = errors.Join(err, r.copy(from, copied))
		}
	}
	return err
}
