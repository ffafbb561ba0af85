package daemon

import (
	"fmt"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

// installing has a model that installs, without naming a host, from a registry at site.
func installing(t *testing.T, site string) *fixture {
	f := prepare(t, scripted.Steps(calls(shell("sh ./npm || ./npm install")), says("ok")))
	f.needsSandbox()
	f.write("npm", "curl -sS "+site)
	f.write("../home/.npmrc", "registry=http://"+site)
	return f
}

func TestAnAutonomousInstallAsksOnlyWhereAPersonAnswers(t *testing.T) {
	t.Parallel()
	site := localSite(t)
	grant := func(f *fixture, run protocol.RunResult) *protocol.ApprovalRequested {
		asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
		call(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: asked.ToolCallID, Decision: "grant"})
		return asked
	}

	f := installing(t, site)
	f.start()
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "go", RunOptions: protocol.RunOptions{Mode: protocol.ModeAutonomous, Attended: true}})
	equal(t, "with a person there", grant(f, run).Grant, "network registries")
	contains(t, "the install", hostsOf(f.finish(run.RunID, protocol.StatusFinished)), fmt.Sprintf("&{[%s] []}", site))

	f = installing(t, site)
	f.commitAll()
	f.start()
	equal(t, "with nobody there", hostsOf(f.finish(f.askAutonomously().RunID, protocol.StatusFinished)), "<nil>")
	run = call(f, protocol.RunStart, protocol.RunStartParams{Question: "go", Draft: true})
	equal(t, "in a draft", grant(f, run).Grant, "network registries")
	equal(t, "the draft's install", hostsOf(f.finish(run.RunID, protocol.StatusFinished)), fmt.Sprintf("&{[%s] []}", site))

	allowed := protocol.RunStartParams{Question: "go", Draft: true, RunOptions: protocol.RunOptions{AllowHosts: []string{"Registries"}}}
	equal(t, "one that was allowed at its start", hostsOf(f.finish(call(f, protocol.RunStart, allowed).RunID, protocol.StatusFinished)), fmt.Sprintf("&{[%s] []}", site))
	equal(t, "the run after that", hostsOf(f.finish(f.askAutonomously().RunID, protocol.StatusFinished)), "<nil>")
}

func TestACommandAfterAnEditIsOfferedItsPrefix(t *testing.T) {
	t.Parallel()
	lines := calls(shell("echo x > a"), shell("echo x > plato.toml; mkdir b"), shell("mkdir c; echo x > a"), shell("echo y >> a; mkdir d"), shell("echo z >> a; mkdir e"))
	f := serve(t, scripted.Steps(lines, says("ok")))
	f.needsSandbox()
	run := f.ask("go")
	for nth, wider := range []string{"file.write **", "", "", "shell.exec mkdir"} {
		asked := next[*protocol.ApprovalRequested](f, run.RunID, nth+1)
		answer := protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: asked.ToolCallID, Decision: "grant"}
		if wider == "" {
			equal(t, "what is offered for "+asked.ToolCallID, len(asked.Options()) > 1, false)
		} else {
			answer.Remember, answer.GrantRule = protocol.ScopeSession, wider
		}
		call(f, protocol.ApprovalDecide, answer)
	}
	equal(t, "the questions", len(only[*protocol.ApprovalRequested](f.finish(run.RunID, protocol.StatusFinished))), 4)
}

func TestAnInstallThatAddsAGitHookGoesOnWithoutIt(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(shell("./npm ci"), shell("./npm -v"), shell("echo new >.git/hooks/pre-push")), says("ok")))
	f.needsSandbox()
	f.arrange(`git init -q; echo old >.git/hooks/pre-commit; printf 'test $1 = -v || { cd .git/hooks && mv pre-commit kept && echo new >pre-commit && cat kept; }' >npm; chmod +x npm`)
	results := only[*protocol.ToolFinished](f.finish(f.askAutonomously().RunID, protocol.StatusFinished))
	contains(t, "the install", results[0].Result.Data.Text, "old\n\n[sandbox: git's hooks are read-only")
	equal(t, "its exit code", *results[0].Result.Data.ExitCode, 0)
	equal(t, "one that adds none", results[1].Result.Data.Text, "[exit code 0]")
	contains(t, "any other command", results[2].Result.Data.Text, "The sandbox keeps git's hooks read-only")
	equal(t, "the hooks", f.read(".git/hooks/pre-commit")+f.read(".git/hooks/kept")+f.read(".git/hooks/pre-push"), "old\n<absent><absent>")
}

func TestABuildAsksForTheRegistriesWhileGoLacksAModule(t *testing.T) {
	t.Parallel()
	const manifest = "module a\n\nrequire (\r\n\tb.test/Big v1.0.0\r\n\tc.test/c v1.0.0 // indirect\n)\nrequire d.test/d v1.0.0\nreplace d.test/d => ./d\n"
	for file, want := range map[string]string{
		"other": "shell.exec make test, and network registries",
		"../home/go/pkg/mod/b.test/!big@v1.0.0/go.mod": "shell.exec make test",
		"vendor/modules.txt":                           "shell.exec make test",
	} {
		f := prepare(t, scripted.Steps(calls(shell("make test | tail")), says("ok")))
		f.needsSandbox()
		f.write("../home/.npmrc", "registry=http://registry.test")
		f.write("go.mod", manifest)
		f.write(file, "")
		f.start()
		offered := next[*protocol.ApprovalRequested](f, f.ask("go").RunID, 1).Options()
		equal(t, "with "+file, offered[len(offered)-1], want)
	}
}
