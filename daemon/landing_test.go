package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

const poem = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"

// drafting serves a repository whose model runs each question as a command, and resolves conflicts with mend.sh.
func drafting(t *testing.T, config ...string) *fixture {
	t.Helper()
	f := serve(t, func(request *scripted.Request) scripted.Reply {
		command := request.Question()
		if strings.HasPrefix(command, "Resolve the conflicts") {
			command = "sh mend.sh"
		}
		if request.Step() > 0 || strings.HasPrefix(command, "The draft is up to date") {
			return says("Done.")
		}
		return calls(shell(command))
	}, append([]string{allowCommands}, config...)...)
	f.write("poem.txt", poem)
	f.write(".gitignore", "*.log\nnode_modules/\n")
	f.commitAll()
	f.git("config", "user.name", "Ada")
	f.git("config", "user.email", "ada@example.com")
	return f
}

// edit swaps a word of the user's poem.
func (f *fixture) edit(old, replacement string) {
	f.write("poem.txt", strings.Replace(f.read("poem.txt"), old, replacement, 1))
}

func (f *fixture) preview(run protocol.RunResult, paths ...string) protocol.Landing {
	f.t.Helper()
	return call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Paths: paths, DryRun: true})
}

func (f *fixture) land(run protocol.RunResult, paths ...string) protocol.Landing {
	f.t.Helper()
	return call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Paths: paths, Fingerprint: f.preview(run, paths...).Fingerprint})
}

func (f *fixture) update(run protocol.RunResult) protocol.DraftUpdateResult {
	f.t.Helper()
	return call(f, protocol.DraftUpdate, protocol.DraftUpdateParams{SessionID: run.SessionID, RunOptions: protocol.RunOptions{Wait: true}})
}

func (f *fixture) takeBack(landed protocol.Landing) {
	f.t.Helper()
	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: landed.LandingID}})
}

func (f *fixture) drafts() []protocol.DraftSummary {
	f.t.Helper()
	return call(f, protocol.DraftList, protocol.DraftListParams{}).Drafts
}

func listed(changes protocol.DraftChanges) string {
	var files []string
	for _, file := range changes.Files {
		files = append(files, file.Change[:1]+" "+file.Path)
	}
	return strings.Join(files, ", ")
}

func clashes(conflicts []protocol.DraftConflict) string {
	var files []string
	for _, conflict := range conflicts {
		files = append(files, conflict.Path+" "+string(conflict.Kind))
	}
	return strings.Join(files, ", ")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestADraftLandsBesideTheUsersEditsAndCanBeUndone(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := call(f, protocol.RunStart, protocol.RunStartParams{Draft: true, RunOptions: protocol.RunOptions{Wait: true, Verify: []string{"true"}},
		Question: "sed -i.log s/one/ONE/ poem.txt; git commit -qam first; mkdir -p bin node_modules/x; echo x | tee bin/run node_modules/x/y .mcp.json; chmod +x bin/run"})
	f.edit("seven", "SEVEN")
	f.git("add", "poem.txt")
	before := f.git("ls-files", "--stage") + f.git("for-each-ref") + f.git("count-objects")
	waiting := f.drafts()[0]
	equal(t, "the list", fmt.Sprint(waiting.DraftSize, waiting.Checks, waiting.Conflicts, waiting.Problem), fmt.Sprint(protocol.DraftSize{Files: 3, Added: 3, Removed: 1}, protocol.CheckPassed, 0, ""))

	shown := f.preview(run)
	equal(t, "files", listed(shown.DraftChanges), "a .mcp.json, a bin/run, m poem.txt")
	contains(t, "protected", shown.Files[0].Protected, "decides what Plato allows")
	equal(t, "left", fmt.Sprint(shown.Left), "[{node_modules/ a dependency or build folder true} {poem.txt.log ignored by git false}]")
	contains(t, "notes", shown.Notes[0], "The checks ran on other files")
	f.edit("five", "FIVE")
	refused(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Fingerprint: shown.Fingerprint}, protocol.CodeDiffChanged, "shown")

	users, landed := f.read("poem.txt"), f.land(run)
	merged := strings.Replace(users, "one", "ONE", 1)
	equal(t, "after it", f.read("poem.txt")+f.read("bin/run")+f.read("node_modules/x/y"), merged+"x\n<absent>")
	equal(t, "git", f.git("ls-files", "--stage")+f.git("for-each-ref")+f.git("count-objects"), before)
	equal(t, "closed", landed.Closed && !exists(run.Worktree.Path) && len(f.drafts()) == 0, true)
	refused(f, protocol.DraftUpdate, protocol.DraftUpdateParams{SessionID: run.SessionID}, protocol.CodeNotFound, "has landed")

	f.restart()
	f.takeBack(landed)
	equal(t, "undone", f.read("poem.txt"), users)
	equal(t, "the folder that it made", exists(filepath.Join(f.options.Workspace.Root, "bin")), false)
	call(f, protocol.RunRedo, protocol.RunRedoParams{RunID: landed.LandingID})
	equal(t, "redone", f.read("poem.txt"), merged)
	equal(t, "its own diff", listed(call(f, protocol.DraftDiff, protocol.DraftDiffParams{SessionID: run.SessionID})), listed(shown.DraftChanges))
	equal(t, "its run's", len(call(f, protocol.RunDiff, protocol.RunDiffParams{RunID: run.RunID}).Files) > 0, true)
	call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: run.SessionID})
	f.verifies(run.SessionID)
}

