package daemon

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/conformance/testenv"
	"plato/daemon/internal/workspace/worktree"
	"plato/protocol"
	"plato/protocol/client"
)

func (f *fixture) commitAll() {
	f.t.Helper()
	f.git("init", "-qb", "main")
	f.git("add", ".")
	f.git("commit", "-qm", "first")
}

// draft runs a new draft to its end.
func (f *fixture) draft(question string) protocol.RunResult {
	f.t.Helper()
	return call(f, protocol.RunStart, protocol.RunStartParams{Question: question, Draft: true, RunOptions: protocol.RunOptions{Wait: true}})
}

// readIn is read for a session's own folder.
func readIn(run protocol.RunResult, name string) string {
	content, err := os.ReadFile(filepath.Join(run.Worktree.Path, name))
	if err != nil {
		return "<absent>"
	}
	return string(content)
}

func TestADraftStartsFromTheFolderAsItIs(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(shell("git status --short --branch; git log --format=%s; echo new > new.txt; rm loose.txt")), says("done")))
	f.needsSandbox()
	f.write(".gitignore", "*.db\n")
	f.write(".gitattributes", "* text=auto\n")
	f.commitAll()
	f.write("hello.txt", "staged\r\n")
	f.git("add", "hello.txt")
	f.write("loose.txt", "loose\n")
	f.write("local.db", "rows\n")
	f.write(".env", "SECRET=a-long-enough-one-to-be-seen\n")
	run := f.draft("go")
	equal(t, "the mode", run.Mode, protocol.ModeAutonomous)
	contains(t, "git", told(f.lastRequest()), "## main\nM  hello.txt\n?? loose.txt\nfirst\n")
	equal(t, "the draft's files", readIn(run, "new.txt")+readIn(run, "local.db"), "new\nrows\n")
	equal(t, "the user's", f.read("new.txt")+f.read("loose.txt"), "<absent>loose\n")

	folder := worktree.Repository{Root: f.options.Workspace.Root, Env: []string{"PATH=" + os.Getenv("PATH")}}.Folder(*run.Worktree)
	git := func(args ...string) string { return must(folder.Run(f.ctx, worktree.Call{Args: args})) }
	equal(t, "the base", git("ls-tree", "-r", "--name-only", folder.Base), ".gitattributes\n.gitignore\nhello.txt\nloose.txt\n")
	equal(t, "its bytes", git("show", folder.Base+":hello.txt"), "staged\r\n")
	equal(t, "the changes", git("diff-tree", "-r", "--name-status", folder.Base, must(folder.Snapshot(f.ctx))), "D\tloose.txt\nA\tnew.txt\n")
	equal(t, "the user's changes", git("diff-tree", "-r", folder.Base, must(folder.SnapshotWorkspace(f.ctx))), "")
	f.verifies(run.SessionID)
}

// byQuestion has the model run each question as a command, with ROOT for the workspace.
func byQuestion(t *testing.T, config ...string) *fixture {
	var f *fixture
	f = serve(t, func(r *scripted.Request) scripted.Reply {
		question := strings.ReplaceAll(r.Question(), "ROOT", f.options.Workspace.Root)
		step := shell(question)
		if name, input, isTool := strings.Cut(question, " {\""); isTool && !strings.Contains(name, " ") {
			step = tool(name, `{"`+input)
		}
		return scripted.Steps(calls(step), says("done"))(r)
	}, config...)
	f.needsSandbox()
	return f
}

// output sends a message, and gives what came of its call.
func (f *fixture) output(run protocol.RunResult, message string) string {
	f.t.Helper()
	f.followUp(run.SessionID, message)
	return f.lastRequest().Results()[0].Text
}

// withDependencies adds an ignored folder that is too large to be copied.
func (f *fixture) withDependencies() {
	f.write(".gitignore", "deps/\n")
	f.write("deps/lib/index.js", "original\n")
	f.write("deps/lib/server.key", "a-long-enough-secret-to-be-seen\n")
	f.write("deps/large", "")
	if err := os.Truncate(filepath.Join(f.options.Workspace.Root, "deps/large"), 65<<20); err != nil {
		f.t.Fatal(err)
	}
	f.commitAll()
}

func (f *fixture) needsLayers(run protocol.RunResult) {
	if readIn(run, "deps/lib/index.js") != "<absent>" {
		testenv.LacksSandbox(f.t, "no overlay can be mounted here")
	}
}

