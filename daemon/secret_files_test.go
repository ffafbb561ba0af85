package daemon

import (
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func TestHiddenFilesAreNamedAndOpenWithOneApproval(t *testing.T) {
	t.Parallel()
	const test = "grep -rq A=1 fixtures"
	f := serve(t, scripted.Steps(calls(
		shell("true"), shell("true"), shell(test),
		tool("shell.exec", `{"command":"`+test+` && ! grep -q horse .env","secret_files":["./fixtures/a.env"]}`), shell(test),
		shell("echo B=2 >fixtures/b.env"), shell("git add -A"),
		tool("shell.exec", `{"command":"true","secret_files":["denied.key"]}`),
	), says("ok")))
	f.needsSandbox()
	f.write("fixtures/a.env", "A=1\n")
	f.write(".env", "PASS=correct-horse\n")
	f.write("plato.toml", "[policy]\ndeny = ['file.read *.key']")
	f.arrange("git init -q; echo /.env >.gitignore; git add -A")
	run := f.askAutonomously()
	asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	equal(t, "reach", asked.Reach, protocol.ReachSecretFiles)
	equal(t, "offer", asked.Grant, `secret files "fixtures/a.env"`)
	call(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: asked.ToolCallID, Decision: "grant", Remember: "workspace"})
	events := f.finish(run.RunID, protocol.StatusFinished)

	results := only[*protocol.ToolFinished](events)
	contains(t, "at first", results[0].Result.Data.Text, `".env", "fixtures/a.env"`)
	contains(t, "at a failure", results[2].Result.Data.Text, `"fixtures/a.env"`)
	for _, quiet := range []int{1, 3, 4} {
		equal(t, "nothing to tell", results[quiet].Result.Data.Text, "[exit code 0]")
	}
	contains(t, "the model", results[6].Result.Data.Text, `git leaves out these new ones: "fixtures/b.env".`)
	contains(t, "the person", results[6].Result.Summary, "fixtures/b.env")
	equal(t, "a rule holds", strings.HasSuffix(rules(events), "deny by secret path"), true)
}

func TestSecretFilesOpenedOnceAreHiddenAgain(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(tool("shell.exec", `{"command":"cp a.env first","secret_files":["a.env"]}`), shell("cp a.env second")), says("ok")))
	f.needsSandbox()
	f.write("a.env", "A=1\n")
	run := f.askAutonomously()
	f.decide(run.RunID, next[*protocol.ApprovalRequested](f, run.RunID, 1).ToolCallID, protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "copies", f.read("first")+f.read("second"), "A=1\n\n\n\n\n")
}

func TestAFolderThatASecretFileHoldsInPlaceIsExplained(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(shell("false"), shell("LC_ALL=C mv lib other")), says("ok")))
	f.needsSandbox()
	f.write("lib/inner/.env", "A=1\n")
	results := only[*protocol.ToolFinished](f.finish(f.askAutonomously().RunID, protocol.StatusFinished))
	contains(t, "the model", results[1].Result.Data.Text, `"lib/inner/.env", and cannot change or move them`)
}
