package daemon

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plato/protocol"
)

func keptOf(run protocol.RunResult) string {
	var files []string
	_ = fs.WalkDir(os.DirFS(run.Worktree.Path+".kept"), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, file)
		}
		return nil
	})
	return strings.Join(files, " ")
}

func TestWhatOnlyADraftHadOutlastsItsFolder(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.write("given.log", "the user's\n")
	f.write("changed.log", "the user's\n")
	f.write(".env", "A=1\n")
	const work = `echo more >>poem.txt; git commit -qam mine; git checkout -qb side; git commit -qm aside --allow-empty; git checkout -q main
		for word in older newer; do echo $word >>poem.txt; git stash -q; done
		mkdir -p node_modules/x data; echo made | tee -a test.pem data/new.log changed.log node_modules/x/y; ln -s / link.log`
	const kept = "changed.log data/new.log link.log plato-commits.bundle test.pem"
	landed, discarded := f.draft(work), f.draft(work+"; echo other >other.txt; git commit -qm other --allow-empty")
	f.write("given.log", "it has grown since\n")

	contains(t, "the review", strings.Join(f.preview(landed).Notes, " "), "its changes land uncommitted")
	contains(t, "the landing", strings.Join(f.land(landed).Notes, " "), ".kept until you remove it")
	contains(t, "the discard", call(f, protocol.DraftDiscard, protocol.DraftDiscardParams{SessionID: discarded.SessionID}).Warning, `"test.pem"`)
	for _, run := range []protocol.RunResult{landed, discarded} {
		equal(t, "kept", keptOf(run), kept)
		equal(t, "its content", string(must(os.ReadFile(run.Worktree.Path+".kept/test.pem"))), "made\n")
		equal(t, "its folder", exists(run.Worktree.Path), false)
	}
	f.git("fetch", filepath.Join(landed.Worktree.Path+".kept", "plato-commits.bundle"), "side:rescued", "refs/stashes/*:refs/heads/stashed/*")
	contains(t, "the older stash", f.git("log", "-m", "-p", "--branches=stashed"), "+older")
	equal(t, "commits", strings.Join(strings.Fields(f.git("log", "--format=%s", "rescued")), " "), "aside mine first")
}

func TestNothingIsKeptThatIsElsewhere(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.write("given.log", "the user's\n")
	run := f.draft("echo more >>poem.txt; git commit -qam mine; echo new >new.txt; touch given.log")
	call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Branch: "work"})
	equal(t, "what stays", exists(run.Worktree.Path) || exists(run.Worktree.Path+".kept"), false)
}

func TestNewDataInALayerOrAClosedFolderIsKept(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.write(".gitignore", "data/\nout/\n")
	for i := range 1001 {
		f.write(fmt.Sprint("data/", i), "")
	}
	run := f.draft("mkdir out; echo made | tee data/result out/report; rm data/7; chmod 500 out")
	call(f, protocol.DraftDiscard, protocol.DraftDiscardParams{SessionID: run.SessionID})
	equal(t, "kept", keptOf(run), "data/result out/report")
}

func TestTheNextDaemonKeepsWhatWasWrittenAfterTheClose(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("echo more >>poem.txt; echo new >new.txt")
	folder, aside := run.Worktree.Path, t.TempDir()
	for _, suffix := range []string{"", ".store"} {
		must(0, os.CopyFS(aside+"/draft"+suffix, os.DirFS(folder+suffix)))
	}
	call(f, protocol.DraftDiscard, protocol.DraftDiscardParams{SessionID: run.SessionID})
	for _, suffix := range []string{"", ".store"} { // as a kill would have left them
		must(0, os.Rename(aside+"/draft"+suffix, folder+suffix))
	}
	must(0, os.WriteFile(folder+"/new.txt", []byte("later\n"), 0o600))
	f.restart()
	equal(t, "kept", keptOf(run), "new.txt")
	equal(t, "its folder", exists(folder), false)
}

func TestDeletingADraftKeepsItsIgnoredWork(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("echo made >results.log")
	contains(t, "told", call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: run.SessionID}).Warning, "results.log")
	equal(t, "kept", keptOf(run), "results.log")
}
