//go:build unix

package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAGitFileLeadsWhereGitGoes(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err,
		os.MkdirAll(top+"/far/.git/worktrees/one", 0o700), os.Mkdir(top+"/far/deep", 0o700), os.Symlink("far/deep", top+"/link"),
		os.WriteFile(top+"/far/.git/worktrees/one/commondir", []byte("../..\n"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"gitdir: far/.git/worktrees/one\r\n": "/far/.git",
		"gitdir: link/../.git\n":             "/far/.git",
		"gitdir: " + top + "/none/../link":   "/far/deep",
		"gitdir: none/":                      "/none",
		"something else":                     "/.git",
	} {
		if own, _ := GitLink(top, text); GitCommon(own) != top+want {
			t.Errorf("%q leads to %s, and not to %s", text, GitCommon(own), top+want)
		}
	}
}