func TestADraftStandsInForTheWorkspace(t *testing.T) {
	t.Parallel()
	f := byQuestion(t)
	f.write(".env", "SECRET=a-long-enough-one-to-be-seen\n")
	f.commitAll()
	root := f.options.Workspace.Root
	f.write("../home/.config/plato/config.toml", f.read("../home/.config/plato/config.toml")+fmt.Sprintf("\n[sandbox]\nwritable = [%q]", root))
	run, other := f.draft("echo first > ROOT/hello.txt"), f.draft("echo second > hello.txt")
	contains(t, "the prompt", f.lastRequest().System, fmt.Sprintf("in the folder %q", root))
	contains(t, "where commands are", f.output(run, "pwd; git rev-parse --show-toplevel; cat .env"), root+"\n"+root+"\n# hidden by the sandbox")
	contains(t, "a read", f.output(run, `file.read {"path":"ROOT/hello.txt"}`), "first")
	contains(t, "a read from outside", f.output(run, `file.read {"path":"../work/hello.txt"}`), "first")
	f.output(run, `file.write {"path":"ROOT/new.txt","content":"new"}`)
	equal(t, "the files", f.read("hello.txt")+f.read("new.txt")+readIn(run, "new.txt")+readIn(other, "hello.txt"), "hello\n<absent>newsecond\n")
	contains(t, "another draft", f.output(run, "cat "+other.Worktree.Path+"/.env"), "No such file")
	contains(t, "from the workspace", f.output(f.askAndWait("pwd"), `file.read {"path":"`+run.Worktree.Path+`/hello.txt"}`), "hidden")

	fork := call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: run.SessionID})
	f.restart()
	contains(t, "a fork's", f.output(protocol.RunResult{SessionID: fork.SessionID}, "cat hello.txt"), "first")
	f.output(run, `task {"goal":"echo below > sub.txt","workdir":"ROOT"}`)
	equal(t, "a subagent's", readIn(run, "sub.txt")+f.read("sub.txt"), "below\n<absent>")
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: fork.SessionID})
	refused(f, protocol.SessionDelete, protocol.SessionRef{SessionID: run.SessionID}, protocol.CodeConflict, "discard it first")
}

func TestADraftsGitIsItsOwn(t *testing.T) {
	t.Parallel()
	f := byQuestion(t)
	f.commitAll()
	f.git("config", "user.name", `A "B" C`)
	f.git("config", "user.email", "a@example.com")
	f.git("checkout", "-qb", "side")
	f.write("side.txt", "only on the side\n")
	f.git("add", ".")
	f.git("commit", "-qm", "side")
	f.git("checkout", "-q", "main")
	contents := func() string {
		list := exec.Command("sh", "-c", "find .git -type f -exec cksum {} + | sort")
		list.Dir = f.options.Workspace.Root
		return string(must(list.Output()))
	}
	before := contents()
	run := f.draft("echo x >> hello.txt; git commit -qam work; git branch new; git gc -q; for o in $(cat .git/objects/info/alternates)/??/*; do chmod u+w $o; echo x > $o; done")
	equal(t, "the user's .git", contents(), before)

	f.git("branch", "-D", "side")
	f.git("reflog", "expire", "--expire=now", "--all")
	f.git("gc", "-q", "--prune=now")
	contains(t, "in the sandbox", f.output(run, "git log -1 --format='%an %s'; git show side:side.txt; git fsck"), "A \"B\" C work\nonly on the side\n")
	equal(t, "outside it", f.git("-C", run.Worktree.Path, "show", "side:side.txt"), "only on the side\n")
}

