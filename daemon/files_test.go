package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"plato/conformance/scripted"
	"plato/protocol"
)

func readOf(path string) scripted.Call { return tool("file.read", fmt.Sprintf(`{"path":%q}`, path)) }

func TestASaveAfterAReadSurvivesARewriteAndARestart(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(
		calls(readOf("hello.txt")), calls(tool("file.edit", `{"path":"hello.txt","old_text":"hello","new_text":"hi"}`)), says("edited"),
		calls(put("hello.txt", "first\n")), says("refused"),
		calls(readOf("hello.txt")), calls(put("hello.txt", "second\n")), says("written"),
		calls(put("hello.txt", "third\n")), says("written"),
	), "[policy]\nmode = 'autonomous'")
	session := f.askAndWait("edit").SessionID
	f.write("hello.txt", "hi\nsaved\n")
	f.restart()
	refusal := next[*protocol.ToolFailed](f, f.followUp(session, "rewrite").RunID, 1)
	contains(t, "the refusal", refusal.Reason, "@@\n hi\n+saved\n")
	equal(t, "the file", f.read("hello.txt"), "hi\nsaved\n")

	second := f.followUp(session, "look, and rewrite")
	equal(t, "the file", f.read("hello.txt"), "second\n")
	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: second.RunID}})
	f.followUp(session, "again")
	equal(t, "the file after an undo, of which the model knows", f.read("hello.txt"), "third\n")
	f.verifies(session)
}

func TestAPatchHasOneApprovalAndOneUndo(t *testing.T) {
	t.Parallel()
	patch := "*** Begin Patch\n*** Add File: new/a\n+a\n*** Update File: run.sh\n*** Move to: bin/run\n-old\n+new\n*** Delete File: hello.txt\n*** End Patch"
	f := serve(t, scripted.Sequence(calls(scripted.Call{Tool: "apply_patch", Input: must(json.Marshal(map[string]string{"input": patch}))}), says("done")),
		"[tools]\napply_patch = true\n[policy]\nallow = ['apply_patch new/**']")
	f.write("run.sh", "old\n")
	script := filepath.Join(f.options.Workspace.Root, "run.sh")
	if err := os.Chmod(script, 0o750); err != nil {
		t.Fatal(err)
	}
	mode := must(os.Stat(script)).Mode()
	files := func() string { return f.read("new/a") + f.read("run.sh") + f.read("bin/run") + f.read("hello.txt") }

	run := f.ask("go")
	asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	equal(t, "files in the diff", strings.Count(asked.DiffPreview, "\n+++ "), 3)
	f.restart()
	f.decide(run.RunID, asked.ToolCallID, protocol.DecisionGrant, "")
	equal(t, "approvals", len(only[*protocol.ApprovalRequested](f.finish(run.RunID, protocol.StatusFinished))), 1)
	equal(t, "patched", files(), "a\n<absent>new\n<absent>")

	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: run.RunID}})
	equal(t, "undone", files(), "<absent>old\n<absent>hello\n")
	equal(t, "the script's mode", must(os.Stat(script)).Mode(), mode)
	equal(t, "names", len(must(os.ReadDir(f.options.Workspace.Root))), 2)
}

func TestAPatchSentToTheShellIsAPatch(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(calls(shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+a\n*** End Patch\nEOF")), says("done")), "[tools]\napply_patch = true")
	run := f.ask("go")
	asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	contains(t, "the diff", asked.DiffPreview, "+a")
	f.decide(run.RunID, asked.ToolCallID, protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "patched", f.read("a"), "a\n")
	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: run.RunID}})
	equal(t, "undone", f.read("a"), "<absent>")
}

func TestOnlyModelsThatKnowPatchesAreOfferedThem(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		model, config string
		want          bool
	}{{"gpt-5.2", "", true}, {"scripted", "", false}, {"gpt-5.2", "[tools]\napply_patch = false", false}} {
		f := prepare(t, scripted.Echo, test.config)
		const config = "../home/.config/plato/config.toml"
		f.write(config, strings.Replace(f.read(config), "'scripted'", "'"+test.model+"'", 1))
		f.start()
		f.askAndWait("hello")
		equal(t, test.model+" "+test.config, offers(f.lastRequest(), "apply_patch"), test.want)
	}
}

func TestFileToolsReadWhatTheRunsCommandsCould(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(
		calls(shell("echo logged | tee /tmp/out.log /tmp/a.private")), calls(readOf("/tmp/out.log"), readOf("/tmp/a.private"), readOf("/proc/self/environ")), says("done"),
		calls(readOf("/tmp/out.log"), readOf("hello.txt")), says("done"),
	), "[policy]\nmode = 'autonomous'\ndeny = ['file.read *.private']")
	f.needsSandbox()
	events := f.finish(f.ask("go").RunID, protocol.StatusFinished)
	contains(t, "verdicts", verdicts(events), `allow, allow, deny (deny "file.read *.private"`)
	equal(t, "the log", only[*protocol.ToolFinished](events)[1].Result.Data.Text, "1\tlogged\n")
	contains(t, "the refusal", only[*protocol.ToolFailed](events)[0].Reason, "hidden")

	reader := f.task(protocol.Task{Goal: "go", AllowedActions: []string{"read_repo"}})
	equal(t, "a task without commands", verdicts(f.finish(reader.RunID, protocol.StatusFinished)), "deny (task envelope), allow")
}
