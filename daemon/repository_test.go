package daemon

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"plato/conformance/scripted"
	"plato/protocol"
	"plato/protocol/client"
	"plato/protocol/endpoint"
)

const gitToken = "ghp_only-in-the-git-config"

// withRepository has main, the branch other with a further commit, a stash, and a token in its config. Its model runs one command.
func withRepository(t *testing.T, command string) *fixture {
	t.Helper()
	f := prepare(t, scripted.Sequence(calls(shell(command)), says("done"), says("noted")), "[policy]", "allow = ['shell.exec']")
	f.write("../home/.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
	f.git("init", "-qb", "main")
	f.git("remote", "add", "origin", "https://"+gitToken+"@example.com/x")
	f.git("add", ".")
	f.git("commit", "-qm", "first")
	f.git("checkout", "-qb", "other")
	f.write("hello.txt", "other\n")
	f.git("commit", "-qam", "second")
	f.git("checkout", "-q", "main")
	f.write("hello.txt", "stashed\n")
	f.git("stash", "-q")
	return f
}

func (f *fixture) gitState() string {
	f.t.Helper()
	return f.git("fsck", "--no-dangling", "--no-progress") + f.git("for-each-ref") + f.git("stash", "list") + f.git("status", "-sb") + f.git("remote", "-v")
}

func (f *fixture) undoAll(runID string) protocol.RunChanges {
	f.t.Helper()
	return call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: runID}})
}

func inGit(changes protocol.RunChanges) string {
	var list []string
	for _, d := range changes.Repository {
		list = append(list, string(d.Kind)+" "+string(d.Standing))
	}
	return strings.Join(list, ", ")
}

// lastItem returns the title and text of a session's last item of a kind.
func (f *fixture) lastItem(sessionID string, kind protocol.ItemKind) (text string) {
	f.t.Helper()
	for _, item := range call(f, protocol.SessionView, protocol.ViewParams{SessionID: sessionID}).Items {
		if item.Kind == kind {
			text = item.Title + ": " + item.Text
		}
	}
	return text
}

// holders lists the first names of the paths in the state folder that hold text.
func (f *fixture) holders(text string) (names string) {
	state := os.DirFS(f.options.Workspace.StateDir)
	_ = fs.WalkDir(state, ".", func(path string, e fs.DirEntry, _ error) error {
		if content, _ := fs.ReadFile(state, path); bytes.Contains(content, []byte(text)) {
			if first, _, _ := strings.Cut(path, "/"); !strings.Contains(names, first) {
				names += first
			}
		}
		return nil
	})
	return names
}

func TestARemovedRepositoryComesBack(t *testing.T) {
	t.Parallel()
	f := withRepository(t, "rm -rf .git")
	before := f.gitState()
	f.start()
	run := f.askAndWait("go")
	equal(t, "HEAD", f.read(".git/HEAD"), "<absent>")
	equal(t, "the end", f.lastItem(run.SessionID, protocol.ItemEnd), "Finished: The git repository .git was removed, wholly or in part.")
	contains(t, "what the model is told", string(f.lastRequest().Body), "plato undo brings it back")
	f.restart()
	session := protocol.SessionDiffParams{SessionID: run.SessionID}
	equal(t, "the session's diff", inGit(call(f, protocol.SessionDiff, session)), "removed undoable")
	for _, params := range []protocol.RunDiffParams{{RunID: run.RunID, Paths: []string{"hello.txt"}}, {RunID: run.RunID, SkipInferred: true}} {
		equal(t, "an undo of something else", inGit(call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: params}))+f.read(".git/HEAD"), "<absent>")
	}
	equal(t, "the undo", inGit(f.undoAll(run.RunID)), "removed undone")
	equal(t, "afterwards", f.gitState(), before)
	equal(t, "the session's diff", inGit(call(f, protocol.SessionDiff, session)), "")
	contains(t, "the item", f.lastItem(run.SessionID, protocol.ItemUndo), "client undid 1 change: The git repository .git was removed")
	equal(t, "a redo", inGit(call(f, protocol.RunRedo, protocol.RunRedoParams{RunID: run.RunID})), "removed conflict")
	equal(t, "after it", f.gitState(), before)
	f.stop()
	equal(t, "what holds the token", f.holders(gitToken), "undo")
}

func TestADeletedBranchAndADroppedStashComeBack(t *testing.T) {
	t.Parallel()
	f := withRepository(t, "git branch -D other && git stash drop && git reflog expire --expire=now --all && git gc -q --prune=now")
	before := f.gitState()
	f.start()
	run := f.askAndWait("go")
	after := f.gitState()
	equal(t, "the undo", inGit(f.undoAll(run.RunID)), "ref undone, stash undone, reflog undone, objects undone")
	equal(t, "afterwards", f.gitState(), before)
	f.restart()
	call(f, protocol.RunRedo, protocol.RunRedoParams{RunID: run.RunID})
	equal(t, "after a redo", f.gitState(), after)
	f.undoAll(run.RunID)
	equal(t, "after another undo", f.gitState(), before)
	f.followUp(run.SessionID, "and now?")
	told := fmt.Sprint(f.lastRequest().Messages)
	contains(t, "what the model is told", told, `so what they removed is back: "Branch other was deleted at `)
	contains(t, "what the model is told", told, `hold again: "Branch other was deleted at `)
}