func TestADraftOfAnUnusualRepository(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ arrange, command, want string }{
		"no commit": {"git init -qb trunk; git add .", "git status -sb", "## No commits yet on trunk\nA  hello.txt\n"},
		"a linked worktree": {
			"git init -qb main ../main; git -C ../main commit -qm first --allow-empty; mv hello.txt ..; git -C ../main worktree add -qb linked ../work; mv ../hello.txt .",
			"git add .; git commit -qm second; git log --format=%s; git branch", "second\nfirst\n* linked\n  main\n",
		},
		"a submodule, a nested repository and links": {
			"git init -q; git init -q ../lib; echo lib > ../lib/a; git -C ../lib add .; git -C ../lib commit -qm lib; git -c protocol.file.allow=always submodule -q add ../lib lib; " +
				"ln -s hello.txt link; git add .; git commit -qm first; git clone -q ../lib inner; mkdir empty; mkfifo pipe",
			"echo more >> lib/a; git -C lib commit -qam more; git -C inner log --format=%s; readlink link; ls -d empty; git status -s", "lib\nhello.txt\nempty\n M lib\n?? inner/\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := byQuestion(t)
			needsGit(t)
			f.write("../home/.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
			sh := func(script string) string {
				command := exec.Command("sh", "-c", script)
				command.Dir, command.Env = f.options.Workspace.Root, []string{"HOME=" + f.options.Env["HOME"], "PATH=" + os.Getenv("PATH")}
				output, _ := command.CombinedOutput()
				return string(output)
			}
			equal(t, "arranging", sh(test.arrange), "")
			const state = "git status -s; git log --all --oneline; git submodule status"
			before := sh(state)
			f.draft(test.command)
			contains(t, "its output", told(f.lastRequest()), test.want)
			equal(t, "the user's", sh(state), before)
		})
	}
}

func TestADraftNeedsTheTopOfARepository(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	needsGit(t)
	refused(f, protocol.RunStart, protocol.RunStartParams{Question: "go", Draft: true}, protocol.CodeMalformedRequest, "git init")
	f.git("init", "-q", "..")
	refused(f, protocol.RunStart, protocol.RunStartParams{Question: "go", Draft: true}, protocol.CodeMalformedRequest, "start Plato in "+filepath.Dir(f.options.Workspace.Root))
	equal(t, "what is left", fmt.Sprint(must(filepath.Glob(f.options.Env["HOME"]+"/.local/share/plato-agent/drafts/*/*"))), "[]")
}

func TestASnapshotRunsNothingOfTheModels(t *testing.T) {
	t.Parallel()
	f := byQuestion(t)
	f.write("dir/a", "a")
	f.commitAll()
	run := f.draft(`git init -q own; echo x > own/file; echo '* filter=mine' > own/.gitattributes; ` +
		`for key in core.fsmonitor filter.mine.clean; do git -C own config $key 'touch ROOT/ran'; done; rm -r dir; ln -s own dir; echo k > new.pem`)
	folder := worktree.Repository{Root: f.options.Workspace.Root, Env: []string{"PATH=" + os.Getenv("PATH")}}.Folder(*run.Worktree)
	for range 2 {
		now := must(folder.Snapshot(f.ctx))
		changes := must(folder.Run(f.ctx, worktree.Call{Args: []string{"diff-tree", "-r", "--name-status", folder.Base, now}}))
		equal(t, "the changes", changes, "A\tdir\nD\tdir/a\nA\town/.gitattributes\nA\town/file\n")
	}
	equal(t, "what ran", f.read("ran"), "<absent>")
}

func TestALargeIgnoredFolderIsALayer(t *testing.T) {
	t.Parallel()
	f := byQuestion(t)
	f.withDependencies()
	run := f.draft("cat deps/lib/*; echo changed > deps/lib/index.js; echo added > deps/added.js")
	f.needsLayers(run)
	contains(t, "what a command finds", told(f.lastRequest()), "original\n# hidden by the sandbox")
	contains(t, "a read", f.output(run, `file.read {"path":"deps/lib/index.js"}`), "changed")
	contains(t, "a search", f.output(run, `file.search {"pattern":"added","path":"deps"}`), "deps/added.js")
	f.output(run, `file.write {"path":"deps/written.js","content":"written\n"}`)
	f.restart()
	f.output(run, `shell.exec {"command":"mkfifo $TMPDIR/go $TMPDIR/done; echo job > deps/job.js; cat $TMPDIR/go deps/beside.js > $TMPDIR/done","background":true}`)
	contains(t, "beside a job", f.output(run, "echo beside > deps/beside.js; cat deps/{job,written}.js; cat $TMPDIR/done & echo > $TMPDIR/go; wait"), "job\nwritten\n\nbeside\n")
	equal(t, "the user's", f.read("deps/lib/index.js")+f.read("deps/added.js")+f.read("deps/written.js"), "original\n<absent><absent>")

	for _, input := range []string{`"network":true`, `"unsandboxed":true`} {
		asking := call(f, protocol.MessageAppend, protocol.MessageAppendParams{SessionID: &run.SessionID, Message: `shell.exec {"command":"cat deps/lib/index.js; ls -l /proc/self/fd | grep -cE 'mnt:|user:'",` + input + `}`})
		approval := next[*protocol.ApprovalRequested](f, asking.RunID, 1)
		equal(t, "it says whose files are in reach", strings.Contains(approval.Reason, "your own files"), approval.Reach == protocol.ReachUnsandboxed)
		f.decide(asking.RunID, approval.ToolCallID, protocol.DecisionGrant, "")
		f.finish(asking.RunID, protocol.StatusFinished)
		contains(t, input, f.lastRequest().Results()[0].Text, "changed\n0\n")
	}
	equal(t, "the copy that an unsandboxed command needed", readIn(run, "deps/added.js"), "added\n")
}

