package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/host/disk"
)

// maxIncludes is how deep git follows included config files.
const maxIncludes = 10

// repository is a checkout, its own git folder, and the one that it shares with other worktrees.
type repository struct{ checkout, own, common string }

// findRepositories gives the repositories in and around the workspace, and opens
// the git folder of a workspace that is a linked worktree or a submodule.
func (l *layout) findRepositories(checkouts []string) (found []repository) {
	if !slices.Contains(checkouts, l.root) {
		for dir := range ancestors(l.root) {
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
				checkouts = append(checkouts, dir)
				break
			}
		}
	}
	for _, checkout := range checkouts {
		l.watchLinks(filepath.Join(checkout, ".git"))
		r := repository{checkout: checkout, own: resolve(filepath.Join(checkout, ".git"))}
		if !isFolder(r.own) {
			l.protect(r.own)
			if own, linked := disk.GitLink(checkout, disk.ReadSmall(r.own)); linked {
				r.own = resolve(own) // a part of it may be missing, or closed
			}
		}
		r.common = r.own
		if filepath.Base(filepath.Dir(r.own)) == "worktrees" {
			r.common = filepath.Dir(filepath.Dir(r.own))
		}
		if !isGitFolder(r.common) {
			continue
		}
		if within(l.root, checkout) && !within(l.root, r.common) && l.access(r.common) != writable {
			// A command may have written the .git file, so the other end must agree, from where no command writes.
			if l.movable(filepath.Join(r.own, "gitdir")) || !r.namesItsCheckout() {
				continue
			}
			if checkout == l.root {
				l.open(r.common)
			}
		}
		found = append(found, r)
	}
	return found
}

// isGitFolder stays true whatever a command does, since the config file is protected from then on.
func isGitFolder(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "config"))
	return err == nil || errors.Is(err, fs.ErrPermission) || isFolder(filepath.Join(dir, "objects"))
}

func (r repository) namesItsCheckout() bool {
	if r.own != r.common {
		return filepath.Dir(disk.Follow(r.own, disk.ReadSmall(filepath.Join(r.own, "gitdir")))) == r.checkout
	}
	return slices.ContainsFunc(settings(filepath.Join(r.own, "config"), "worktree"), func(dir string) bool {
		return disk.Follow(r.own, dir) == r.checkout
	})
}

// settings gives the values of a key in a git config file, whatever their section.
func settings(file, key string) (values []string) {
	for line := range strings.Lines(disk.ReadSmall(file)) {
		name, value, _ := strings.Cut(line, "=")
		if name = name[strings.LastIndexByte(name, ']')+1:]; !strings.EqualFold(strings.TrimSpace(name), key) {
			continue
		}
		if quoted, found := strings.CutPrefix(strings.TrimSpace(value), `"`); found {
			value, _, _ = strings.Cut(quoted, `"`)
		} else if comment := strings.IndexAny(value, "#;"); comment >= 0 {
			value = value[:comment]
		}
		values = append(values, strings.TrimSpace(value))
	}
	return values
}

// protectRepository keeps a command from having git run a program later.
func (l *layout) protectRepository(r repository, env environment) error {
	for _, config := range append(env.paths([]string{"$HOME/.gitconfig", "$HOME/.config/git/config", "$XDG_CONFIG_HOME/git/config"}),
		filepath.Join(r.common, "config"), filepath.Join(r.own, "config.worktree")) {
		l.protectNamed(config, r.checkout, env.get("HOME"), maxIncludes)
	}
	return l.protectGitFolder(r.common)
}

// divertLFS lets git compare large files in a repository that the command cannot write: the filter stores each one that it reads.
func (l *layout) divertLFS(repositories []repository) (err error) {
	for _, r := range repositories {
		if config := filepath.Join(r.common, "config"); l.access(r.common) == readable && l.access(config) < secret && isFolder(filepath.Join(r.common, "lfs")) {
			err = errors.Join(err, l.extend(config, "\n[lfs]\n\tstorage = /tmp/.git-lfs"))
		}
	}
	return err
}

