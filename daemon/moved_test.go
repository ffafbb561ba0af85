package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func TestWorkGoesOnInTheFolderThatTookTheWorkspacesPlace(t *testing.T) {
	t.Parallel()
	look := []scripted.Call{readHello, tool("file.search", `{"pattern":"o"}`), shell("cat hello.txt .env; echo made >made.txt")}
	steps := scripted.Steps(calls(append(look, editHello)...), says("done"))
	f := serve(t, steps, "[policy]\nallow = ['shell.exec']")
	f.finish(f.askAutonomously().RunID, protocol.StatusFinished)

	root := f.options.Workspace.Root
	if err := os.Rename(root, root+".bak"); err != nil {
		t.Fatal(err)
	}
	f.write("hello.txt", "hello from the clone\n")
	f.write(".env", "KEY=hunter2\n")
	run := f.askAutonomously()
	events := f.finish(run.RunID, protocol.StatusFinished)
	results := only[*protocol.ToolFinished](events)
	equal(t, "results", len(results), 4)
	for _, finished := range results[:len(look)] {
		contains(t, finished.Result.Summary, finished.Result.Data.Text, "hello from the clone")
	}
	confined := call(f, protocol.PolicyCheck, protocol.PolicyCheckParams{Command: "ls"}).Sandbox == protocol.SandboxReadOnly
	equal(t, "a secret got out", confined && strings.Contains(results[2].Result.Data.Text, "hunter2"), false)
	equal(t, "the new folder", f.read("hello.txt")+f.read("made.txt"), "goodbye from the clone\nmade\n")

	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: run.RunID}})
	_, err := os.Stat(filepath.Join(root, "made.txt"))
	equal(t, "the command's file is gone", os.IsNotExist(err), true)
	equal(t, "the new folder", f.read("hello.txt")+f.read(".env"), "hello from the clone\nKEY=hunter2\n")
	equal(t, "the old folder", f.read("../work.bak/hello.txt")+f.read("../work.bak/made.txt"), "goodbye\nmade\n")
}
