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

// arrange runs a script in the workspace, as its user would.
func (f *fixture) arrange(script string) {
	f.t.Helper()
	cmd := exec.CommandContext(f.ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env = f.options.Workspace.Root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.options.Env["HOME"]}
	if output, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// asksToWrite has an autonomous run write each file, and denies it after a look at the rule that asked.
func asksToWrite(t *testing.T, rule string, files []string, arrange func(*fixture), config ...string) {
	writes := []scripted.Call{editHello}
	for _, file := range files {
		writes = append(writes, tool("file.write", fmt.Sprintf(`{"path":%q,"content":"x"}`, file)))
	}
	f := prepare(t, scripted.Steps(calls(writes...), says("ok")), config...)
	arrange(f)
	f.start()
	run := f.askAutonomously()
	for i, file := range files {
		request := next[*protocol.ApprovalRequested](f, run.RunID, i+1)
		equal(t, "the call and grant for "+file, request.ToolCallID+request.Grant, fmt.Sprint("call_", i+2))
		f.decide(run.RunID, request.ToolCallID, protocol.DecisionDeny, "no")
	}
	equal(t, "questions", strings.Count(rules(f.finish(run.RunID, protocol.StatusFinished)), "require_approval by "+rule), len(files))
}

func TestWritingWhatGitRunsAsks(t *testing.T) {
	t.Parallel()
	needsGit(t)
	asksToWrite(t, "protected path", []string{".githooks/pre-commit", "check.sh", "shared.cfg", "more.cfg", "lib-hooks/pre-push"}, func(f *fixture) {
		f.arrange(`git init -q; git config core.hooksPath .githooks; git config include.path ../shared.cfg; git config -f shared.cfg include.path more.cfg
			mkdir .githooks; ln -s ../check.sh .githooks/pre-push; git init -q lib; git -C lib config core.hooksPath ../lib-hooks`)
	})
}

func TestWritingAConfigBehindALinkAsks(t *testing.T) {
	t.Parallel()
	asksToWrite(t, "protected path", []string{"conf/found.toml", "conf/named.toml", "conf/user.toml"}, func(f *fixture) {
		f.arrange(`mkdir conf; touch conf/named.toml; ln -s conf/found.toml plato.toml; ln -s conf/named.toml team.toml
			mv ~/.config/plato/config.toml conf/user.toml; ln -s $PWD/conf/user.toml ~/.config/plato/config.toml`)
		f.options.ConfigPath = "team.toml"
	})
}

func TestOverwritingAHiddenFileAsks(t *testing.T) {
	t.Parallel()
	asksToWrite(t, "hidden file", []string{".env", ".env.test", "dump.sql"}, func(f *fixture) { f.arrange("touch .env .env.test dump.sql") },
		"[policy]", "allow = ['file.write', 'file.read .env.test']", "deny = ['file.read *.sql']")
}

func TestAWorkspaceAroundTheHomeFolderKeepsItsSecretsAndItsLedger(t *testing.T) {
	t.Parallel()
	f := prepare(t, scripted.Steps(calls(
		tool("file.read", `{"path":"home/.npmrc"}`), tool("file.read", `{"path":"home/.config/gh/hosts.yml"}`),
		tool("file.search", `{"pattern":"token|base_url"}`), tool("file.read", `{"path":"state/ledger.db"}`),
		tool("file.write", `{"path":"state/ledger.db","content":"x"}`), tool("file.write", `{"path":"home/.config/plato/config.toml","content":"x"}`),
	), says("ok")), "[policy]", "allow = ['file.read **/ledger.db']")
	f.options.Workspace.Root = filepath.Dir(f.options.Workspace.Root)
	f.arrange("mkdir ~/.config/gh; echo token: correct-horse | tee ~/.npmrc >~/.config/gh/hosts.yml")
	f.start()
	run := f.askAutonomously()
	equal(t, "what asks", next[*protocol.ApprovalRequested](f, run.RunID, 1).ToolCallID, "call_6")
	f.decide(run.RunID, "call_6", protocol.DecisionDeny, "no")
	f.finish(run.RunID, protocol.StatusFinished)
	for i, want := range []string{"may hold secrets", "may hold secrets", "No matches", "Plato's own state", "Plato's own state"} {
		contains(t, fmt.Sprint("result ", i+1), f.lastRequest().Results()[i].Text, want)
	}
}

func TestRulesForWritesBindCommands(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(shell("for f in migrations/1.sql migrations/2.sql sub/go.sum hello.txt; do echo new >$f; done; mv sub s")), says("ok")),
		"[policy]", "deny = ['file.write migrations/**']", "ask = ['file.edit go.sum']")
	f.needsSandbox()
	f.arrange("mkdir migrations sub; echo old | tee migrations/1.sql >sub/go.sum")
	f.finish(f.askAutonomously().RunID, protocol.StatusFinished)
	equal(t, "files", f.read("migrations/1.sql")+f.read("migrations/2.sql")+f.read("sub/go.sum")+f.read("hello.txt"), "old\n<absent>old\nnew\n")
}

func TestAReadOnlyCommandAsksBeforeItFollowsALinkOut(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	f.needsSandbox()
	f.arrange("touch ../notes; mkdir sub; ln -s ../notes out; ln -s ../../notes sub/far; ln -s ../home up; ln -s hello.txt in")
	for want, commands := range map[protocol.Verdict][]string{
		protocol.VerdictAllow: {"cat in", "cat *.txt", "ls -la", "grep -rn 'x[a-z]*' .", "cd sub && ls"},
		protocol.VerdictRequireApproval: {
			"cat out", "cat o*", "cat [!a]ut", "ls up/.config", "cd sub; cat far", "grep -fout in", "grep --file=out in", "grep -nR x .", "diff . sub", "find -L .",
		},
	} {
		for _, command := range commands {
			equal(t, command, call(f, protocol.PolicyCheck, protocol.PolicyCheckParams{Command: command}).Decision, want)
		}
	}
}
