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
		shell("echo B=$((6*7)) >fixtures/b.env"), shell("git add -A"),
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
	contains(t, "at once", results[5].Result.Data.Text, `hidden from here on: "fixtures/b.env"`)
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

func TestASecretFileThatTheModelWroteIsOpenToIt(t *testing.T) {
	t.Parallel()
	f := byQuestion(t)
	f.write("api/.env.example", "PORT=3000\nKEY=\n")
	f.write("defaults", "DEBUG=true\n")
	f.write("setup", "cp api/.env.example api/.env\n")
	open := func() protocol.RunResult {
		return call(f, protocol.RunStart, protocol.RunStartParams{Question: "true", RunOptions: protocol.RunOptions{Mode: protocol.ModeAutonomous, Wait: true}})
	}
	run := open()
	for _, step := range [][2]string{
		{`file.write {"path":".env.local","content":"A=café\nB=two\n"}`, "created"},
		{`sed -i s/two/three/ .env.local && printf 'C=1\nD=2\n' >>.env.local`, "[exit code 0]"},
		{`file.edit {"path":".env.local","old_text":"hre","new_text":"re"}`, "edited"},
		{"mkdir conf && cat defaults .env.local >conf/a.env && rm .env.local && sh setup", "[exit code 0]"},
		{"cd conf && cp ../defaults b.env && cd .. && echo same", "same\n[exit code 0]"},
		{"mv conf moved", "[exit code 0]"},
		{`file.read {"path":"moved/a.env"}`, "B=tree"},
		{`file.write {"path":"moved/a.env","content":"E=5\n"}`, "wrote"},
	} {
		contains(t, step[0], f.output(run, step[0]), step[1])
	}
	f.restart()
	contains(t, "after a restart", f.output(run, "cat moved/a.env api/.env"), "E=5\nPORT=3000\nKEY=\n[exit code 0]")

	f.write("api/.env", "PORT=3000\nKEY=correct-horse-battery\n")
	contains(t, "once a person has changed it", f.output(run, "cat api/.env"), "# hidden by the sandbox")
	contains(t, "to a file tool", f.output(run, `file.read {"path":"api/.env"}`), "may hold secrets")
	contains(t, "to another session", f.output(open(), "cat moved/a.env"), ">\n\n\n\n\n[exit code 0]")
}

func TestAKeyThatIsSavedDuringACommandStaysSecret(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(shell("echo KEY= >.env; echo made; until test -e saved; do sleep 0.01; done"), shell("cat .env")), says("ok")))
	f.needsSandbox()
	run := f.askAutonomously()
	next[*protocol.ToolOutput](f, run.RunID, 1)
	f.write(".env", "KEY=correct-horse-battery\n")
	f.write("saved", "")
	results := only[*protocol.ToolFinished](f.finish(run.RunID, protocol.StatusFinished))
	contains(t, "at once", results[0].Result.Data.Text, `hidden from here on: ".env"`)
	contains(t, "the next command", results[1].Result.Data.Text, "# hidden by the sandbox")
}

func TestASubagentSeesTheSecretFilesThatItsParentWrote(t *testing.T) {
	t.Parallel()
	f := serve(t, byGoal(map[string]scripted.Reply{"go": calls(put(".env", "A=mine"), delegates("look")), "look": calls(shell("cat .env"))}))
	f.needsSandbox()
	contains(t, "the answer", f.answer(f.askAutonomously().RunID), "A=mine")
}

func TestTheUsersSecretFileNeverBecomesTheModels(t *testing.T) {
	t.Parallel()
	rewrites := tool("shell.exec", `{"command":"cp a.env copy && cat copy >a.env && cp copy new.env","secret_files":["a.env"]}`)
	waits := shell("echo waiting; until test -e saved; do sleep 0.01; done")
	f := serve(t, scripted.Steps(calls(rewrites, waits, shell("cat a.env b.env new.env")), says("ok")))
	f.needsSandbox()
	f.write("a.env", "KEY=correct-horse-battery\n")
	f.write("b.env", "PASS=\n")
	f.write("b.env.example", "USER=admin\nPASS=\n")
	run := f.askAutonomously()
	f.decide(run.RunID, next[*protocol.ApprovalRequested](f, run.RunID, 1).ToolCallID, protocol.DecisionGrant, "")
	next[*protocol.ToolOutput](f, run.RunID, 1)
	f.write("b.env", "PASS=admin\n")
	f.write("saved", "")
	results := only[*protocol.ToolFinished](f.finish(run.RunID, protocol.StatusFinished))
	equal(t, "what is shown", strings.Contains(results[2].Result.Data.Text, "="), false)
}

func TestGitAndJobsAreKeptFromWhatTheModelsSecretFileMayBecome(t *testing.T) {
	t.Parallel()
	job := tool("shell.exec", `{"command":"until test -e saved; do sleep 0.01; done; cat .env >seen; echo X= >.env; touch done","background":true}`)
	waits := shell("echo waiting; until test -e done; do sleep 0.01; done")
	f := serve(t, scripted.Steps(calls(put(".env", "KEY=\n"), shell("git add -A && git ls-files .env"), job, waits), says("ok")))
	f.needsSandbox()
	f.arrange("git init -q")
	run := f.askAutonomously()
	next[*protocol.ToolOutput](f, run.RunID, 1)
	f.write(".env", "KEY=correct-horse-battery\n")
	f.write("saved", "")
	results := only[*protocol.ToolFinished](f.finish(run.RunID, protocol.StatusFinished))
	equal(t, "what git took", strings.HasPrefix(results[1].Result.Data.Text, `[The sandbox hides secret files, so git leaves out these new ones: ".env"`), true)
	equal(t, "what the job saw, and the file", f.read("seen")+f.read(".env"), "KEY=\nKEY=correct-horse-battery\n")
}