func TestASwitchOrACommitIsSaidWithTheWayBack(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"git checkout -q other":                         "HEAD was switched from main to other.",
		"echo mine > hello.txt && git commit -qam mine": "Branch main moved from ",
	} {
		f := withRepository(t, command)
		before := f.gitState()
		f.start()
		run := f.askAndWait("go")
		head := f.git("rev-parse", "HEAD")
		contains(t, "the end", f.lastItem(run.SessionID, protocol.ItemEnd), "Finished: "+want)
		said := call(f, protocol.RunDiff, protocol.RunDiffParams{RunID: run.RunID}).Repository[0]
		contains(t, "the diff", said.Text, want)
		f.undoAll(run.RunID)
		equal(t, "after the undo", f.read("hello.txt")+f.git("rev-parse", "HEAD"), "hello\n"+head)
		contains(t, "the item", f.lastItem(run.SessionID, protocol.ItemUndo), "client undid 1 change: "+said.Text+"\nhello.txt")
		f.followUp(run.SessionID, "and now?")
		contains(t, "what the model is told", fmt.Sprint(f.lastRequest().Messages), `in git as they are: "`+want)
		f.git("-c", "alias.back=!"+said.WayBack, "back")
		equal(t, "after the way back", f.gitState(), before)
	}
}

func TestANestedRepositoryComesBackWithItsFolder(t *testing.T) {
	t.Parallel()
	f := withRepository(t, "rm -rf lib")
	f.git("clone", "-q", ".", "lib")
	f.start()
	undone := f.undoAll(f.askAndWait("go").RunID)
	equal(t, "the undo", fmt.Sprint(inGit(undone), undone.NotCovered), "removed undone[]")
	equal(t, "afterwards", f.git("-C", "lib", "status", "-s")+f.git("-C", "lib", "log", "--format=%s"), "first\n")
}

func TestARefNamedAfterASecretIsNotNamed(t *testing.T) {
	t.Parallel()
	f := withRepository(t, "git branch | grep sk- | xargs git branch -D > /dev/null")
	f.git("branch", testKey)
	f.start()
	equal(t, "the undo", inGit(f.undoAll(f.askAndWait("go").RunID)), "refs undone")
	contains(t, "branches", f.git("branch"), testKey)
	f.stop()
	equal(t, "what holds the secret", f.holders(testKey), "undo")
}

func TestDeletingTheLastSessionFreesWhatItHeld(t *testing.T) {
	t.Parallel()
	f := withRepository(t, "git branch -D only-in-a-copy > /dev/null")
	f.git("update-ref", "refs/heads/only-in-a-copy", "other")
	f.start()
	run := f.askAndWait("go")
	fork := call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: run.SessionID})
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: run.SessionID})
	equal(t, "the fork's diff", inGit(call(f, protocol.SessionDiff, protocol.SessionDiffParams{SessionID: fork.SessionID})), "ref undoable")
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: fork.SessionID})
	f.stop()
	equal(t, "what holds the branch", f.holders("only-in-a-copy"), "")
}

func TestWhatATaskDestroyedFromItsWorktreeComesBack(t *testing.T) {
	t.Parallel()
	f := withRepository(t, "git branch -D other")
	f.start()
	task := f.task(protocol.Task{Goal: "go", Worktree: true})
	f.finish(task.RunID, protocol.StatusFinished)
	f.restart()
	equal(t, "the undo", inGit(f.undoAll(task.RunID)), "ref undone")
	equal(t, "the branch", f.git("show", "other:hello.txt"), "other\n")
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: task.SessionID})
	equal(t, "what is left", fmt.Sprint(must(filepath.Glob(filepath.Join(f.options.Workspace.StateDir, "undo-*")))), "[]")
}

// doomed is a daemon in a process of its own, which is the test's binary again.
type doomed struct {
	Workspace endpoint.Workspace
	Socket    string
	Env       protocol.Env
}

func TestARepositoryComesBackAfterAKill(t *testing.T) {
	t.Parallel()
	const variable = "PLATO_TEST_DOOMED"
	if text := os.Getenv(variable); text != "" {
		var d doomed
		_ = json.Unmarshal([]byte(text), &d)
		t.Fatal(Serve(t.Context(), Options{Workspace: d.Workspace, Socket: d.Socket, Env: d.Env, Log: slog.New(slog.DiscardHandler), Ready: func(string) { fmt.Println() }}))
	}
	f := withRepository(t, "rm -rf .git 2> /dev/null; echo gone; sleep 600")
	before := f.gitState()
	process := exec.CommandContext(f.ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	process.Env = append(os.Environ(), variable+"="+string(must(json.Marshal(doomed{f.options.Workspace, f.options.Socket, f.options.Env}))))
	ready := bufio.NewReader(must(process.StdoutPipe()))
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	equal(t, "the daemon's first line", must(ready.ReadString('\n')), "\n")
	f.client = must(client.Dial(f.ctx, f.options.Socket))
	run := f.ask("go")
	next[*protocol.ToolOutput](f, run.RunID, 1)
	_ = process.Process.Kill()
	_ = process.Wait()
	f.client.Close()

	f.start()
	f.finish(run.RunID, protocol.StatusInterrupted)
	f.write("hello.txt", "the user's\n")
	equal(t, "the undo", inGit(f.undoAll(run.RunID)), "removed undone")
	equal(t, "the user's work", f.read("hello.txt"), "the user's\n")
	f.write("hello.txt", "hello\n")
	equal(t, "afterwards", f.gitState(), before)
}