func TestALandingFollowsRenamesAndKinds(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	root := f.options.Workspace.Root
	f.write("dos.txt", "a\r\nb\r\nc\r\nd\r\n")
	f.write("song.txt", strings.ToUpper(poem))
	f.write("folder/file", "inside\n")
	f.write(".gitattributes", "* text=auto\n")
	f.git("config", "core.autocrlf", "input")
	run := f.draft(`mv poem.txt verse.txt; sed -i.log s/a/A/ dos.txt; echo more >>song.txt; chmod +x song.txt
		rm -r folder hello.txt; ln -s verse.txt folder; mkdir hello.txt; printf 'a\0b' >hello.txt/data`)
	f.edit("four", "FOUR")
	f.write("dos.txt", "a\r\nb\r\nc\r\nD\r\n")
	must(0, os.Rename(root+"/song.txt", root+"/tune.txt"))
	landed := f.land(run)
	equal(t, "renamed by the draft", f.read("poem.txt")+f.read("folder"), "<absent>"+strings.Replace(poem, "four", "FOUR", 1))
	equal(t, "renamed by the user", f.read("song.txt")+f.read("tune.txt"), "<absent>"+strings.ToUpper(poem)+"more\n")
	equal(t, "executable", must(os.Stat(root+"/tune.txt")).Mode()&0o100, 0o100)
	equal(t, "bytes", f.read("dos.txt")+f.read("hello.txt/data"), "A\r\nb\r\nc\r\nD\r\na\x00b")
	f.takeBack(landed)
	equal(t, "undone", f.read("folder/file")+f.read("hello.txt"), "inside\nhello\n")
}

func TestAConflictLandsNothingUntilItIsResolved(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.write("image", "\x00base")
	run := call(f, protocol.RunStart, protocol.RunStartParams{Draft: true, RunOptions: protocol.RunOptions{Wait: true, Verify: []string{"true"}},
		Question: `sed -i.log s/two/mine/ poem.txt; printf '\0draft' >image; echo more >>hello.txt; echo new >new.txt`})
	f.edit("two", "yours")
	f.write("image", "\x00user")
	f.write("mend.sh", "true")
	must(0, os.Remove(f.options.Workspace.Root+"/hello.txt"))
	const all = "hello.txt both_changed, image both_changed, poem.txt both_changed"
	equal(t, "conflicts", clashes(f.preview(run).Conflicts), all)
	equal(t, "in the list", f.drafts()[0].Conflicts, 3)
	refused(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID}, protocol.CodeConflict, "update the draft")
	equal(t, "nothing", f.read("new.txt"), "<absent>")

	equal(t, "the update's", clashes(f.update(run).Conflicts), all)
	contains(t, "told", f.lastRequest().Question(), `"image.from-workspace" is the workspace's version`)
	contains(t, "markers", readIn(run, "poem.txt"), "<<<<<<< the draft\nmine\n||||||| the base\ntwo\n=======\nyours\n>>>>>>> the workspace\n")
	equal(t, "unresolved", clashes(f.preview(run).Conflicts), "hello.txt markers, image.from-workspace markers, poem.txt markers")
	equal(t, "with a path", clashes(f.preview(run, "image").Conflicts), "image.from-workspace markers")

	f.write("mend.sh", "echo ours >poem.txt; rm hello.txt; mv image.from-workspace image")
	f.update(run)
	shown := f.preview(run)
	equal(t, "resolved", listed(shown.DraftChanges)+clashes(shown.Conflicts)+standings(shown.Checks), "a new.txt, m poem.txtpassed")
	equal(t, "moved", shown.Moved, 0)
	equal(t, "nothing to do", f.update(run).Run == nil, true)
	f.land(run)
	equal(t, "landed", f.read("poem.txt")+f.read("image"), "ours\n\x00user")
	f.verifies(run.SessionID)
}

