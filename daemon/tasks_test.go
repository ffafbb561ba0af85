package daemon

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func (f *fixture) task(task protocol.Task) protocol.RunResult {
	f.t.Helper()
	return call(f, protocol.TaskStart, protocol.TaskStartParams{Task: task})
}

func (f *fixture) git(args ...string) string {
	f.t.Helper()
	needsGit(f.t)
	command := exec.Command("git", append([]string{"-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	command.Dir, command.Env = f.options.Workspace.Root, []string{"HOME=" + f.options.Env["HOME"]}
	output, err := command.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v: %s", args, err, output)
	}
	return string(output)
}

func needsGit(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("it needs git")
	}
}

func put(path, content string) scripted.Call {
	return tool("file.write", fmt.Sprintf(`{"path":%q,"content":%q}`, path, content))
}

// verdicts lists what policy said of each call, by its rule if it was not to allow.
func verdicts(events []protocol.Body) string {
	var list []string
	for _, evaluated := range only[*protocol.PolicyEvaluated](events) {
		if decision := evaluated.Decision; decision.Decision == protocol.VerdictAllow {
			list = append(list, "allow")
		} else {
			list = append(list, fmt.Sprintf("%s (%s)", decision.Decision, decision.Rule))
		}
	}
	return strings.Join(list, ", ")
}

func TestABadEnvelopeStartsNothing(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	if err := os.Symlink("..", filepath.Join(f.options.Workspace.Root, "out")); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		member string
		task   protocol.Task
	}{
		{"goal", protocol.Task{Goal: " \n"}},
		{"risk", protocol.Task{Goal: "g", Risk: "extreme"}},
		{"role_scope", protocol.Task{Goal: "g", RoleScope: "Owner"}},
		{"memory_scope", protocol.Task{Goal: "g", MemoryScope: "all"}},
		{"timeout_ms", protocol.Task{Goal: "g", TimeoutMS: new(uint32(0))}},
		{"timeout_ms", protocol.Task{Goal: "g", TimeoutMS: new(uint32(3_600_001))}},
		{"allowed_actions", protocol.Task{Goal: "g", AllowedActions: []string{""}}},
		{"workdir", protocol.Task{Goal: "g", Workdir: ".."}},
		{"workdir", protocol.Task{Goal: "g", Workdir: "out"}},
		{"workdir", protocol.Task{Goal: "g", Workdir: "hello.txt"}},
		{"agent", protocol.Task{Goal: "g", Agent: "nobody"}},
		{"worktree", protocol.Task{Goal: "g", Worktree: true}},
	} {
		refused(f, protocol.TaskStart, protocol.TaskStartParams{Task: test.task}, protocol.CodeMalformedRequest, `member "`+test.member+`"`)
	}
	equal(t, "sessions", len(call(f, protocol.SessionsList, protocol.SessionsListParams{All: true}).Sessions), 0)
}

func TestATaskIsHeldToItsEnvelope(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(
		tool("file.read", `{"path":"hello.txt"}`), put("web/in.txt", "x"), put("out.txt", "x"), put("web/link/out.txt", "x"), put("web/a.lock", "x"),
		tool("web.fetch", `{"url":"http://example.invalid/"}`), tool("shell.exec", `{"command":"true","unsandboxed":true}`),
		shell("echo x > here.txt; echo x > ../there.txt"), tool("task", `{"goal":"more"}`),
	), says("done")))
	f.needsSandbox()
	f.write("web/keep", "")
	if err := os.Symlink("..", filepath.Join(f.options.Workspace.Root, "web/link")); err != nil {
		t.Fatal(err)
	}
	run := f.task(protocol.Task{
		Goal: "go", Workdir: "web/", Risk: protocol.RiskHigh, Deliverable: "A tidy page.", ForbiddenActions: []string{"file.write *.lock", "be rude"},
	})
	equal(t, "mode", run.Mode, protocol.ModeAutonomous)
	contains(t, "warnings", strings.Join(run.Warnings, "\n"), `not enforced: ["be rude"]`)
	const outside = "deny (task envelope)"
	equal(t, "verdicts", verdicts(f.finish(run.RunID, protocol.StatusFinished)), strings.Join([]string{
		"allow", "allow", outside, outside, `deny (deny "file.write *.lock" (the task's envelope))`, outside, outside, "allow", outside,
	}, ", "))
	equal(t, "files", f.read("web/in.txt")+f.read("web/here.txt")+f.read("there.txt")+f.read("out.txt"), "xx\n<absent><absent>")
	contains(t, "the prompt", f.lastRequest().System, "A tidy page.")
	contains(t, "the prompt", f.lastRequest().System, "read_plato_state; leave_workdir; file.write *.lock; be rude")
	equal(t, "a tool that is not allowed is offered", offers(f.lastRequest(), "web_fetch"), false)

	f.restart()
	again := f.followUp(run.SessionID, "again")
	contains(t, "a later message", verdicts(f.finish(again.RunID, protocol.StatusFinished)), outside)
	f.verifies(run.SessionID)
}

