package repo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const purge = "git reflog expire --expire=now --all; git gc -q --prune=now"

func TestWhatIsDestroyedComesBack(t *testing.T) {
	for _, test := range []struct{ name, setup, command, want string }{
		{"the repository", "", "rm -rf .git", "removed undoable"},
		{"a packed repository", "git gc -q", "rm -rf .git", "removed undoable"},
		{"all but what the sandbox protects", "", "cd .git; rm -rf $(ls | grep -v 'config\\|hooks')", "removed undoable"},
		{"the objects", "", "rm -rf .git/objects", "removed undoable"},
		{"the refs", "", "rm -rf .git/refs", "removed undoable"},
		{"the packs", "git gc -q", "rm -f .git/objects/pack/*", "objects undoable"},
		{"a branch", "", "git branch -qD topic", "ref undoable"},
		{"a packed branch and a tag", "git gc -q", "git branch -qD topic; git tag -d v1", "ref undoable, ref undoable"},
		{"a branch in a folder", "git branch a/b/c topic", "git branch -qD a/b/c", "ref undoable"},
		{"the newer stash", "", "git stash drop -q", "stash undoable"},
		{"the older stash", "", "git stash drop -q stash@{1}", "stash undoable"},
		{"all stashes", "git gc -q", "git stash clear", "stash undoable, stash undoable"},
		{"a branch with every trace", "", "git stash clear; git branch -qD topic; " + purge, "ref undoable, stash undoable, stash undoable, reflog undoable, objects undoable"},
		{"many tags", "seq 101 | sed 's|.*|create refs/tags/t& HEAD|' | git update-ref --stdin", "git tag -d $(git tag)", "refs undoable"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, history+"\n"+test.setup)
			before := w.state()
			changes := w.run(test.command)
			w.restart()
			w.equal("a dry run", standings(w.do(Request{Changes: changes, DryRun: true})), test.want)
			w.equal("the undo", standings(w.undo(changes)), strings.ReplaceAll(test.want, "undoable", "undone"))
			w.equal("afterwards", w.state(), before)
			w.equal("the checkout", w.sh("git status --short"), "")
			w.equal("another dry run", standings(w.do(Request{Changes: changes, DryRun: true})), strings.ReplaceAll(test.want, "undoable", "undone"))
		})
	}
}

func TestWhatLosesNothingIsNoChange(t *testing.T) {
	w := newWorld(t, history)
	for _, command := range []string{"true", "git status; git log", "echo x > c; git add c; git reset -q", "git repack -qAd; git pack-refs --all", "git stash -qu; git stash pop -q"} {
		w.equal(command, fmt.Sprint(w.run(command)), "[]")
	}
	w.equal("over two commands", standings(w.undo(append(w.run("git stash -qu; git checkout -q topic"), w.run("git checkout -q main; git stash pop -q")...))), "")
}

func TestWhatMovedStaysAndHasAWayBack(t *testing.T) {
	for _, test := range []struct{ command, want string }{
		{"git checkout -q topic", "HEAD was switched from main to topic. Undo leaves that as it is. To go back"},
		{"git checkout -q --detach v1", "HEAD was switched from main to "},
		{"echo 3 > a; git commit -qam mine", "Branch main moved from "},
		{"echo 3 > a; git commit -qam mine; git checkout -q topic", "HEAD was switched"},
		{"git branch -qD topic; git stash clear; git reset -q --hard v1; rm .git/ORIG_HEAD; " + purge, "Branch main moved from "},
	} {
		t.Run(test.command, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, history)
			before := w.state()
			changes := w.run(test.command)
			head := w.sh("git rev-parse HEAD")
			diffs := w.undo(changes)
			if !strings.HasPrefix(diffs[0].Text, test.want) || diffs[0].Standing != "conflict" {
				t.Errorf("got %+v", diffs[0])
			}
			w.equal("HEAD after the undo", w.sh("git rev-parse HEAD"), head)
			w.sh("echo 2 > a; rm -f b") // as the undo of the files would
			for _, d := range diffs {
				w.sh(d.WayBack)
			}
			w.equal("after the way back", w.state()+w.sh("git status --short"), before)
			if again := standings(w.undo(changes)); strings.Contains(again, "conflict") {
				t.Errorf("still %s", again)
			}
		})
	}
}

