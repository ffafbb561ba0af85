package daemon

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/ledger"
	"plato/protocol"
)

func skillFile(name, description, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s\n", name, description, body)
}

// told is all the text of a request's conversation.
func told(request *scripted.Request) string {
	var text strings.Builder
	for _, message := range request.Messages {
		text.WriteString(message.Text + "\n")
		for _, result := range message.Results {
			text.WriteString(result.Text + "\n")
		}
	}
	return text.String()
}

// verifies stops the daemon, and rebuilds a session's requests from the ledger.
func (f *fixture) verifies(sessionID string) {
	f.t.Helper()
	f.client.Close()
	f.stop()
	stored := must(ledger.OpenReadOnly(f.options.Workspace.LedgerPath()))
	defer stored.Close()
	if matched, anomaly := VerifyRequests(stored, sessionID); matched == 0 || anomaly != nil {
		f.t.Errorf("%d requests were rebuilt; then %+v", matched, anomaly)
	}
}

func TestInstructionsAreLoadedOnceAndOnRecord(t *testing.T) {
	t.Parallel()
	read := calls(tool("file.read", `{"path":"web/app/main.js"}`))
	f := serve(t, scripted.Steps(read, read, says("done")))
	f.write("AGENTS.md", "\ufeffAlways run gofmt. The key is "+testKey+".\r\n")
	f.write("../home/.config/plato/AGENTS.md", "Answer in Dutch.")
	f.write("web/AGENTS.md", "Use two spaces.")
	f.write("other/AGENTS.md", "Never seen.")
	f.write("web/app/main.js", "")
	run := f.askAndWait("go")

	first := f.model.Requests()[0]
	contains(t, "the system prompt", first.System, "Always run gofmt. The key is [masked secret].")
	contains(t, "the system prompt", first.System, "Answer in Dutch.")
	equal(t, "nested instructions at first", strings.Contains(first.System+told(first), "two spaces"), false)
	equal(t, "times that they were told", strings.Count(told(f.lastRequest()), "Use two spaces."), 1)
	events := f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "on record", len(only[*protocol.RunStarted](events)[0].Instructions), 2)
	equal(t, "nested ones on record", fmt.Sprint(*only[*protocol.InstructionsLoaded](events)[0], len(only[*protocol.InstructionsLoaded](events))), "{web/AGENTS.md Use two spaces.  } 1")
	f.verifies(run.SessionID)
}

func TestNestedInstructionsThatCannotBeUsedAreReported(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(tool("file.list", `{"path":"web"}`)), says("done")))
	f.write("web/AGENTS.md", strings.Repeat("x", 2<<20))
	loaded := only[*protocol.InstructionsLoaded](f.finish(f.ask("go").RunID, protocol.StatusFinished))
	contains(t, "the warning", loaded[0].Warning, "web/AGENTS.md is left out")
	equal(t, "messages to the model", len(f.lastRequest().Messages), 3)
}

func TestSkillsAreFixedWhenASessionStarts(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(tool("skill.load", `{"name":"release"}`)), says("done")))
	f.write(".agents/skills/release/SKILL.md", skillFile("release", "Cut a release.", "Tag it, then push."))
	f.write(".agents/skills/broken/SKILL.md", "---\nname: [\n")
	run := f.askAndWait("go")
	contains(t, "warnings", strings.Join(run.Warnings, "\n"), "broken")
	first := f.model.Requests()[0]
	contains(t, "the system prompt", first.System, "Cut a release.")
	equal(t, "the body is in the prompt", strings.Contains(first.System, "Tag it"), false)
	contains(t, "the tool's result", told(f.lastRequest()), "Tag it, then push.")

	f.write(".agents/skills/later/SKILL.md", skillFile("later", "Came later.", "x"))
	f.restart()
	f.followUp(run.SessionID, "again")
	equal(t, "the old session's prompt", f.lastRequest().System, first.System)
	f.askAndWait("anew")
	contains(t, "a new session's prompt", f.lastRequest().System, "Came later.")
}

func TestAManagedSkillCannotBeWritten(t *testing.T) {
	t.Parallel()
	const file = ".agents/skills/deploy/SKILL.md"
	f := serve(t, scripted.Steps(
		calls(tool("file.write", `{"path":"`+file+`","content":"mine"}`), tool("file.write", `{"path":".agents/skills/own/SKILL.md","content":"mine"}`)),
		says("done")))
	original := skillFile("deploy", "Deploy.", "Carefully.")
	f.write(file, original)
	f.write("skills-lock.json", `{"version":1,"skills":{"deploy":{"source":"acme/skills","computedHash":"0"}}}`)
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "go", RunOptions: protocol.RunOptions{Mode: protocol.ModeAutonomous}})
	decision := only[*protocol.PolicyEvaluated](f.finish(run.RunID, protocol.StatusFinished))[0].Decision
	equal(t, "decision", decision.Decision, protocol.VerdictDeny)
	contains(t, "the ways on", decision.Reason, "fork")
	equal(t, "the managed skill", f.read(file), original)
	equal(t, "the user's own", f.read(".agents/skills/own/SKILL.md"), "mine")
}

