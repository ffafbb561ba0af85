package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/safety/guard"
)

// asOnDisk outranks every .gitattributes.
const asOnDisk = "* -text -eol -crlf -ident -filter -working-tree-encoding !merge !diff\n"

func (f Folder) gitDir() string { return filepath.Join(f.store(), "git") }

// Run runs git in the folder's store: a bare repository that no command can write, with the base, every snapshot and all
// the objects that the workspace had at the start. Git reads no config but ours there, so it starts no other program.
func (f Folder) Run(ctx context.Context, call Call) (string, error) {
	return f.runIn(ctx, f.gitDir(), call)
}

func (f Folder) runIn(ctx context.Context, dir string, call Call) (string, error) {
	r := f.repository
	r.Env = slices.DeleteFunc(slices.Clone(r.Env), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_") && !strings.HasPrefix(pair, "GIT_EXEC_PATH=")
	})
	call.Env = append([]string{
		"GIT_DIR=" + f.gitDir(), "HOME=" + f.gitDir(), "XDG_CONFIG_HOME=", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C",
	}, call.Env...)
	return r.runIn(ctx, dir, call)
}

func (f Folder) makeStore(o *origin) error {
	config := "[core]\n\tbare = true\n\tlooseCompression = 0\n\tignoreCase = " + fmt.Sprint(o.config["core.ignorecase"] == "true") +
		"\n[gc]\n\tauto = 0\n[user]\n\tname = Plato\n\temail = plato@localhost\n"
	if o.objectFormat != "sha1" {
		config += "[core]\n\trepositoryFormatVersion = 1\n[extensions]\n\tobjectFormat = " + o.objectFormat + "\n"
	}
	err := errors.Join(os.MkdirAll(filepath.Join(f.gitDir(), "refs"), 0o777), os.MkdirAll(f.Borrowed(), 0o777), os.MkdirAll(f.Spare(), 0o777))
	for name, text := range map[string]string{
		"HEAD": "ref: refs/heads/none\n", "config": config, "info/attributes": asOnDisk, "info/exclude": o.excludes(),
		"objects/info/alternates": filepath.ToSlash(f.Borrowed()) + "\n",
	} {
		err = errors.Join(err, writeFile(filepath.Join(f.gitDir(), name), text))
	}
	return err
}

// ownIndex starts as the base's, and then follows the folder's snapshots.
const ownIndex = "index"

func (f Folder) baseIndex() index { return index{f, f.Path, filepath.Join(f.gitDir(), ownIndex)} }

// commitBase records the files that the folder starts with, which are these and any that the store's index already has.
func (f Folder) commitBase(ctx context.Context, files []string, head string) (string, error) {
	x := f.baseIndex()
	if err := x.update(ctx, "--add", slices.DeleteFunc(files, guard.Secret)); err != nil {
		return "", err
	}
	tree, err := x.git(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "-m", "The workspace as it was", strings.TrimSpace(tree)}
	if head != "" {
		args = append(args, "-p", head)
	}
	base, err := f.Run(ctx, Call{Args: args})
	return strings.TrimSpace(base), err
}

// Snapshot records the folder's files as they are now, but for the ignored and the secret ones, as a tree in its store.
// The blobs are the bytes on disk, with no line end converted and no filter run. The files of a nested repository are in it like any others.
// It reads only those that have changed since the last time, and is safe for concurrent use.
func (f Folder) Snapshot(ctx context.Context) (tree string, err error) {
	return f.snapshot(ctx, f.Path, ownIndex)
}

// SnapshotWorkspace is [Folder.Snapshot] of the user's own files. The first one reads them all.
func (f Folder) SnapshotWorkspace(ctx context.Context) (tree string, err error) {
	return f.snapshot(ctx, f.repository.Root, "workspace-index")
}

func (f Folder) snapshot(ctx context.Context, dir, name string) (tree string, err error) {
	// Git replaces an index and never rewrites one, so a link is a private copy, and a kill leaves no lock in anyone's way.
	kept := filepath.Join(f.gitDir(), name)
	x := index{f, dir, kept + "-" + rand.Text()}
	defer os.Remove(x.file)
	if os.Link(kept, x.file) != nil {
		if _, err := x.git(ctx, "read-tree", f.Base); err != nil {
			return "", err
		}
	}
	again, err := x.dropChanged(ctx)
	if err != nil {
		return "", err
	}
	files, err := x.others(ctx, "")
	if err != nil {
		return "", err
	}
	files = slices.DeleteFunc(append(files, again...), guard.Secret)
	if err := x.update(ctx, "--add", files); err != nil {
		return "", err
	}
	if tree, err = x.git(ctx, "write-tree"); err != nil {
		return "", err
	}
	return strings.TrimSpace(tree), os.Rename(x.file, kept)
}

// index is a file of the store that describes a folder. It is never given to git add, which would run git in a
// nested repository, under a config that the model may have written.
type index struct {
	folder    Folder
	dir, file string
}

func (x index) run(ctx context.Context, call Call) (string, error) {
	call.Env = []string{"GIT_WORK_TREE=" + x.dir, "GIT_INDEX_FILE=" + x.file}
	return x.folder.runIn(ctx, x.dir, call)
}

func (x index) git(ctx context.Context, args ...string) (string, error) {
	return x.run(ctx, Call{Args: args})
}

func (x index) update(ctx context.Context, how string, files []string) error {
	if len(files) == 0 {
		return nil
	}
	slices.Sort(files) // git then only appends
	_, err := x.run(ctx, Call{
		Args: []string{"update-index", how, "--remove", "--replace", "-z", "--stdin"}, Stdin: strings.NewReader(strings.Join(files, "\x00") + "\x00"),
	})
	return err
}

// dropChanged takes out whatever may have changed. It returns those that are still files, since an ignore rule may match one that git tracks.
func (x index) dropChanged(ctx context.Context) (files []string, err error) {
	said, err := x.git(ctx, "diff-files", "-z", "--name-status", "--no-renames")
	if err != nil {
		return nil, err
	}
	var gone []string
	for pair := range slices.Chunk(fields(said), 2) {
		status, file := pair[0], pair[len(pair)-1]
		if info, err := os.Lstat(filepath.Join(x.dir, file)); status != "D" && err == nil && info.Mode().Type()&^fs.ModeSymlink == 0 {
			files = append(files, file)
		} else {
			gone = append(gone, file)
		}
	}
	return files, x.update(ctx, "--force-remove", gone)
}

// others lists the files that are neither in the index nor ignored. It goes on into the nested repositories at which git stops.
func (x index) others(ctx context.Context, prefix string) (files []string, err error) {
	said, err := x.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range fields(said) {
		if !strings.HasSuffix(name, "/") {
			files = append(files, prefix+name)
		} else if err == nil {
			var inside []string
			inside, err = index{x.folder, filepath.Join(x.dir, name), filepath.Join(x.folder.gitDir(), "no-index")}.others(ctx, prefix+name)
			files = append(files, inside...)
		}
	}
	return files, err
}
