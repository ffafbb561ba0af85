package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/host/disk"
)

var (
	// notCopied are the parts of a git folder that are borrowed, that belong to other checkouts, or that name a process.
	notCopied = []string{"objects", "lfs", "annex", "modules", "worktrees", "commondir", "gitdir", "locked", "gc.pid", "fsmonitor--daemon"}
	// sharedParts are what a linked worktree takes from the folder that it shares.
	sharedParts = []string{"config", "refs", "packed-refs", "logs/refs", "info", "hooks", "shallow", "rr-cache"}
)

// copyRepository gives a checkout in a draft a git folder of its own, with everything but the objects.
func (o *origin) copyRepository(ctx context.Context, g gitFolders, to, borrowed string) error {
	takes := func(file string, _ fs.DirEntry) bool {
		return !slices.Contains(notCopied, file) && path.Ext(file) != ".lock"
	}
	if _, err := (&copier{takes: takes}).all(ctx, g.own, to); err != nil {
		return err
	}
	if g.common != g.own {
		if _, err := os.Lstat(filepath.Join(g.common, "reftable")); err == nil {
			return errors.New("a linked worktree's refs cannot be copied from a reftable; start the draft in the main checkout")
		}
		_, err := between(g.common, to, func(from, to *os.Root) ([]string, error) {
			return copyPaths(ctx, from, to, sharedParts, func(file string, entry fs.DirEntry) bool {
				_, err := to.Lstat(file)
				return takes(file, entry) && (entry.IsDir() || err != nil)
			})
		})
		if err != nil {
			return err
		}
	}
	for _, name := range []string{"config", "config.worktree"} {
		if config := filepath.Join(to, name); strings.Contains(disk.ReadSmall(config), "worktree") { // it may name the user's checkout
			_, err := o.git(ctx, "config", "--file", config, "--unset-all", "core.worktree")
			if err != nil && ExitCode(err) != 5 { // 5 says that it did not
				return err
			}
		}
	}
	return errors.Join(
		os.MkdirAll(filepath.Join(to, "objects", "pack"), 0o777),
		writeFile(filepath.Join(to, "objects", "info", "alternates"), filepath.ToSlash(borrowed)+"\n"),
	)
}

var configEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// settle makes git behave in a draft as in the workspace. The user's name may come from a file that is included only there.
func (o *origin) settle(ctx context.Context, draft string, indexIsFresh bool) error {
	config := filepath.Join(draft, ".git", "config")
	var text strings.Builder
	text.WriteString(disk.ReadSmall(config) + "\n[core]\n\tbare = false\n[user]\n")
	for _, key := range []string{"name", "email"} {
		if value, set := o.config["user."+key]; set {
			fmt.Fprintf(&text, "\t%s = \"%s\"\n", key, configEscaper.Replace(value))
		}
	}
	if err := errors.Join(os.RemoveAll(config), writeFile(config, text.String())); err != nil || indexIsFresh { // never through a link
		return err
	}
	// Where the index still describes other inodes, each git status would read the files. Nobody has approved a filter.
	var args []string
	for key := range o.config {
		if strings.HasPrefix(key, "filter.") && strings.Contains(key, "=") {
			return nil // no option can spell it
		} else if strings.HasPrefix(key, "filter.") {
			args = append(args, "-c", key+"=")
		}
	}
	_, _ = o.runIn(ctx, draft, Call{Args: append(args, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")}) // it only saves time
	return nil
}

// borrow links a repository's objects into a folder, where they outlast its next git gc. Across file systems it copies them.
func borrow(ctx context.Context, g gitFolders, into string) error {
	objects := filepath.Join(g.common, "objects")
	entries, err := os.ReadDir(objects)
	if err != nil {
		return err
	}
	// The packs come last, since a gc moves loose objects there.
	for _, entry := range entries {
		if entry.IsDir() && len(entry.Name()) == 2 && ctx.Err() == nil {
			if _, err := linkFiles(filepath.Join(objects, entry.Name()), filepath.Join(into, entry.Name())); err != nil {
				return err
			}
		}
	}
	for whole := false; !whole && ctx.Err() == nil; {
		if whole, err = linkFiles(filepath.Join(objects, "pack"), filepath.Join(into, "pack")); err != nil {
			return err
		}
	}
	list := filepath.Join(into, "info", "alternates")
	var further strings.Builder
	further.WriteString(disk.ReadSmall(list))
	for line := range strings.Lines(disk.ReadSmall(filepath.Join(objects, "info", "alternates"))) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			further.WriteString(filepath.ToSlash(disk.Follow(objects, line)) + "\n")
		}
	}
	return errors.Join(ctx.Err(), writeFile(list, further.String()))
}

// linkFiles reports whether none of the files went meanwhile.
func linkFiles(from, to string) (whole bool, err error) {
	if info, err := os.Lstat(from); err != nil || !info.IsDir() {
		return true, nil
	}
	whole = true
	_, err = between(from, to, func(source, target *os.Root) ([]string, error) {
		entries, err := os.ReadDir(from)
		for _, entry := range entries {
			name := entry.Name()
			if !entry.Type().IsRegular() || strings.Contains(name, "tmp") || strings.HasPrefix(name, "multi-pack-index") {
				continue
			}
			err := os.Link(filepath.Join(from, name), filepath.Join(to, name))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				err = new(copier).file(source, target, name, name)
			}
			if errors.Is(err, fs.ErrNotExist) {
				whole = false
			} else if err != nil && !errors.Is(err, fs.ErrExist) {
				return nil, err
			}
		}
		return nil, err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return whole, err
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}