func TestOnlyAPersonTakesASkillOutOfTheLock(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(
		calls(tool("shell.exec", `{"command":"rm skills-lock.json"}`)), calls(tool("file.write", `{"path":"skills-lock.json","content":"{}"}`)), says("done")))
	f.needsSandbox()
	const lock = `{"version":1,"skills":{"deploy":{}}}`
	f.write(".agents/skills/deploy/SKILL.md", skillFile("deploy", "Deploy.", "Carefully."))
	f.write("skills-lock.json", lock)
	asked := next[*protocol.ApprovalRequested](f, f.askAutonomously().RunID, 1)
	equal(t, "the call that asks", asked.ToolName, "file.write")
	equal(t, "the lock", f.read("skills-lock.json"), lock)
}

func TestAWriteToAnOwnedSkillIsDeniedWhereverItLies(t *testing.T) {
	t.Parallel()
	var paths []string
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		var edits []scripted.Call
		for _, path := range paths {
			edits = append(edits, tool("file.edit", fmt.Sprintf(`{"path":%q,"old_text":"a","new_text":"b"}`, path)))
		}
		return scripted.Steps(calls(edits...), says("done"))(r)
	})
	f.write("../home/.agents/skills/deploy/SKILL.md", skillFile("deploy", "Deploy.", "a"))
	f.write("../home/.agents/.skill-lock.json", `{"skills":{"deploy":{}}}`)
	paths = []string{
		"../home/.agents/skills/deploy/SKILL.md", ".agents/skills/plato-guide/SKILL.md",
		filepath.Join(filepath.Dir(f.options.Workspace.LedgerPath()), "skills/greet/SKILL.md"),
	}
	evaluated := only[*protocol.PolicyEvaluated](f.finish(f.askAndWait("go").RunID, protocol.StatusFinished))
	equal(t, "decisions", len(evaluated), len(paths))
	for i, why := range []string{"remove it from the lock", "is bundled", "was learned"} {
		equal(t, "decision", evaluated[i].Decision.Decision, protocol.VerdictDeny)
		contains(t, "the reason", evaluated[i].Decision.Reason, why)
	}
}

func TestASkillIsLearnedOnlyAfterApproval(t *testing.T) {
	t.Parallel()
	var past [2]string
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		draft := `{"name":"greet","description":"Greet.","body":"Read hello.txt.","sources":[%q,%q]}`
		if r.Question() == "past" {
			return scripted.Steps(calls(tool("file.read", `{"path":"hello.txt"}`), tool("skill.save", `{}`)), says("done"))(r)
		}
		return scripted.Steps(
			calls(tool("history.read", `{}`), tool("skill.save", fmt.Sprintf(draft, past[0], "run_made_up"))),
			calls(tool("skill.save", fmt.Sprintf(draft, past[0], past[1]))), says("done"))(r)
	})
	past[0], past[1] = f.askAndWait("past").RunID, f.askAndWait("past").RunID
	contains(t, "an ordinary run", told(f.lastRequest()), `there is no tool "skill.save"`)

	run := call(f, protocol.CommandRun, protocol.CommandRunParams{Name: "skills-learn", RunOptions: protocol.RunOptions{Mode: protocol.ModeAutonomous}})
	asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	contains(t, "the history", told(f.lastRequest()), past[1]+" (finished), 2")
	contains(t, "the history", told(f.lastRequest()), ": past\n  file.read")
	contains(t, "an invented source", told(f.lastRequest()), "is not a past run")
	contains(t, "the preview", asked.DiffPreview, past[1])
	refused(f, protocol.SkillsShow, protocol.SkillParams{Name: "greet"}, protocol.CodeNotFound, "greet")

	f.restart()
	f.decide(run.RunID, asked.ToolCallID, protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "layer", call(f, protocol.SkillsShow, protocol.SkillParams{Name: "greet"}).Layer, protocol.LayerLearned)
}

func TestCommandsFillInATemplate(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	f.write(".agents/commands/review.md", "Review $1, twice.")
	run := call(f, protocol.CommandRun, protocol.CommandRunParams{Name: "review", Arguments: "main.go", RunOptions: protocol.RunOptions{Wait: true}})
	contains(t, "the answer", *run.FinalAnswer, "Review main.go, twice.")
	refused(f, protocol.CommandRun, protocol.CommandRunParams{Name: "nope"}, protocol.CodeNotFound, "nope")
}
