package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"plato/conformance/scripted"
	"plato/protocol"
)

func TestAWiderOptionCoversLaterCalls(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(
		shell("touch 1.txt 2>&1 | tail -1"), shell("touch 2.txt"), editHello,
		tool("file.write", `{"path":"new.txt","content":"x"}`), tool("file.write", `{"path":"plato.toml","content":"x"}`),
	)))
	f.needsSandbox()
	run := f.ask("go")
	answer := func(callID, rule string) protocol.ApprovalDecideParams {
		return protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: callID, Decision: protocol.DecisionGrant, GrantRule: rule}
	}
	offered := func(nth int) string {
		asked := next[*protocol.ApprovalRequested](f, run.RunID, nth)
		return asked.ToolCallID + ": " + strings.Join(asked.Options(), ", ")
	}
	equal(t, "for a command", offered(1), "call_1: shell.exec touch 1.txt 2>&1 | tail -1, shell.exec touch")
	refused(f, protocol.ApprovalDecide, answer("call_1", "shell.exec bash"), protocol.CodeMalformedRequest, "offered")
	call(f, protocol.ApprovalDecide, answer("call_1", "shell.exec touch"))
	equal(t, "for an edit", offered(2), "call_3: file.write hello.txt, file.write **")
	f.restart()
	call(f, protocol.ApprovalDecide, answer("call_3", call(f, protocol.ApprovalsList, protocol.Empty{}).Approvals[0].Options()[1]))
	equal(t, "for a protected path", offered(3), "call_5: ")
	refused(f, protocol.ApprovalDecide, answer("call_5", "file.write **"), protocol.CodeMalformedRequest, "always asks")
	equal(t, "files", f.read("2.txt")+f.read("new.txt")+f.read("plato.toml"), "x<absent>")
	equal(t, "scope", call(f, protocol.GrantsList, protocol.Empty{}).Grants[0].Scope, protocol.ScopeSession)
}

func TestAnEditByRedirectionIsJudgedAsAnEdit(t *testing.T) {
	t.Parallel()
	asking := []string{
		"echo x > .claude/settings.json", "echo x > link", "echo x > .env", "echo x > frozen/a", "echo x > ../out", "echo x > li*",
		"cd .claude && echo x > settings.json", "cd .claude; > settings.json", "echo x > a; rm hello.txt", "echo x > a; echo x > link",
		"ln -s .claude/settings.json a; echo x > a",
	}
	all := []scripted.Call{shell("cat > new.txt <<'EOF'\n$one\nEOF"), shell("echo two >> new.txt && tail -1 new.txt && ln new.txt same.txt"),
		tool("shell.exec", `{"command":"echo x > settings.json","workdir":".claude"}`)}
	for _, line := range asking {
		all = append(all, shell(line))
	}
	f := serve(t, scripted.Steps(calls(all...), says("done")), "[policy]\nask = [\"file.write frozen\"]\nallow = [\"shell.exec ln\"]")
	f.needsSandbox()
	f.write(".claude/settings.json", "{}")
	if err := os.Symlink(".claude/settings.json", filepath.Join(f.options.Workspace.Root, "link")); err != nil {
		t.Fatal(err)
	}
	run := f.ask("go")
	first := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	call(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: first.ToolCallID, Decision: protocol.DecisionGrant, GrantRule: "file.write **"})
	for i := 2; i < len(all); i++ {
		asked := next[*protocol.ApprovalRequested](f, run.RunID, i)
		equal(t, "the next to ask", asked.ToolCallID, fmt.Sprint("call_", i+1))
		equal(t, "all edits are offered", slices.Contains(asked.Options(), "file.write **"), false)
		call(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: asked.ToolCallID, Decision: protocol.DecisionDeny})
	}
	equal(t, "the file", f.read("same.txt"), "$one\ntwo\n")
}