func TestSomePathsLandAndTheDraftGoesOn(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("sed -i.log s/one/ONE/ poem.txt; echo new >new.txt")
	refused(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Paths: []string{"typo"}}, protocol.CodeNotFound, "typo")
	first := f.land(run, "poem.txt")
	equal(t, "the rest", fmt.Sprint(first.Closed, first.Remaining, " ", listed(f.preview(run).DraftChanges)), "false 1 a new.txt")
	f.takeBack(first)
	equal(t, "after an undo", listed(f.preview(run).DraftChanges), "a new.txt, m poem.txt")
	f.land(run, "poem.txt")
	f.followUp(run.SessionID, "sed -i.log s/ONE/again/ poem.txt")
	contains(t, "told", toldIn(f.lastRequest()), "into their own folder")
	equal(t, "closed", f.land(run).Closed, true)
	equal(t, "landed", f.read("poem.txt")+f.read("new.txt"), strings.Replace(poem, "one", "again", 1)+"new\n")
	f.verifies(run.SessionID)
}

func TestWhatMayNotLand(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	root, outside := f.options.Workspace.Root, t.TempDir()
	f.write("local.log", "the user's\n")
	run := f.draft("mkdir out; echo x | tee out/file frozen.txt local.log test.pem; echo node_modules/ >.gitignore")
	must(0, os.Symlink(outside, root+"/out"))
	f.write("plato.toml", "[policy]\ndeny = ['file.write frozen.txt']")
	shown := f.preview(run)
	equal(t, "conflicts", clashes(shown.Conflicts), "frozen.txt denied, local.log blocked, out/file blocked")
	equal(t, "left", shown.Left[0].Path, "test.pem")
	refused(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID}, protocol.CodeConflict, "frozen.txt")
	equal(t, "outside", len(must(os.ReadDir(outside))), 0)
	refused(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: f.askAndWait("true").SessionID}, protocol.CodeNotFound, "no draft")

	busy := call(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: "sleep 60", SessionID: &run.SessionID})
	refused(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID}, protocol.CodeOverload, busy.RunID)
	refused(f, protocol.DraftDiscard, protocol.DraftDiscardParams{SessionID: run.SessionID}, protocol.CodeOverload, busy.RunID)
}

func TestAChangeInALayerIsNamedAndDoesNotLand(t *testing.T) {
	t.Parallel()
	f := byQuestion(t)
	f.withDependencies()
	run := f.draft("cat deps/lib/index.js >copy.js")
	f.needsLayers(run)
	equal(t, "after a read", len(f.preview(run).Left), 0)
	f.followUp(run.SessionID, "echo new >deps/added.js")
	equal(t, "left", fmt.Sprint(f.land(run).Left), "[{deps/ ignored by git true}]")
	equal(t, "landed", f.read("copy.js")+f.read("deps/added.js")+f.read("deps/lib/index.js"), "original\n<absent>original\n")
	equal(t, "its store", exists(run.Worktree.Path+".store"), false)
}

func TestNoCommandIsBlamedForALanding(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("mkdir made; echo new >made/new.txt; rm hello.txt")
	other := call(f, protocol.RunStart, protocol.RunStartParams{Question: "echo begun | tee own.txt; until test -e made/new.txt; do sleep 0.05; done"})
	for cursor := protocol.ViewStart; f.read("own.txt") != "begun\n"; {
		cursor = call(f, protocol.SessionView, protocol.ViewParams{SessionID: other.SessionID, Cursor: cursor, WaitMS: 1000}).Cursor
	}
	f.land(run)
	f.finish(other.RunID, protocol.StatusFinished)
	blamed := call(f, protocol.RunDiff, protocol.RunDiffParams{RunID: other.RunID}).Files
	equal(t, "its changes", fmt.Sprint(len(blamed), blamed[0].Path), "1own.txt")
}

func TestADiscardedDraftLosesNothing(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft(`echo more >>poem.txt; printf '\0' >image`)
	session := protocol.SessionRef{SessionID: run.SessionID}
	refused(f, protocol.SessionDelete, session, protocol.CodeConflict, "land or discard")
	call(f, protocol.SessionDelete, call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: run.SessionID}))
	equal(t, "dropped", call(f, protocol.DraftDiscard, protocol.DraftDiscardParams{SessionID: run.SessionID}).Files, 2)
	equal(t, "gone", exists(run.Worktree.Path) || exists(run.Worktree.Path+".store"), false)
	equal(t, "state", call(f, protocol.DraftList, protocol.DraftListParams{All: true}).Drafts[0].State, protocol.DraftDiscarded)
	contains(t, "its diff", call(f, protocol.DraftDiff, protocol.DraftDiffParams{SessionID: run.SessionID}).Files[1].Diff, "+more")
	refused(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID}, protocol.CodeNotFound, "discarded")
	f.edit("one", "ONE")
	call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Discarded: true})
	equal(t, "after all", f.read("poem.txt")+f.read("image"), strings.Replace(poem, "one", "ONE", 1)+"more\n\x00")
	call(f, protocol.SessionDelete, session)

	empty := f.draft("true")
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: empty.SessionID})
	equal(t, "an empty one's folder", exists(empty.Worktree.Path), false)
}

