//go:build unix

package walk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Folder is an open folder inside the root. Opening one name in it, without
// following a link, cannot lead out; and unlike going through os.Root and
// os.File it costs one system call for each file, and no lstat for each entry.
type Folder struct {
	file *os.File
	fd   int
}

// Open opens a folder of the root.
func Open(root *os.Root, dir string) (Folder, error) {
	file, err := root.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return Folder{}, err
	}
	defer file.Close()
	return Folder{fd: int(file.Fd())}.Enter(".")
}

// Enter opens a folder in f.
func (f Folder) Enter(name string) (Folder, error) {
	fd, err := f.open(name, unix.O_DIRECTORY)
	if err != nil {
		return Folder{}, err
	}
	return Folder{file: os.NewFile(uintptr(fd), name), fd: fd}, nil
}

// OpenFile opens a file in f for reading. It never waits on a FIFO.
func (f Folder) OpenFile(name string) (io.ReadCloser, error) {
	fd, err := f.open(name, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	return descriptor(fd), nil
}

func (f Folder) open(name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(f.fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func (f Folder) isRegular(name string) bool {
	var stat unix.Stat_t
	return unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG
}

// Entries gives as many as could be read, with their names and types alone. It works once.
func (f Folder) Entries() ([]fs.DirEntry, error) { return f.file.ReadDir(-1) }

// Names lists the folder, in order. It works once.
func (f Folder) Names() ([]string, error) {
	names, err := f.file.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// Descriptor is for system calls that take a folder and one name in it.
func (f Folder) Descriptor() int { return f.fd }

// Close gives the descriptor back.
func (f Folder) Close() { f.file.Close() }

type descriptor int

func (d descriptor) Read(buffer []byte) (int, error) {
	for {
		n, err := unix.Read(int(d), buffer)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0 && len(buffer) > 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (d descriptor) Close() error { return unix.Close(int(d)) }