// protectNamed protects the hooks and further config files that a config file names.
func (l *layout) protectNamed(config, checkout, home string, depth int) {
	target, found := l.reach(config)
	if !found {
		return
	}
	locate := func(base, path string) string {
		if rest, found := strings.CutPrefix(path, "~/"); found {
			base, path = home, rest
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(base, path)
		}
		l.watchLinks(path)
		return resolve(path)
	}
	for _, dir := range settings(target, "hooksPath") {
		if dir = locate(checkout, dir); dir != checkout {
			_ = l.protectHooks(dir) // it need not be a folder: /dev/null turns hooks off
		}
		if filepath.Base(dir) == "_" && filepath.Dir(dir) != checkout {
			l.protect(filepath.Dir(dir)) // husky's hooks run the scripts one folder up
		}
	}
	for _, file := range settings(target, "path") {
		if file = locate(filepath.Dir(config), file); depth > 0 && !isFolder(file) {
			if _, err := os.Lstat(file); err != nil && isFolder(filepath.Dir(file)) && l.access(file) == writable {
				l.watched = append(l.watched, tripwire{path: file})
			}
			l.protect(file)
			l.protectNamed(file, checkout, home, depth-1)
		}
	}
}

func (l *layout) protectGitFolder(dir string) error {
	if !searchable(dir) {
		l.protect(dir)
	}
	if l.access(dir) != writable {
		return nil
	}
	// This file would send git elsewhere for its config. Git never makes it here, and fails on an empty one.
	redirect := tripwire{path: filepath.Join(dir, "commondir")}
	l.watched = append(l.watched, redirect)
	err := errors.Join(l.protectHooks(filepath.Join(dir, "hooks")), l.reserve(filepath.Join(dir, "config"), 0))
	if l.survey {
		l.protect(dir) // a file tool has no business anywhere in it
	} else {
		err = errors.Join(err, redirect.restore(io.Discard))
	}
	worktrees := l.subfolders(filepath.Join(dir, "worktrees"))
	for _, worktree := range worktrees {
		l.protect(filepath.Join(worktree, "commondir"))
		l.protect(filepath.Join(worktree, "gitdir"))
	}
	if len(settings(filepath.Join(dir, "config"), "worktreeConfig")) > 0 {
		for _, own := range append(worktrees, dir) {
			err = errors.Join(err, l.reserve(filepath.Join(own, "config.worktree"), 0))
		}
	}
	// A submodule's name may have slashes in it.
	for modules := l.subfolders(filepath.Join(dir, "modules")); len(modules) > 0; modules = modules[1:] {
		if isGitFolder(modules[0]) {
			err = errors.Join(err, l.protectGitFolder(modules[0]))
		} else {
			modules = append(modules, l.subfolders(modules[0])...)
		}
	}
	return err
}

// protectHooks protects a folder of hooks, and the scripts that they are links to.
func (l *layout) protectHooks(dir string) error {
	err := l.reserve(dir, fs.ModeDir)
	hooks, _ := os.ReadDir(dir) // what we cannot list holds no link that we could follow
	for _, hook := range hooks {
		if hook.Type() == fs.ModeSymlink {
			l.protect(filepath.Join(dir, hook.Name()))
		}
	}
	return err
}

// subfolders protects all of a folder that it cannot list.
func (l *layout) subfolders(dir string) (paths []string) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrPermission) {
		l.protect(dir)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// reserve protects a file or folder, and first makes an empty one if a command could.
func (l *layout) reserve(path string, kind fs.FileMode) (err error) {
	if end := l.resolve(path); !l.survey && l.access(end) == writable {
		err = create(end, kind)
	}
	l.protect(path)
	return err
}

// create makes an empty file or folder, unless something is there.
func create(path string, kind fs.FileMode) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if kind.IsDir() {
		return os.MkdirAll(path, 0o777)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}