func TestLaterWorkStays(t *testing.T) {
	t.Run("on the branch", func(t *testing.T) {
		w := newWorld(t, history)
		changes := w.run("git commit -q --allow-empty -m run")
		wayBack := w.undo(changes)[0].WayBack
		head := w.sh("git commit -q --allow-empty -m user; git rev-parse HEAD")
		w.equal("the way back", w.undo(changes)[0].WayBack, "")
		w.equal("after the stale one", w.sh("("+wayBack+") 2>/dev/null || git rev-parse HEAD"), head)
	})
	t.Run("under the same name", func(t *testing.T) {
		w := newWorld(t, history)
		old := w.sh("git rev-parse topic")
		changes := w.run("git branch -qD topic; git stash drop -q")
		w.sh("git branch topic/new v1; echo mine > a; git stash -q")
		w.undo(changes)
		w.equal("branches", w.sh("git branch --format='%(refname:short) %(subject)'"), "main two\nrecovered-topic-"+old[:10]+" three\ntopic/new one")
		w.equal("stashes", w.sh("for i in 0 1 2; do git show stash@{$i}:a; done"), "mine\nnewer\nolder")
	})
	t.Run("in a new repository", func(t *testing.T) {
		w := newWorld(t, history+"; git remote add origin ../elsewhere")
		old := w.sh("git rev-parse main")
		changes := w.run("rm -rf .git; git init -qb main; git add .; git commit -qm fresh")
		w.equal("the undo", standings(w.undo(changes)), "removed undone")
		w.state()
		w.equal("branches", w.sh("git branch --format='%(refname:short) %(subject)'"), "main fresh\nrecovered-main-"+old[:10]+" two\ntopic three")
		w.equal("the old config", w.sh("git config -f .git/config.recovered remote.origin.url; git stash list | grep -c ."), "../elsewhere\n2")
	})
}

func TestRedoTakesAwayOnlyWhatIsUnused(t *testing.T) {
	w := newWorld(t, history)
	before := w.state()
	changes := w.run("git branch -qD topic; git stash clear")
	after := w.state()
	w.undo(changes)
	w.equal("a dry redo", standings(w.do(Request{Changes: changes, Redo: true, DryRun: true})), "ref undone, stash undone, stash undone")
	w.equal("after it", w.state(), before)
	w.equal("the redo", standings(w.do(Request{Changes: changes, Redo: true})), "ref undoable, stash undoable, stash undoable")
	w.equal("after it", w.state(), after)
	w.undo(changes)
	w.equal("undone again", w.state(), before)

	w.sh("git checkout -q topic; git commit -q --allow-empty -m mine; git checkout -q main; echo mine > a; git stash -q")
	w.equal("a redo after more work", standings(w.do(Request{Changes: changes, Redo: true})), "ref conflict, stash undoable, stash undoable")
	w.equal("that work", w.sh("git log -1 --format=%s topic; git show stash:a; git stash list | grep -c ."), "mine\nmine\n1")

	changes = w.run("rm -rf .git")
	w.undo(changes)
	w.equal("a redo of a removal", standings(w.do(Request{Changes: changes, Redo: true})), "removed conflict")
	w.state()
}

func TestOtherKindsOfCheckout(t *testing.T) {
	t.Run("nested", func(t *testing.T) {
		w := newWorld(t, "mkdir -p 'a b/c'; cd 'a b/c'; "+history)
		changes := w.run("git -C 'a b/c' checkout -q topic", "a b/c/")
		w.sh(w.undo(changes)[0].WayBack)
		w.undo(w.run("rm -rf 'a b'"))
		w.equal("the history", w.sh("git -C 'a b/c' log --format=%s"), "two\none")
	})
	t.Run("a linked worktree", func(t *testing.T) {
		w := newWorld(t, "mkdir ../main; cd ../main; "+history+"; git worktree add -q ../work -b mine")
		before := w.state()
		w.equal("a commit in the other", fmt.Sprint(w.run("git -C ../main commit -q --allow-empty -m other")), "[]")
		w.sh("git -C ../main reset -q HEAD^")
		w.equal("the undo", standings(w.undo(w.run("git branch -qD topic; rm .git"))), "removed undone, ref undone")
		w.equal("afterwards", w.state(), before)
		w.equal("its own branch", standings(w.undo(w.run("git commit -q --allow-empty -m mine; rm .git"))), "removed undone, ref conflict")
	})
	t.Run("a submodule", func(t *testing.T) {
		w := newWorld(t, "mkdir ../lib; (cd ../lib; "+history+"); git init -q; git -c protocol.file.allow=always submodule -q add ../lib deps/lib; git -C deps/lib branch own")
		w.equal("the undo", standings(w.undo(w.run("git -C deps/lib branch -qD own"))), "ref undone")
		w.sh("git -C deps/lib rev-parse --verify own")
	})
	t.Run("a file that names another's repository", func(t *testing.T) {
		w := newWorld(t, "mkdir ../other; cd ../other; "+history+"; git config user.token not-ours")
		w.run("echo 'gitdir: ../other/.git' > .git")
		if w.keeps("not-ours") {
			t.Error("it was copied")
		}
	})
}

