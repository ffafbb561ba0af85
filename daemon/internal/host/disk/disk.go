// Package disk has what the standard library lacks for files and folders that commands can write.
package disk

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Within reports whether a path is a folder or lies below it. It goes by the names, and follows no link.
func Within(dir, path string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}

// Resolve follows the links in as much of a path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Resolve(dir), filepath.Base(path))
	}
	return path
}

// RemoveAll also takes the closed folders that commands leave; Go's module cache is made of them.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	if root, err := os.OpenRoot(dir); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700) // RemoveAll reports what stays
			}
			return nil
		})
	}
	return os.RemoveAll(dir)
}

// maxSmallBytes is the most that is read of one of git's or Plato's own files.
const maxSmallBytes = 4 << 20

// ReadSmall gives the start of a regular file, or nothing. A command may have
// left the file there, so it neither follows a link nor waits on a FIFO.
func ReadSmall(path string) string {
	file, err := OpenPlainly(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, maxSmallBytes))
	return string(content)
}
