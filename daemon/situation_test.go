package daemon

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/daemon/internal/host/textfile/filetest"
	"plato/protocol"
)

// toldIn joins the messages that the model has had in the user's role.
func toldIn(r *scripted.Request) string {
	var texts []string
	for _, message := range r.Messages {
		if message.Role == "user" {
			texts = append(texts, message.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func TestTheModelIsToldWhereItStandsAndThenOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(says("done")))
	f.write("apps/AGENTS.md", "Use tabs.")
	f.write("apps/web/AGENTS.md", "Use pnpm.")
	inFolder := protocol.RunOptions{Wait: true, Folder: "apps/web"}
	id := call(f, protocol.RunStart, protocol.RunStartParams{Question: "one", RunOptions: inFolder}).SessionID
	first := f.lastRequest()
	for _, fact := range []string{"day 2", `"apps/web"`, "Mode: suggesting", "Sandbox: ", "not a git repository"} {
		contains(t, "the prompt", first.System, fact)
	}
	equal(t, "the instructions", regexp.MustCompile(`(?s)^one.*Use tabs.*Use pnpm.$`).MatchString(toldIn(first)), true)

	f.restart()
	call(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: "two", SessionID: &id, RunOptions: inFolder})
	equal(t, "with nothing new", toldIn(f.lastRequest()), toldIn(first)+"\ntwo")

	f.git("init", "-qb", "topic")
	inFolder.Mode = protocol.ModeLocked
	call(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: "three", SessionID: &id, RunOptions: inFolder})
	last := f.lastRequest()
	news := last.Messages[len(last.Messages)-2].Text
	equal(t, "the prompt", last.System, first.System)
	equal(t, "the news", regexp.MustCompile(`<tool_data>\nMode: locked.*\nGit: branch .*topic`).MatchString(news), true)

	for _, folder := range []string{"..", "missing"} {
		refused(f, protocol.RunStart, protocol.RunStartParams{Question: "q", RunOptions: protocol.RunOptions{Folder: folder}}, protocol.CodeMalformedRequest, `"folder"`)
	}
}

func TestASubagentIsToldWhereItStands(t *testing.T) {
	t.Parallel()
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		if r.Question() == "delegate" && r.Step() == 0 {
			return calls(tool("task", `{"description":"Look around","prompt":"look","workdir":"web"}`))
		}
		return says("done")
	})
	f.write("web/AGENTS.md", "Use pnpm.")
	f.askAndWait("delegate")
	child := f.model.Requests()[1]
	contains(t, "its prompt", child.System, "Date: ")
	contains(t, "its messages", toldIn(child), "Use pnpm.")
}

func TestTheFixedPromptAndToolsStayUnder8KB(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"claude-sonnet", "gpt-5"} { // which are offered different tools
		f := serve(t, scripted.Steps(says("done")))
		call(f, protocol.RunStart, protocol.RunStartParams{Question: "q", RunOptions: protocol.RunOptions{Wait: true, Model: model}})
		_, facts, _ := strings.Cut(f.lastRequest().System, "<tool_data>\n") // which are not fixed
		if size := len(f.lastRequest().Body) - len(facts); size > 8000 {
			t.Errorf("the prompt and the tools of %s have %d bytes", model, size)
		}
	}
}

// runsCommands has the model make the call that each question is.
func runsCommands(t *testing.T, config ...string) (f *fixture, run func(input string) protocol.ToolData, sessionID string) {
	f = serve(t, func(r *scripted.Request) scripted.Reply {
		if name, input, isCall := strings.Cut(r.Question(), " "); isCall && r.Step() == 0 {
			return calls(tool(name, input))
		}
		return says("done")
	}, config...)
	sessionID = call(f, protocol.SessionNew, protocol.Empty{}).SessionID
	return f, func(input string) protocol.ToolData {
		t.Helper()
		id := call(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: input, SessionID: &sessionID}).RunID
		for _, body := range f.events(id, func(body protocol.Body) bool {
			if asked, ok := body.(*protocol.ApprovalRequested); ok {
				f.decide(id, asked.ToolCallID, protocol.DecisionGrant, "")
			}
			return false
		}) {
			if finished, ok := body.(*protocol.ToolFinished); ok {
				return finished.Result.Data
			}
		}
		return protocol.ToolData{Text: f.lastRequest().Results()[0].Text}
	}, sessionID
}

