package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func TestWithAnExternalSandboxCommandsRunUnconfinedOnRecord(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(
		shell("echo new >hello.txt; touch ../outside"), tool("shell.exec", `{"command":"true","network":true,"unsandboxed":true}`), shell("git push"),
	), says("ok")))
	f.write("plato.toml", "[policy]\ndeny = ['shell.exec git push']")
	options := protocol.RunOptions{Mode: protocol.ModeAutonomous, ExternalSandbox: true}
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "go", RunOptions: options})
	events := f.finish(run.RunID, protocol.StatusFinished)
	contains(t, "decisions", rules(events), "allow by external sandbox; allow by external sandbox; deny by ")
	equal(t, "sandbox", only[*protocol.PolicyEvaluated](events)[0].Decision.Sandbox, protocol.SandboxNone)
	equal(t, "on record", only[*protocol.RunStarted](events)[0].Rules.ExternalSandbox, true)
	equal(t, "outside", f.read("../outside"), "")
	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: run.RunID}})
	equal(t, "undone", f.read("hello.txt"), "hello\n")
}

func TestOnlyTheUserCanCallTheMachineASandbox(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	const external = "[sandbox]\nenabled = false\nexternal = true\n"
	root, home := f.options.Workspace.Root, t.TempDir()
	f.write("plato.toml", external)
	f.write("ci/plato/config.toml", external)
	call(f, protocol.WorkspaceTrust, protocol.TrustParams{})
	for _, err := range []error{
		os.Mkdir(home+"/plato", 0o700), os.WriteFile(home+"/plato/config.toml", []byte(external), 0o600),
		os.Symlink(root+"/ci", home+"/in"), os.Symlink(home, root+"/out"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	check := func(mode protocol.Mode, path string, env protocol.Env) protocol.PolicyCheckResult {
		return call(f, protocol.PolicyCheck, protocol.PolicyCheckParams{Command: "make", Mode: mode, ConfigPath: path, Env: env})
	}
	for _, way := range []struct{ path, variable, value string }{
		{"", "A", "b"}, {"ci/plato/config.toml", "A", "b"}, {"", "PLATO_CONFIG", "ci/plato/config.toml"},
		{"", "XDG_CONFIG_HOME", filepath.Join(root, "ci")}, {"", "XDG_CONFIG_HOME", home + "/in"}, {"", "XDG_CONFIG_HOME", root + "/out"},
	} {
		result := check(protocol.ModeAutonomous, way.path, protocol.Env{way.variable: way.value})
		equal(t, fmt.Sprint(way), result.Decision, protocol.VerdictRequireApproval)
		contains(t, "warnings", fmt.Sprint(result.Warnings), "ignored sandbox.external")
		contains(t, "reason", result.Reason, "--external-sandbox")
	}
	users := protocol.Env{"XDG_CONFIG_HOME": home}
	equal(t, "the user's", check(protocol.ModeAutonomous, "", users).Decision, protocol.VerdictAllow)
	equal(t, "in a lower mode", check(protocol.ModeSuggesting, "", users).Decision, protocol.VerdictRequireApproval)
}
