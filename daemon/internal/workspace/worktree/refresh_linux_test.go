package worktree

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Whatever the index is like, the base has the bytes on disk, and git says of the draft what it says of the workspace.
func TestADraftOfAnyIndex(t *testing.T) {
	const files = `mkdir sub; for f in a b sub/c a-name-of-another-length .env; do echo "$f" >$f; done; ln -s a link; : >empty; git add .; git commit -qm first; `
	for name, c := range map[string]struct{ script, leftToGit string }{
		"clean":               {"git init -q; " + files, "link"},
		"of SHA-256":          {"git init -q --object-format=sha256; " + files, "link"},
		"changed, same stat":  {"git init -q; " + files + "touch -r a .git/then; echo z >a; touch -r .git/then a", "a link"},
		"with a new mode":     {"git init -q; " + files + "chmod +x b", "link"},
		"with special flags":  {"git init -q; " + files + "echo n >new; git add -N new; git update-index --skip-worktree a; git update-index --assume-unchanged b", "a link new"},
		"with a conflict":     {"git init -q; " + files + "echo 1 >a; git stash -q; echo 2 >a; git commit -qam 2; git stash pop || :", "a link"},
		"with converted ends": {"git init -q; git config core.autocrlf true; " + files + "rm a; git checkout a", "a link"},
		"of format 4":         {"git init -q; " + files + "git update-index --index-version 4", ".env a a-name-of-another-length b empty link sub/c"},
		"that is split":       {"git init -q; " + files + "git update-index --split-index; echo n >new; git add new", ".env a a-name-of-another-length b empty link sub/c"},
		"that lacks a blob":   {"git init -q; " + files + "echo n >new; git update-index --add --info-only new", "link"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := Repository{Root: t.TempDir(), Env: []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
				"EMAIL=a@example.com", "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A",
			}}
			sh := func(dir, script string) string {
				t.Helper()
				cmd := exec.Command("sh", "-ec", script)
				cmd.Dir, cmd.Env = dir, r.Env
				out, err := cmd.Output()
				if err != nil {
					t.Fatalf("%s: %v", script, err)
				}
				return string(out)
			}
			same := func(what, got, want string) {
				t.Helper()
				if got != want {
					t.Errorf("%s: got %q, want %q", what, got, want)
				}
			}
			sh(r.Root, c.script)
			planned, err := r.Plan(t.TempDir(), "workspace", "id", true)
			if err != nil {
				t.Fatal(err)
			}
			f, err := r.Make(t.Context(), planned, Options{LeaveOut: func(string) bool { return false }})
			if err != nil {
				t.Fatal(err)
			}
			const status = "git ls-files --stage -v; git diff --name-status"
			same("git's view", sh(f.Path, status), sh(r.Root, "touch -t 200101010000 a; "+status))
			fromScratch, err := f.SnapshotWorkspace(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			changes, err := f.Run(t.Context(), Call{Args: []string{"diff-tree", "-r", f.Base, fromScratch}})
			if err != nil {
				t.Fatal(err)
			}
			same("what the base gets wrong", changes, "")
			same("the base's secrets", sh(f.gitDir(), "git ls-tree "+f.Base+" .env"), "")

			o, err := r.inspect(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			f.Path = filepath.Join(t.TempDir(), "again")
			sh(r.Root, "mkdir -p "+f.Path+" "+f.gitDir())
			sh(f.Path, "cp -R "+filepath.Join(r.Root, ".git")+" .")
			m := &making{origin: o, folder: f, copies: map[string]copyOf{}}
			sources := copier{made: m.noteCopy, takes: func(file string, entry fs.DirEntry) bool { return m.sort(t.Context(), file, entry) }}
			_, copyErr := sources.all(t.Context(), r.Root, f.Path)
			others, _, err := m.refresh()
			slices.Sort(others)
			if err := errors.Join(copyErr, err); err != nil {
				t.Fatal(err)
			}
			same("what is left to git", strings.Join(others, " "), c.leftToGit)
			if !strings.Contains(c.leftToGit, "empty") {
				same("what git has to read again", sh(f.Path, "git diff-files --name-only sub empty"), "")
			}
		})
	}
}
