package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"plato/daemon/internal/workspace/worktree"
)

// Apart describes a root that is not the workspace, but a draft's or a task's folder.
type Apart struct {
	// Origin is the workspace's sandbox. Its secret files are hidden too.
	Origin *Sandbox
	worktree.Folder
}

// cover is a root's standing in for the workspace, at the workspace's own path.
type cover struct {
	workspace string
	// layers is nil if the root has none.
	layers *mounted
	// git is a folder of the workspace that a linked worktree shares, and gitAt where it is shown instead. Both may be "".
	git, gitAt string
}

// CanCover reports whether a worktree's commands can find it at the workspace's path. It tries the backends out.
func (s *Sandbox) CanCover() bool {
	s.Status()
	_, mounts := s.backend.(mounter)
	return mounts
}

func (s *Sandbox) coverFor(layers *mounted) *cover {
	if apart := s.options.Apart; apart != nil && apart.SeenAt != "" && s.CanCover() {
		return &cover{workspace: apart.Origin.options.Root, layers: layers}
	}
	return nil
}

// keepApart opens what a draft borrows, and closes the workspace to it whatever [sandbox] writable says.
func (l *layout) keepApart(apart *Apart) {
	if !apart.Draft {
		return
	}
	if isFolder(apart.Borrowed()) {
		l.set(apart.Borrowed(), rule{access: readable})
	}
	workspace := apart.Origin.options.Root
	l.lendLFS(workspace, apart.BorrowedLFS())
	for path, r := range l.rules {
		if within(workspace, path) && r.access == writable {
			l.set(path, rule{access: readable})
		}
	}
	if l.access(workspace) == writable {
		l.set(workspace, rule{access: readable})
	}
}

// lendLFS shows the workspace's LFS objects at another path, without which git would remove a large file that it is to restore.
func (l *layout) lendLFS(workspace, at string) {
	if l.cover == nil {
		return
	}
	origin := &layout{root: workspace, scratch: l.scratch, survey: true, rules: map[string]rule{}, links: links{}}
	for _, r := range origin.findRepositories([]string{workspace}) {
		if objects := filepath.Join(r.common, "lfs", "objects"); isFolder(objects) && resolve(objects) == objects && os.MkdirAll(at, 0o700) == nil {
			l.set(at, rule{replaced, objects})
		}
	}
}

// coverWorkspace takes the workspace out of sight. A linked worktree's git folder moves out from under it.
func (l *layout) coverWorkspace(apart *Apart, repositories []repository) error {
	c := l.cover
	if i := slices.IndexFunc(repositories, func(r repository) bool { return r.checkout == l.root && within(c.workspace, r.common) }); i >= 0 && !apart.Draft {
		c.git, c.gitAt = repositories[i].common, apart.Spare()
		link := "gitdir: " + c.gitAt + repositories[i].own[len(c.git):] + "\n"
		source, err := l.scratch.file(link, int64(len(link)), 0o600)
		if err != nil {
			return err
		}
		l.set(filepath.Join(l.root, ".git"), rule{replaced, source})
	}
	maps.DeleteFunc(l.rules, func(path string, _ rule) bool { return within(c.workspace, path) && !c.inGit(path) })
	l.rules[c.workspace] = rule{access: hidden}
	return nil
}

func (c *cover) inGit(path string) bool { return c.git != "" && within(c.git, path) }

// seen gives the path by which commands know one of the root's.
func (l *layout) seen(path string) string {
	if l.cover != nil && within(l.root, path) {
		return l.cover.workspace + path[len(l.root):]
	}
	return path
}

// places gives where a command finds a path that has a rule. The root stays at its own path too, by which git and people know it.
func (l *layout) places(path string) []string {
	switch c := l.cover; {
	case c == nil:
		return []string{path}
	case c.inGit(path):
		return []string{c.gitAt + path[len(c.git):]}
	case path == c.workspace:
		return nil
	}
	return slices.Compact([]string{path, l.seen(path)})
}

// behind gives what a command finds at a path that is free of links, and where that is in the layout.
// For a path of a workspace that is covered this is the root's, which may lie in a layer.
func (l *layout) behind(path string) (_ string, info fs.FileInfo, err error) {
	c := l.cover
	if c == nil || !within(c.workspace, path) || c.inGit(path) {
		info, err = os.Stat(path)
		return path, info, err
	}
	rest, top := path[len(c.workspace):], l.root
	if c.layers != nil {
		top = c.layers.path()
	}
	for dir := range ancestors(rest) {
		if dir != "/" && !isPlainFolder(top+dir) {
			return "", nil, fs.ErrNotExist // a mount would follow a command's link
		}
	}
	info, err = os.Lstat(top + rest)
	return l.root + rest, info, err
}

func isPlainFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
