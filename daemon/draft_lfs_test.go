package daemon

import (
	"os/exec"
	"path/filepath"
	"testing"

	"plato/protocol"
)

func TestADraftWithGitLFS(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	f := byQuestion(t)
	f.write("../home/.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
	f.commitAll()
	f.git("lfs", "install", "--local")
	f.git("lfs", "track", "*.bin")
	f.write("a.bin", "first\n")
	f.git("add", ".")
	f.git("commit", "-qm", "large")

	landed := f.draft("echo spoilt > a.bin; git checkout -q a.bin; cat a.bin; echo second > a.bin; git commit -qam second")
	contains(t, "a restored file", told(f.lastRequest()), "first\n[exit code 0]")
	discarded := f.draft("echo third > a.bin; git commit -qam third; git checkout -q HEAD~")
	call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: landed.SessionID, Branch: "large"})
	f.git("checkout", "-q", "large")
	equal(t, "the branch's", f.read("a.bin"), "second\n")

	call(f, protocol.DraftDiscard, protocol.DraftDiscardParams{SessionID: discarded.SessionID})
	kept := call(f, protocol.DraftList, protocol.DraftListParams{}).Kept
	if len(kept) != 1 {
		t.Fatalf("the kept folders are %q", kept)
	}
	equal(t, "the objects of the commit that is kept", len(must(filepath.Glob(kept[0]+"/.git/lfs/objects/*/*/*"))), 1)
}