func TestAJobTakesInputUnderTheRulesAndItsEndIsToldOnce(t *testing.T) {
	t.Parallel()
	f, run, id := runsCommands(t, "[policy]\ndeny = ['shell.exec git push']")
	if err := filetest.MakePipe(filepath.Join(f.options.Workspace.Root, "gate")); err != nil {
		t.Fatal(err)
	}
	job := run(`shell.exec {"command":"read -r code; read -r _ <gate; exit $code","background":true,"interactive":true}`).Job.ID
	contains(t, "a denied line", run(`shell.exec {"job":"`+job+`","command":"git push"}`).Text, "Denied by policy")
	run(`shell.exec {"job":"` + job + `","command":"3"}`)
	f.write("gate", "\n")
	for !strings.Contains(toldIn(f.lastRequest()), "has ended") {
		f.followUp(id, "news?")
	}
	server := run(`shell.exec {"command":"sleep 600","background":true}`).Job.ID
	f.restart()
	f.followUp(id, "again")
	f.followUp(id, "again")
	for _, ended := range []string{job, server} {
		equal(t, "the notices of "+ended, strings.Count(toldIn(f.lastRequest()), "[The background job "+ended), 1)
	}
	contains(t, "the notice", toldIn(f.lastRequest()), "has ended: exit code 3")
}

func TestAHiddenFailureShowsInTheViewAndCutOutputGoesWithItsSession(t *testing.T) {
	t.Parallel()
	f, run, id := runsCommands(t)
	data := run(`shell.exec {"command":"(seq 20000; exit 2) | cat","description":"Count"}`)
	equal(t, "the exit code", *data.ExitCode, 0)
	items := call(f, protocol.SessionView, protocol.ViewParams{SessionID: id}).Items
	item := items[slices.IndexFunc(items, func(item protocol.ViewItem) bool { return item.Call != nil })]
	equal(t, "the call", string(item.State)+": "+item.Call.Outcome, "failed: exit code 0, but `(seq 20000; exit 2)` failed with 2")

	f.restart()
	contains(t, "the middle", run("shell.job "+regexp.MustCompile(`\{.*\}`).FindString(data.Text)).Text, "\n9999\n")
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: id})
	equal(t, "the logs", len(must(os.ReadDir(filepath.Join(f.options.Workspace.StateDir, "output")))), 0)
}

func TestAChangeOfModeIsToldAtTheNextStepAndOnce(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(tool("file.write", `{"path":"a","content":"a"}`)), calls(tool("file.list", `{}`)), says("done")))
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "q"})
	f.events(run.RunID, func(body protocol.Body) bool {
		if asked, ok := body.(*protocol.ApprovalRequested); ok {
			call(f, protocol.SessionMode, protocol.SessionModeParams{SessionID: run.SessionID, Mode: protocol.ModeLocked})
			f.decide(run.RunID, asked.ToolCallID, protocol.DecisionDeny, "")
		}
		return false
	})
	for step, want := range []int{0, 1, 1} {
		equal(t, "the tellings", strings.Count(toldIn(f.model.Requests()[step]), "Mode: locked"), want)
	}
}

func TestACallInAnotherAgentsWordsIsProposedInOurs(t *testing.T) {
	t.Parallel()
	steps := [][3]string{
		{"file.read", `{"file_path":"a"}`, `{"path":"a"}`},
		{"file.read", `{"limit":1,"path":"a"}`, `{"limit":1,"path":"a"}`},
		{"file.read", `{"file_path":"a","unheard_of":1}`, `{"file_path":"a","unheard_of":1}`},
		{"file.find", `{"pattern":"*.go"}`, `{"glob":"*.go"}`},
		{"plan.update", `{"explanation":"x","plan":[{"step":"Look","status":"pending"}]}`, `{"steps":[{"text":"Look","status":"pending"}]}`},
		{"plan.update", `{"todos":[{"content":"Look","activeForm":"Looking","status":"pending"}]}`, `{"steps":[{"text":"Look","status":"pending"}]}`},
	}
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		if r.Step() == len(steps) {
			return says("done")
		}
		return calls(tool(steps[r.Step()][0], steps[r.Step()][1]))
	})
	f.write("a", "a")
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "q"})
	proposals := only[*protocol.ToolCallProposed](f.events(run.RunID, func(protocol.Body) bool { return false }))
	for i, step := range steps {
		equal(t, "the proposed input", string(proposals[i].Call.Input), step[2])
	}
	contains(t, "what the model is shown of its own call", string(f.lastRequest().Body), "activeForm")
}

func TestAnImportHoldsWhereItsImporterDoes(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(says("done")))
	f.write("web/AGENTS.md", "Follow @../docs/style.md")
	f.write("docs/style.md", "Use tabs.")
	call(f, protocol.RunStart, protocol.RunStartParams{Question: "q", RunOptions: protocol.RunOptions{Wait: true, Folder: "web"}})
	contains(t, "the messages", toldIn(f.lastRequest()), `"docs/style.md" are imported by "web/AGENTS.md"`)
}