func TestRiskCapsTheMode(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	for _, test := range []struct {
		task protocol.Task
		want protocol.Mode
	}{
		{protocol.Task{}, protocol.ModeSuggesting},
		{protocol.Task{Risk: protocol.RiskLow}, protocol.ModeLocked},
		{protocol.Task{Risk: protocol.RiskHigh, RoleScope: protocol.RoleOrder}, protocol.ModeLocked},
		{protocol.Task{Risk: protocol.RiskHigh, RoleScope: protocol.RolePublic}, protocol.ModeLocked},
		{protocol.Task{Risk: protocol.RiskHigh, RoleScope: protocol.RoleSystem}, protocol.ModeAutonomous},
	} {
		test.task.Goal = "go"
		run := call(f, protocol.TaskStart, protocol.TaskStartParams{Task: test.task, RunOptions: protocol.RunOptions{Wait: true}})
		equal(t, "mode", run.Mode, test.want)
		raised := call(f, protocol.SessionMode, protocol.SessionModeParams{SessionID: run.SessionID, Mode: protocol.ModeAutonomous})
		equal(t, "the mode once raised", raised.Mode, test.want)
	}
}

func TestMemoryScopeDecidesTheContext(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	f.write("AGENTS.md", "WORKSPACE")
	f.write("../home/.config/plato/AGENTS.md", "PERSONAL")
	parent := f.askAndWait("CONVERSATION")
	for scope, want := range map[protocol.MemoryScope]string{
		"none": "", "public": "WORKSPACE", "task": "WORKSPACE SUMMARY", "owner": "WORKSPACE SUMMARY PERSONAL CONVERSATION",
	} {
		call(f, protocol.TaskStart, protocol.TaskStartParams{
			Task: protocol.Task{Goal: "go", MemoryScope: scope, MemorySummary: "SUMMARY"}, ParentSessionID: parent.SessionID, RunOptions: protocol.RunOptions{Wait: true},
		})
		var got []string
		for _, word := range []string{"WORKSPACE", "SUMMARY", "PERSONAL", "CONVERSATION"} {
			if strings.Contains(string(f.lastRequest().Body), word) {
				got = append(got, word)
			}
		}
		equal(t, string(scope), strings.Join(got, " "), want)
	}
}

func TestATaskTimesOut(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(scripted.Reply{Text: "thinking", Hang: true}))
	refused(f, protocol.TaskStart, protocol.TaskStartParams{
		Task: protocol.Task{Goal: "go", TimeoutMS: new(uint32(30))}, RunOptions: protocol.RunOptions{Wait: true},
	}, protocol.CodeRunFailed, "timed out after 30ms")
}

