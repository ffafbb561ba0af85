package sandbox

import (
	"errors"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/host/disk"
)

// access is what a command may do at and below a path, from most to least.
type access int

const (
	writable access = iota
	readable
	// replaced shows another file's content, which is no secret. Backends without mounts show the real one.
	replaced
	// secret shows a placeholder. Backends without mounts refuse to read it.
	secret
	hidden
)

type rule struct {
	access access
	// source is the file that stands in for a replaced or secret one. For a hidden folder in a layer it is the workspace's.
	source string
}

// layout is one command's view of the machine. Everything is readable unless a
// rule says otherwise, and the rule nearest to a path decides.
type layout struct {
	root              string
	scratch           *scratch
	readOnly, network bool
	// cover is nil unless the root is shown in the workspace's place.
	cover *cover
	// proxyPort, unless it is 0, is the way to the allowed hosts.
	proxyPort uint16
	// rules are keyed by absolute paths that exist and are free of links.
	rules   map[string]rule
	watched []tripwire
	// spares stand in for read-only folders, by their paths.
	spares map[string]spare
	// variables are added to the command's environment.
	variables []string
	// copies are settings without their credentials, by the variable that sends a tool there where nothing can be mounted.
	copies map[string]string
	// masked are the workspace's secret files, relative to its root.
	masked []string
	// links is asked once about each path, since most have the same folders above them.
	links links
	// A survey changes nothing on disk. It only lists, in surveyed, what would be protected.
	survey   bool
	surveyed []string
}

// set adds a rule, unless the path has a stricter one.
func (l *layout) set(path string, r rule) {
	if old, found := l.rules[path]; !found || old.access <= r.access {
		l.rules[path] = r
	}
}

func (l *layout) access(path string) access {
	if r, found := l.rules[path]; found {
		return r.access
	}
	for dir := range ancestors(path) {
		if r, found := l.rules[dir]; found {
			return r.access
		}
	}
	return readable
}

// pinned gives the folders that must keep their names, each after those above
// it: renaming one would carry a path away from its rule.
func (l *layout) pinned() []string {
	pins := map[string]bool{}
	pinAbove := func(path string) {
		for dir := range ancestors(path) {
			if l.access(filepath.Dir(dir)) == writable {
				pins[dir] = true
			}
		}
	}
	for path := range l.rules {
		pinAbove(path)
	}
	for _, w := range l.watched {
		pinAbove(w.path)
	}
	return slices.Sorted(maps.Keys(pins))
}

// open shows a folder of the project, which is writable unless the command only reads.
func (l *layout) open(dir string) {
	if l.readOnly {
		l.set(dir, rule{access: readable})
	} else {
		l.set(dir, rule{access: writable})
	}
}

// narrow leaves just one folder of the workspace open.
func (l *layout) narrow(folder string) error {
	dir := filepath.Join(l.root, folder)
	if dir == l.root {
		return nil
	}
	if resolve(dir) != dir || !isFolder(dir) {
		return errors.New("the working folder " + folder + " is gone, or has become a link")
	}
	l.set(l.root, rule{access: readable})
	l.open(dir)
	return nil
}

// protect makes what is at path read-only, and keeps the links that lead there.
func (l *layout) protect(path string) {
	if l.survey {
		l.surveyed = append(l.surveyed, path)
		return
	}
	l.watchLinks(path)
	if path, found := l.reach(path); found && l.access(path) == writable {
		l.set(path, rule{access: readable})
	}
}

// hide takes what is at path out of sight. The workspace itself stays.
func (l *layout) hide(path string) {
	if path, found := l.reach(path); found {
		l.hideReached(path)
	}
}

func (l *layout) hideReached(path string) {
	if path != l.root && path != "/" && l.access(path) != hidden {
		l.set(path, rule{access: hidden})
	}
}

// reach resolves a path that exists. Behind a closed folder it gives that
// folder, which a command could have closed, for the next one to open.
func (l *layout) reach(path string) (_ string, found bool) {
	_, err := os.Stat(path)
	switch {
	case !filepath.IsAbs(path):
	case err == nil:
		return l.resolve(path), true
	case errors.Is(err, fs.ErrPermission):
		return l.reach(filepath.Dir(path))
	}
	return "", false
}

// resolve gives where an absolute path leads.
func (l *layout) resolve(path string) string {
	_, end := l.links.trail(path)
	return end
}

// movable reports whether a command could have decided, with a link, where path leads.
func (l *layout) movable(path string) bool {
	for dir := range ancestors(path) {
		if dir = l.resolve(dir); within(l.root, dir) || !l.survey && within(l.scratch.dir, dir) || l.access(dir) == writable {
			return true
		}
	}
	return false
}

// ancestors gives the folders above a clean absolute path, nearest first.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(path); dir != path && yield(dir); dir = filepath.Dir(path) {
			path = dir
		}
	}
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == filepath.Separator || dir == "/")
}

func resolve(path string) string { return disk.Resolve(path) }

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
