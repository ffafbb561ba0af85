package worktree

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares another's content, mode and times, if the file system can.
func clone(source *os.File, to *os.Root, name string) bool {
	dir, err := to.Open(filepath.Dir(name))
	if err != nil {
		return false
	}
	defer dir.Close()
	return unix.Fclonefileat(int(source.Fd()), int(dir.Fd()), filepath.Base(name), 0) == nil
}