func TestADraftWithoutASandboxSaysSo(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(shell("pwd")), says("done")), "[sandbox]\nenabled = false")
	f.withDependencies()
	f.write(".venv/.gitignore", "*\n")
	f.write(".venv/pyvenv.cfg", "")
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "go", Draft: true})
	contains(t, "warnings", fmt.Sprint(run.Warnings), `nothing keeps them from your own files ".venv" was not copied`)
	contains(t, "why it asks", next[*protocol.ApprovalRequested](f, run.RunID, 1).Reason, "able to reach your own files")
	contains(t, "the prompt", f.lastRequest().System, fmt.Sprintf("in the folder %q", run.Worktree.Path))
	contains(t, "the prompt", f.lastRequest().System, `".venv" was not copied`)
	equal(t, "the dependencies", readIn(run, "deps/lib/index.js"), "original\n")
}

func TestADraftAsksForWhatActsOutsideIt(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(tool("client_count", `{}`)), says("done")), "[policy]\nallow = ['client.count']\nmax_mode = 'suggesting'")
	f.commitAll()
	c := f.dialRaw()
	c.request("1", "bindings/register", `{"client_id":"c","bindings":[{"id":"count","version":1,"input_schema":{"type":"object"},"output_schema":{"type":"integer"}}]}`)
	c.receive()
	run := must(client.Call(f.ctx, f.client, protocol.RunStart, protocol.RunStartParams{Question: "go", Draft: true}))
	equal(t, "the mode", run.Mode, protocol.ModeSuggesting)
	contains(t, "why it asks", next[*protocol.ApprovalRequested](f, run.RunID, 1).Reason, "able to reach your own files")
}

func TestTheSetUpCommandRunsOnceInTheSandbox(t *testing.T) {
	t.Parallel()
	f := byQuestion(t, "[draft]\nsetup = 'echo made >> made.txt; touch $HOME/../outside/x; echo no luck; exit 3'")
	f.write("../outside/keep", "")
	f.commitAll()
	run := f.draft("cat made.txt")
	contains(t, "what the model is told", string(f.lastRequest().Body), "and it failed")
	contains(t, "what the model is told", string(f.lastRequest().Body), `no luck\n[exit code 3]`)
	contains(t, "what people are shown", f.lastItem(run.SessionID, protocol.ItemNotice), "exit 3")
	f.followUp(run.SessionID, `task {"goal":"true"}`)
	f.askAndWait("pwd")
	equal(t, "what it made", readIn(run, "made.txt")+f.read("made.txt")+f.read("../outside/x"), "made\n<absent><absent>")
	f.verifies(run.SessionID)
}

func TestTheSetUpCommandWaitsWhileADraftIsLocked(t *testing.T) {
	t.Parallel()
	f := byQuestion(t, "[draft]\nsetup = 'echo made >> made.txt'")
	f.commitAll()
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "pwd", Draft: true, RunOptions: protocol.RunOptions{Wait: true, Mode: protocol.ModeLocked}})
	call(f, protocol.MessageAppend, protocol.MessageAppendParams{
		SessionID: &run.SessionID, Message: "pwd", RunOptions: protocol.RunOptions{Wait: true, Mode: protocol.ModeAutonomous},
	})
	equal(t, "what it made", readIn(run, "made.txt"), "made\n")
}

func TestARepositorysSetUpCommandNeedsTrust(t *testing.T) {
	t.Parallel()
	f := byQuestion(t)
	f.write("plato.toml", "[draft]\nsetup = 'touch made.txt'")
	f.commitAll()
	run := f.draft("pwd")
	contains(t, "warnings", fmt.Sprint(run.Warnings), "setup")
	equal(t, "what it made", readIn(run, "made.txt"), "<absent>")
}