func TestCommandsSideBySideAreInDoubt(t *testing.T) {
	for family, want := range map[string]string{"": "ref conflict", "kin": "ref undone"} {
		w := newWorld(t, history)
		w.vault.Before(t.Context(), "a", family, nil)
		w.vault.Before(t.Context(), "b", family, nil)
		w.sh("git branch -qD topic")
		w.end("b")
		changes := w.end("a")
		w.equal("the undo", standings(w.undo(changes)), want)
		w.equal("with the doubtful", standings(w.do(Request{Changes: changes, Doubtful: true})), "ref undone")
		w.sh("git rev-parse --verify topic")
	}
}

func TestWhatFollowsADeathIsInDoubt(t *testing.T) {
	for _, test := range []struct{ command, later, want string }{
		{"rm -rf .git", "", "removed undone"},
		{"git branch -qD topic", "touch a; git status", "ref undone"},
		{"git branch -qD topic", "git tag -d v1", "ref conflict, ref conflict"},
	} {
		w := newWorld(t, history)
		w.vault.Before(t.Context(), "killed", "", nil)
		w.sh(test.command + "; find . -exec touch -t 200001010000 {} +")
		w.restart()
		w.sh(test.later)
		w.vault.Died(time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano(), nil)
		w.restart()
		w.equal(test.command+", then "+test.later, standings(w.undo(w.end("killed"))), test.want)
	}
}

func TestSweepErasesWhatNobodyNeeds(t *testing.T) {
	w := newWorld(t, history+"; git config user.token the-token")
	changes := w.run("rm -rf .git")
	w.check(w.vault.Sweep(t.Context(), func(kept string) bool { return kept == changes[0].Kept }))
	w.equal("while it is needed", standings(w.do(Request{Changes: changes, DryRun: true})), "removed undoable")
	w.check(w.vault.Sweep(t.Context(), func(string) bool { return false }))
	files, _ := os.ReadDir(filepath.Join(w.dir, storeFolder))
	w.equal("what is left", fmt.Sprint(len(files), w.keeps("the-token")), "1 false")
	w.equal("an undo", w.undo(changes)[0].Text, "The git repository .git was removed, wholly or in part. Undo cannot bring that back: its copy is no longer kept.")
}

func TestRoomIsMadeButNotAtTheCostOfARepository(t *testing.T) {
	w := newWorld(t, history)
	w.vault.spareBytes = 1
	older, newer, removal := w.run("git tag -d v1"), w.run("git branch -qD topic"), w.run("rm -rf .git")
	h, err := w.vault.readHold(older[0].Kept)
	w.check(err)
	w.check(os.Chtimes(h.file, time.Time{}, time.Unix(1, 0)))
	w.check(w.vault.collect())
	w.equal("the undo", standings(w.undo(append(append(older, newer...), removal...))), "ref conflict, ref undone, removed undone")
}

func BenchmarkCommand(b *testing.B) {
	w := newWorld(b, "git init -qb main; for d in $(seq 200); do mkdir $d; (cd $d; seq ${d}00000 ${d}00099 | split -l 1); done; git add .; git -c gc.auto=0 commit -qm all")
	track := func(work func()) time.Duration {
		began := time.Now()
		w.vault.Before(b.Context(), "key", "", nil)
		spent := time.Since(began)
		work()
		began = time.Now()
		w.end("key")
		return spent + time.Since(began)
	}
	first := track(func() {})
	w.restart()
	restarted := track(func() {})
	commit := track(func() { w.sh("echo x > new; git add new; git -c gc.auto=0 commit -qm more") })
	for b.Loop() {
		track(func() {})
	}
	b.ReportMetric(first.Seconds()*1000, "first-ms")
	b.ReportMetric(restarted.Seconds()*1000, "restarted-ms")
	b.ReportMetric(commit.Seconds()*1000, "commit-ms")
}