func TestAWaitingCallIsJudgedAgainWhenTheModeIsRaised(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(editHello, tool("file.write", `{"path":"plato.toml","content":"x"}`)), says("ok")))
	run := f.ask("go")
	raise := protocol.SessionModeParams{SessionID: run.SessionID, Mode: protocol.ModeAutonomous}
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	f.restart()
	call(f, protocol.SessionMode, raise)
	next[*protocol.ApprovalRequested](f, run.RunID, 2)
	call(f, protocol.SessionMode, raise)
	f.decide(run.RunID, "call_2", protocol.DecisionDeny, "")
	equal(t, "grants", len(only[*protocol.ApprovalGranted](f.finish(run.RunID, protocol.StatusFinished))), 1)
	equal(t, "files", f.read("hello.txt")+f.read("plato.toml"), "goodbye\n<absent>")
}

func TestAnAbsoluteGlobDoesNotLeadOutThroughALink(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	f.needsSandbox()
	root := f.options.Workspace.Root
	if err := os.Symlink(t.TempDir(), filepath.Join(root, "out")); err != nil {
		t.Fatal(err)
	}
	for glob, want := range map[string]protocol.Verdict{"/h*": protocol.VerdictAllow, "/o*": protocol.VerdictRequireApproval} {
		equal(t, glob, call(f, protocol.PolicyCheck, protocol.PolicyCheckParams{Command: "ls " + root + glob}).Decision, want)
	}
}

// The commands are only judged. With -v, it lists those that would go unasked.
func TestMostRealCommandsGoUnasked(t *testing.T) {
	t.Parallel()
	folder := os.Getenv("PLATO_TEST_COMMANDS")
	if folder == "" {
		t.Skip("set PLATO_TEST_COMMANDS to a folder with commands.jsonl")
	}
	data, err := os.ReadFile(filepath.Join(folder, "commands.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	f := serve(t, scripted.Echo)
	f.needsSandbox()
	f.write("plato.toml", "[policy]\nallow = ['shell.exec npm run check', 'shell.exec npm run build', 'shell.exec npm test']\n")
	call(f, protocol.WorkspaceTrust, protocol.TrustParams{})
	unasked, total := 0, 0
	for line := range strings.Lines(string(data)) {
		var command string
		if err := json.Unmarshal([]byte(line), &command); err != nil {
			t.Fatal(err)
		}
		total++
		decision := call(f, protocol.PolicyCheck, protocol.PolicyCheckParams{Command: strings.ReplaceAll(command, "{WORKSPACE}", f.options.Workspace.Root)})
		if decision.Decision == protocol.VerdictAllow {
			unasked++
			t.Logf("%s: %q", decision.Sandbox, command)
		}
	}
	if t.Logf("%d of %d go unasked", unasked, total); unasked < 260 {
		t.Error("at least 260 must")
	}
}

func TestAnApprovalNamesTheModeThatWouldAllowIt(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{"": "autonomous,autonomous,,,,", `max_mode = "suggesting"`: ",,,,,", "[sandbox]\nenabled = false": ",,,,,"} {
		all := []scripted.Call{
			editHello, shell("touch a"), tool("file.write", `{"path":"plato.toml","content":"x"}`), shell("rm hello.txt"),
			tool("shell.exec", `{"command":"touch a","unsandboxed":true}`), tool("shell.exec", `{"command":"touch a","hosts":["a.test"]}`),
		}
		f := serve(t, scripted.Steps(calls(all...), says("done")), "[policy]\nask = [\"shell.exec rm\"]\n"+config)
		if config == "" {
			f.needsSandbox()
		}
		run := f.ask("go")
		var modes []string
		for i := range all {
			asked := next[*protocol.ApprovalRequested](f, run.RunID, i+1)
			modes = append(modes, string(asked.AllowedIn))
			equal(t, "in the list", call(f, protocol.ApprovalsList, protocol.Empty{}).Approvals[0].AllowedIn, asked.AllowedIn)
			f.decide(run.RunID, asked.ToolCallID, protocol.DecisionDeny, "")
		}
		equal(t, "with "+config, strings.Join(modes, ","), want)
	}
}