func TestABranchHasTheDraftsWorkAndNamesTheUsers(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.edit("seven", "private")
	f.write("notes.txt", "private\n")
	f.write("shared.txt", "begun\n")
	run := f.draft("echo new >new.txt; git add new.txt; git commit -qm 'Add a file'; sed -i.log s/one/ONE/ poem.txt; echo more >>shared.txt")
	ran := filepath.Join(t.TempDir(), "ran")
	config := filepath.Join(run.Worktree.Path, ".git", "config")
	must(0, os.WriteFile(config, fmt.Appendf(must(os.ReadFile(config)), "[core]\nfsmonitor = touch %s\n[filter \"x\"]\nclean = touch %[1]s\n", ran), 0o600))
	must(0, os.WriteFile(filepath.Join(run.Worktree.Path, ".git", "info", "attributes"), []byte("* filter=x\n"), 0o600))

	params := protocol.DraftLandParams{SessionID: run.SessionID, Branch: "main", Message: "The rest", DryRun: true}
	refused(f, protocol.DraftLand, params, protocol.CodeConflict, "already")
	params.Branch = "work"
	objects, status := f.git("count-objects"), f.git("status", "--short", "--branch")
	shown := call(f, protocol.DraftLand, params)
	equal(t, "shown", listed(shown.DraftChanges)+fmt.Sprint(*shown.Branch), "a new.txt, m poem.txt, a shared.txt{work  2 [shared.txt]}")
	equal(t, "after a dry run", f.git("count-objects"), objects)
	params.DryRun, params.Fingerprint = false, shown.Fingerprint
	equal(t, "closed", call(f, protocol.DraftLand, params).Closed, true)
	equal(t, "commits", strings.Join(strings.Fields(f.git("log", "--format=%s", "work")), " "), "The rest Add a file first")
	equal(t, "without the user's line", strings.Contains(f.git("show", "work:poem.txt"), "private"), false)
	contains(t, "announced", f.git("log", "-1", "work"), `uncommitted when the draft began, in "shared.txt"`)
	equal(t, "the user's folder", f.git("status", "--short", "--branch"), status)
	equal(t, "the draft's config ran", exists(ran), false)
	f.git("fsck", "--full")
}

func TestABranchJoinsTheCommitsOfAnUpdate(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("echo new >new.txt; git add .; git commit -qm mine")
	f.edit("one", "ONE")
	f.git("commit", "-qam", "yours")
	equal(t, "updated", f.update(run).Files, 1)
	landed := call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Branch: "work"})
	equal(t, "landed", listed(landed.DraftChanges)+fmt.Sprint(landed.Branch.Commits, landed.Branch.Carried), "a new.txt2 []")
	f.git("merge", "--ff-only", "work")
}

func TestABranchHeedsGitSettingsInTheEnvironment(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("echo new >new.txt")
	f.git("config", "core.splitIndex", "true")
	call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Branch: "work", Env: protocol.Env{
		"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", // as in a container
		"GIT_CONFIG_COUNT": "3", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*",
		"GIT_CONFIG_KEY_1": "user.name", "GIT_CONFIG_VALUE_1": "Me", "GIT_CONFIG_KEY_2": "user.email", "GIT_CONFIG_VALUE_2": "me@example.com",
	}})
	contains(t, "the branch", f.git("show", "work:new.txt"), "new")
	equal(t, "parts of an index", len(must(filepath.Glob(filepath.Join(strings.TrimSpace(f.git("rev-parse", "--absolute-git-dir")), "sharedindex.*")))), 0)
}

func TestAWorktreeTaskLandsAndKeepsItsBranch(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	task := func() protocol.RunResult {
		return call(f, protocol.TaskStart, protocol.TaskStartParams{
			Task: protocol.Task{Goal: "echo new >new.txt", Worktree: true, Risk: protocol.RiskHigh}, RunOptions: protocol.RunOptions{Wait: true},
		})
	}
	run, twin, branched, deleted := task(), task(), task(), task()
	f.land(run)
	equal(t, "landed", f.read("new.txt"), "new\n")
	contains(t, "its branch", f.git("branch"), run.Worktree.Branch)
	equal(t, "its worktree", strings.Contains(f.git("worktree", "list"), run.Worktree.Path), false)
	same := f.land(twin)
	equal(t, "with nothing to add", same.Closed && same.LandingID == "", true)
	call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: branched.SessionID, Branch: "work"})
	contains(t, "as a branch", f.git("show", "work:new.txt"), "new")
	contains(t, "deleted", call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: deleted.SessionID}).Warning, "stays")
	equal(t, "its work", readIn(deleted, "new.txt"), "new\n")
}
