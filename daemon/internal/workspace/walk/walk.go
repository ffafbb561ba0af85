// Package walk visits the files of a tree that git would not ignore, in
// parallel and without ever following a link.
//
// In a repository it can ask git, which knows the index and the user's own excludes.
// Otherwise it reads each folder's .gitignore and .git/info/exclude, and nothing outside the root.
package walk

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
)

// batchSize is how many of a folder's files one goroutine takes at a time.
const batchSize = 128

// File is anything but a folder. It is valid only during its visit.
type File struct {
	// Path is relative to the root and slash-separated.
	Path string
	// Type is the type bits of the file's mode.
	Type fs.FileMode

	parent Folder
	name   string
}

// Open opens the file for reading. It refuses a link and never waits on a FIFO.
func (f File) Open() (io.ReadCloser, error) { return f.parent.OpenFile(f.name) }

// Options adjust a walk.
type Options struct {
	// GitEnv is the environment in which git is asked what it ignores. With nil it is not asked.
	GitEnv []string
	// GitDir is where git finds the root, if not by the name that it was opened with.
	GitDir string
	// Enters, unless it is nil, picks the folders below the first by their paths.
	Enters func(path string) bool
}

// Files calls visit, from several goroutines and roughly in order, for every
// file under dir, a clean slash-separated path in root. The rules of the folders
// above dir apply, unless they ignore dir itself: then nothing in it is ignored. Anything
// named .git is left out, as are folders below dir that cannot be read.
//
// A panic in visit is raised again on the caller's goroutine.
func Files(ctx context.Context, root *os.Root, dir string, options Options, visit func(File)) error {
	top, err := Open(root, dir)
	if err != nil {
		return err
	}
	options.GitDir = cmp.Or(options.GitDir, root.Name())
	w := &walker{Options: options, ctx: ctx, root: root, visit: visit}
	prefix, f := "", filter{}
	if dir != "." {
		for name := range strings.SplitSeq(dir, "/") {
			if above, err := Open(root, prefix+"."); err == nil {
				f.rules = f.rules.In(above, prefix, func(string) bool { return true }, nil)
				above.Close()
			}
			f.off = f.off || f.rules.Ignores(prefix+name, name, true)
			prefix += name + "/"
		}
	}
	if !f.off && w.inRepository(prefix) {
		f.byGit = w.askGit(prefix)
	}
	w.Run(func() { w.enter(top, prefix, f, false) })
	return ctx.Err()
}

type walker struct {
	Crew
	Options
	ctx   context.Context
	root  *os.Root
	visit func(File)
}

// filter is what is ignored in a folder: nothing if it is off, else what git has named, else what the rules match.
type filter struct {
	off   bool
	byGit map[string]bool
	rules *Rules
}

func (f filter) ignores(path, name string, isDir bool) bool {
	if f.byGit != nil {
		return f.byGit[path]
	}
	return !f.off && f.rules.Ignores(path, name, isDir)
}

// enter walks and closes a folder. Its prefix is empty or ends in a slash.
func (w *walker) enter(dir Folder, prefix string, f filter, nested bool) {
	defer dir.Close()
	entries, _ := dir.Entries() // a part is still of use
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if nested && !f.off && has(".git") {
		f.byGit = w.askGit(prefix) // the outer repository says nothing of a submodule's files
	}
	if !f.off && f.byGit == nil {
		f.rules = f.rules.In(dir, prefix, has, nil)
	}

	var helpers sync.WaitGroup
	var files []File
	for _, entry := range entries {
		if w.ctx.Err() != nil {
			break
		}
		name := entry.Name()
		full := prefix + name
		switch {
		case name == ".git" || f.ignores(full, name, entry.IsDir()):
		case entry.IsDir() && w.Enters != nil && !w.Enters(full):
		case entry.IsDir():
			w.Share(&helpers, func() {
				if child, err := dir.Enter(name); err == nil {
					w.enter(child, full+"/", f, true)
				}
			})
		default:
			files = append(files, File{Path: full, Type: entry.Type(), parent: dir, name: name})
			if len(files) == batchSize {
				batch := files
				files = nil
				w.Share(&helpers, func() { w.visitAll(batch) })
			}
		}
	}
	w.visitAll(files)
	w.Wait(&helpers) // they need the folder open
}

func (w *walker) visitAll(files []File) {
	w.guard(func() {
		for _, file := range files {
			if w.ctx.Err() == nil {
				w.visit(file)
			}
		}
	})
}
