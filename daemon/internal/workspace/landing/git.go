package landing

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/workspace/undo"
	"plato/daemon/internal/workspace/worktree"
)

// git runs commands in one repository, for one request.
type git struct {
	draft *Draft
	call  func(worktree.Call) (string, error)
}

// store is the draft's private repository, which has its base and the snapshots.
func (d *Draft) store(ctx context.Context) git {
	return git{d, func(call worktree.Call) (string, error) { return d.folder.Run(ctx, call) }}
}

// repository is the user's.
func (d *Draft) repository(ctx context.Context) git {
	return git{d, func(call worktree.Call) (string, error) { return d.Repository.Run(ctx, call) }}
}

// with adds variables to the environment.
func (g git) with(env ...string) git {
	return git{g.draft, func(call worktree.Call) (string, error) {
		call.Env = slices.Concat(env, call.Env)
		return g.call(call)
	}}
}

// run returns the output without its last line end.
func (g git) run(args ...string) (string, error) { return g.feed(nil, args...) }

func (g git) feed(input io.Reader, args ...string) (string, error) {
	output, err := g.call(worktree.Call{Args: args, Stdin: input})
	return strings.TrimSuffix(output, "\n"), err
}

// spool returns the output as a file, which lasts until the draft is released.
func (g git) spool(input io.Reader, args ...string) (*os.File, error) {
	dir, err := g.draft.temp()
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return nil, err
	}
	g.draft.closers = append(g.draft.closers, func() { file.Close() })
	if _, err = g.call(worktree.Call{Args: args, Stdin: input, Stdout: file}); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	return file, err
}

// commit resolves a name. It is "" if there is no such commit.
func (g git) commit(name string) (string, error) {
	id, err := g.run("rev-parse", "--verify", "--quiet", name+"^{commit}")
	if worktree.ExitCode(err) == 1 {
		return "", nil
	}
	return id, err
}

// The modes in a tree.
const (
	modeNone       = "000000"
	modePlain      = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// blob is a file in a tree, or none.
type blob struct{ mode, id string }

func (b blob) exists() bool { return b.mode != "" && b.mode != modeNone }

// entry is a path at which two trees differ.
type entry struct {
	path          string
	before, after blob
}

// compare gives a rename as a deletion and an addition, and notes the new path by the old one.
func (g git) compare(from, to string) (entries []entry, renamed map[string]string, err error) {
	said, err := g.run("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", "--no-rename-empty", from, to)
	renamed = map[string]string{}
	for parts := strings.Split(said, "\x00"); err == nil && len(parts) > 2; parts = parts[2:] {
		var e entry
		var status string
		_, err = fmt.Sscan(parts[0][1:], &e.before.mode, &e.after.mode, &e.before.id, &e.after.id, &status)
		if e.path = parts[1]; strings.HasPrefix(status, "R") {
			entries, renamed[e.path] = append(entries, entry{path: e.path, before: e.before}), parts[2]
			e, parts = entry{path: parts[2], after: e.after}, parts[1:]
		}
		entries = append(entries, e)
	}
	return entries, renamed, err
}

// list gives the files of a tree by their paths.
func (g git) list(tree string) (map[string]blob, error) {
	said, err := g.run("ls-tree", "-r", "-z", tree)
	files := map[string]blob{}
	for line := range strings.SplitSeq(said, "\x00") {
		if about, path, found := strings.Cut(line, "\t"); found {
			words := strings.Fields(about)
			files[path] = blob{words[0], words[2]}
		}
	}
	return files, err
}

// read gives a file for each blob, and none for a submodule. No content is held in memory.
func (g git) read(blobs []blob) ([]undo.File, error) {
	files := make([]undo.File, len(blobs))
	var ids strings.Builder
	hasContent := func(b blob) bool { return b.exists() && b.mode != modeSubmodule }
	for _, b := range blobs {
		if hasContent(b) {
			ids.WriteString(b.id + "\n")
		}
	}
	if ids.Len() == 0 {
		return files, nil
	}
	all, err := g.spool(strings.NewReader(ids.String()), "cat-file", "--batch=%(objectsize)")
	var at int64
	for i, b := range blobs {
		if err != nil || !hasContent(b) {
			continue
		}
		var size int64
		header, _ := bufio.NewReaderSize(io.NewSectionReader(all, at, 100), 100).ReadString('\n') // the scan tells
		if _, err := fmt.Sscanf(header, "%d\n", &size); err != nil {
			return nil, fmt.Errorf("git has lost the object %s", b.id)
		}
		at += int64(len(header))
		mode := map[string]uint32{modePlain: 0o644, modeExecutable: 0o755, modeLink: 0o777}[b.mode]
		files[i], err = undo.FileIn(io.NewSectionReader(all, at, size), mode, b.mode == modeLink)
		at += size + 1
	}
	return files, err
}

// index gives a git with an index of its own, which holds a tree.
func (g git) index(tree string) (git, error) {
	dir, err := g.draft.temp()
	if err == nil {
		g = g.with("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
		_, err = g.run("read-tree", tree)
	}
	return g, err
}

// amend makes the tree that has the entries' later sides, and is otherwise another.
func (g git) amend(tree string, entries []entry) (string, error) {
	var gone, put strings.Builder
	for _, e := range entries {
		if e.after.exists() {
			fmt.Fprintf(&put, "%s %s\t%s\x00", e.after.mode, e.after.id, e.path)
		} else {
			fmt.Fprintf(&gone, "0 %s\t%s\x00", strings.Repeat("0", len(tree)), e.path)
		}
	}
	g, err := g.index(tree)
	if err == nil {
		_, err = g.feed(strings.NewReader(gone.String()+put.String()), "update-index", "-z", "--index-info")
	}
	if err != nil {
		return "", err
	}
	return g.run("write-tree")
}

// ignored names the files of a tree that the ignore rules of any of some folders match.
func (d *Draft) ignored(ctx context.Context, tree string, folders []string) (map[string]bool, error) {
	g, err := d.store(ctx).index(tree)
	ignored := map[string]bool{}
	for _, folder := range folders {
		var said string
		if err == nil {
			said, err = g.with("GIT_WORK_TREE="+folder).run("-C", folder, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
		}
		for path := range strings.SplitSeq(said, "\x00") {
			ignored[path] = true
		}
	}
	return ignored, err
}
