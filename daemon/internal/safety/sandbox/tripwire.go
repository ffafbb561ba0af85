package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// tripwire is a path that no mount can hold: a link, or one that must not come to exist.
type tripwire struct{ path, link string }

// watchLinks watches the links on the way to a path that a command could replace.
func (l *layout) watchLinks(path string) {
	passed, _ := l.links.trail(path)
	for _, link := range passed {
		if w := (tripwire{link, l.links[link]}); l.access(filepath.Dir(link)) == writable && !slices.Contains(l.watched, w) {
			l.watched = append(l.watched, w)
		}
	}
}

// restore puts the path back as it was. What it finds there is kept under another name.
func (w tripwire) restore(output io.Writer) error {
	if dir := filepath.Dir(w.path); resolve(dir) != dir {
		return fmt.Errorf("%s has become a link; check it before you run git", dir)
	}
	if link, err := os.Readlink(w.path); err == nil && link == w.link {
		return nil
	}
	if _, err := os.Lstat(w.path); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("check that %s is unchanged before you run git: %w", w.path, err)
	} else if err == nil {
		aside := w.path + ".untrusted-" + rand.Text()[:6]
		if err := os.Rename(w.path, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s could change what git runs or Plato allows; remove it before you use either: %w", w.path, err)
		}
		fmt.Fprintf(output, "\n[sandbox: %s could change what git runs or Plato allows, and was moved to %s]\n", w.path, filepath.Base(aside))
	}
	if w.link == "" || !isFolder(filepath.Dir(w.path)) {
		return nil
	}
	return os.Symlink(w.link, w.path)
}