func TestOneTaskAFolderUnlessItHasAWorktree(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(put("hello.txt", "changed\n")), says("done")))
	f.git("init", "-q")
	f.git("add", ".")
	f.git("commit", "-qm", "first")
	first := f.task(protocol.Task{Goal: "go"})
	next[*protocol.ApprovalRequested](f, first.RunID, 1)
	apart := f.task(protocol.Task{Goal: "go", Worktree: true})
	contains(t, "why it asks", next[*protocol.ApprovalRequested](f, apart.RunID, 1).Reason, "in the worktree of "+apart.Worktree.Branch)

	f.restart()
	refused(f, protocol.TaskStart, protocol.TaskStartParams{Task: protocol.Task{Goal: "go"}}, protocol.CodeOverload, first.RunID)
	f.decide(apart.RunID, "call_1", protocol.DecisionGrant, "")
	f.finish(apart.RunID, protocol.StatusFinished)
	inWorktree := func() string { return string(must(os.ReadFile(filepath.Join(apart.Worktree.Path, "hello.txt")))) }
	equal(t, "files", f.read("hello.txt")+inWorktree(), "hello\nchanged\n")
	contains(t, "branches", f.git("branch"), apart.Worktree.Branch)
	undone := call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: apart.RunID}})
	equal(t, "where it was undone", undone.Worktree, apart.Worktree.Path)
	equal(t, "after an undo", inWorktree(), "hello\n")

	call(f, protocol.RunCancel, protocol.RunParams{RunID: first.RunID})
	f.finish(first.RunID, protocol.StatusCanceled)
	f.task(protocol.Task{Goal: "go"})
}

func TestATaskCommitsInItsWorktree(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(shell("echo x > new.txt && git add . && git -c user.name=T -c user.email=t@example.com commit -qm work")), says("done")))
	f.needsSandbox()
	f.git("init", "-q")
	f.git("add", ".")
	f.git("commit", "-qm", "first")
	run := f.task(protocol.Task{Goal: "go", Worktree: true, Risk: protocol.RiskHigh})
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "the branch", f.git("log", "--format=%s", run.Worktree.Branch), "work\nfirst\n")
	equal(t, "the user's checkout", f.git("log", "--format=%s")+f.git("status", "--short"), "first\n")
}

func TestAWorktreeIsNoWayToTheWorkspacesSecrets(t *testing.T) {
	t.Parallel()
	var root string
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		return scripted.Steps(calls(shell("cat "+root+"/hello.txt "+root+"/.env")), says("done"))(r)
	})
	f.needsSandbox()
	root = f.options.Workspace.Root
	f.git("init", "-q")
	f.git("add", ".")
	f.git("commit", "-qm", "first")
	f.write(".env", "SECRET=a-long-enough-one-to-be-seen\n")
	// The host's /tmp, where the workspace lies, is hidden anyway unless a part of it is asked for.
	const config = "../home/.config/plato/config.toml"
	f.write(config, f.read(config)+fmt.Sprintf("\n[sandbox]\nwritable = [%q]", root))
	params := protocol.TaskStartParams{Task: protocol.Task{Goal: "go", Worktree: true, Risk: protocol.RiskHigh}, RunOptions: protocol.RunOptions{Key: "once", Wait: true}}
	run := call(f, protocol.TaskStart, params)
	contains(t, "its output", told(f.lastRequest()), "hello\n# hidden by the sandbox")
	equal(t, "a repeated request's worktree", *call(f, protocol.TaskStart, params).Worktree, *run.Worktree)
}

func TestAnAllowListDoesNotWidenForWordsItDoesNotKnow(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(put("a.txt", "a")), says("done")))
	run := f.task(protocol.Task{Goal: "go", Risk: protocol.RiskHigh, AllowedActions: []string{"read_repo", "search the code"}})
	equal(t, "beside a known action", verdicts(f.finish(run.RunID, protocol.StatusFinished)), "deny (task envelope)")
	run = f.task(protocol.Task{Goal: "go", Risk: protocol.RiskHigh, AllowedActions: []string{"mend the tests"}})
	contains(t, "warnings", fmt.Sprint(run.Warnings), "the defaults hold")
	equal(t, "in prose alone", verdicts(f.finish(run.RunID, protocol.StatusFinished)), "allow")
}
