package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/proc"
)

// origin is the workspace's repository, as it stands when a folder is made from it.
type origin struct {
	Repository
	gitFolders
	objectFormat string
	// head is "" without a commit, and branch without a branch.
	head, branch string
	config       map[string]string
}

// gitFolders are a checkout's own git folder, and the one that it shares with other worktrees.
type gitFolders struct{ own, common string }

func (r Repository) inspect(ctx context.Context) (*origin, error) {
	var asking errgroup.Group
	var branch, config string
	asking.Go(func() (err error) { branch, err = r.git(ctx, "branch", "--show-current"); return err })
	asking.Go(func() (err error) { config, err = r.git(ctx, "config", "--null", "--list"); return err })
	said, err := r.git(ctx, "rev-parse", "--show-prefix", "--absolute-git-dir", "--git-common-dir", "--show-object-format", "--verify", "--quiet", "HEAD")
	lines, others := strings.Split(said, "\n"), asking.Wait()
	switch {
	case err != nil && ExitCode(err) != 1 || len(lines) < 5: // 1 is for a HEAD with no commit
		return nil, fmt.Errorf("needs a git repository, which `git init` makes: %w", err)
	case lines[0] != "":
		top := strings.TrimSuffix(filepath.ToSlash(r.Root)+"/", "/"+lines[0])
		return nil, fmt.Errorf("needs the workspace to be the top of its git repository; start Plato in %s", top)
	}
	o := &origin{Repository: r, gitFolders: gitFolders{disk.Follow(r.Root, lines[1]), disk.Follow(r.Root, lines[2])}, objectFormat: lines[3], head: lines[4]}
	o.branch, o.config = strings.TrimSpace(branch), map[string]string{}
	for _, entry := range fields(config) {
		key, value, _ := strings.Cut(entry, "\n")
		o.config[key] = value
	}
	return o, others
}

// nested finds the git folders of a submodule or another repository in the workspace.
// A command may have written the way there, so one that leads out is not followed.
func (o *origin) nested(checkout string) (g gitFolders, found bool) {
	dir := filepath.Join(o.Root, checkout)
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return g, false
	}
	g.own, _ = disk.GitLink(dir, disk.ReadSmall(disk.Follow(dir, ".git")))
	g.common = disk.GitCommon(g.own)
	inside := func(path string) bool { return disk.Within(o.Root, path) || disk.Within(o.common, path) }
	return g, inside(g.own) && inside(g.common)
}

// excludes is the text of the ignore rules that are not in the checkout, the weaker first.
func (o *origin) excludes() string {
	file, named := o.config["core.excludesfile"]
	switch rest, inHome := strings.CutPrefix(file, "~/"); {
	case inHome:
		file = filepath.Join(proc.Getenv(o.Env, "HOME"), rest)
	case !named && proc.Getenv(o.Env, "XDG_CONFIG_HOME") != "":
		file = filepath.Join(proc.Getenv(o.Env, "XDG_CONFIG_HOME"), "git", "ignore")
	case !named:
		file = filepath.Join(proc.Getenv(o.Env, "HOME"), ".config", "git", "ignore")
	}
	own := strings.TrimPrefix(disk.ReadSmall(filepath.Join(o.common, "info", "exclude")), "\ufeff")
	return disk.ReadSmall(disk.Follow(o.Root, file)) + "\n" + own
}

// ignoredIn lists the files and folders of a checkout that an ignore rule names, by their paths in the workspace.
func (o *origin) ignoredIn(ctx context.Context, checkout string, g gitFolders) (paths []string, err error) {
	said, err := o.runIn(ctx, filepath.Join(o.Root, checkout), Call{Args: []string{
		"--git-dir=" + g.own, "--work-tree=.", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory",
	}})
	listed := fields(said)
	for i, name := range listed {
		// Git also lists a folder that merely holds nothing else, just before what it holds. A source may yet be put there.
		if i+1 == len(listed) || !strings.HasSuffix(name, "/") || !strings.HasPrefix(listed[i+1], name) {
			paths = append(paths, filepath.ToSlash(filepath.Join(checkout, name)))
		}
	}
	return paths, err
}
