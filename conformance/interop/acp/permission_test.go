package acp

import (
	"os/user"
	"strings"
	"testing"

	"plato/conformance/internal/harness"
	"plato/conformance/scripted"
)

func TestAnEditAsksWithItsDiff(t *testing.T) {
	s := newSite(t, scripted.Steps(calls(harness.Call("file.edit", "path", "a.txt", "old_text", "two", "new_text", "2")), scripted.Reply{Text: "Done."}))
	s.write("a.txt", "one\ntwo\nthree")
	e := s.editor().newSession()
	diff := []string{`"type":"diff"`, `"path":"ROOT/a.txt"`, `"oldText":"one\ntwo\nthree"`, `"newText":"one\n2\nthree"`}

	reply := e.prompt("Edit")
	question := e.hears(asked)
	e.contains(question, diff...)
	e.contains(question, `"kind":"edit"`, `"line":2`, "allow_once", "allow_always", "reject_once")
	e.choose(question, "deny")
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	e.hears(`"status":"failed"`, "Denied by "+me.Username+" in plato-acp")
	e.hears(reply, endTurn)
	e.holds("a.txt", "one\ntwo\nthree")

	reply = e.prompt("Edit")
	e.choose(e.hears(asked), "once")
	e.contains(e.hears(`"status":"completed"`), diff...)
	e.hears(reply, endTurn)
	e.holds("a.txt", "one\n2\nthree")
}

func TestAlwaysSavesAGrant(t *testing.T) {
	for scope, asksInAnotherSession := range map[string]bool{"session": true, "workspace": false} {
		t.Run(scope, func(t *testing.T) {
			e := newSite(t, scripted.Steps(calls(harness.Shell("echo x | tee -a log", false)), scripted.Reply{Text: "Done."})).editor().newSession()
			reply := e.prompt("Log")
			question := e.hears(asked)
			e.contains(question, `"kind":"execute"`, "saves the rule: ", "shell.exec echo x | tee -a log") // a weaker sandbox is named between them
			e.choose(question, scope)
			e.hears(`"status":"completed"`, `x\n`)
			e.hears(reply, endTurn)
			e.hears(e.prompt("Again"), endTurn)
			e.heardTimes(1, asked)
			e.holds("log", "x\nx\n")

			reply = e.newSession().prompt("Elsewhere")
			if asksInAnotherSession {
				e.choose(e.hears(asked), "deny")
			}
			e.hears(reply, endTurn)
		})
	}
}

func TestAWiderRuleIsAnOption(t *testing.T) {
	e := newSite(t, scripted.Steps(calls(harness.Shell("touch a", false)), calls(harness.Shell("touch b", false)), scripted.Reply{Text: "Done."})).editor().newSession()
	reply := e.prompt("Mark")
	question := e.hears(asked)
	e.contains(question, "Always in this session: all that matches ")
	e.choose(question, "session-2")
	e.hears(reply, endTurn)
	e.heardTimes(1, asked)
	e.holds("b", "")
}

func TestTheWidestOptionRaisesTheMode(t *testing.T) {
	e := newSite(t, scripted.Steps(calls(harness.Shell("touch a", false)), calls(harness.Shell("cp a b", false)), scripted.Reply{Text: "Done."})).editor().newSession()
	reply := e.prompt("Mark")
	e.choose(e.hears(asked, "stop asking inside the sandbox"), "auto")
	e.hears(`"currentModeId":"autonomous"`)
	e.hears(reply, endTurn)
	e.heardTimes(1, asked)
	e.holds("b", "")
}

func TestAnApprovalAnsweredElsewhereIsWithdrawn(t *testing.T) {
	s := newSite(t, writeNote)
	e := s.editor().newSession()
	reply := e.prompt("Take a note")
	question := e.hears(asked)
	s.plato("deny", "--reason", "not now")
	e.hears(`"status":"failed"`, "not now")
	e.hears(reply, endTurn)
	e.hearsWithdrawn(question)

	// A click that comes too late does not answer the next run's call of the same name.
	reply = e.prompt("Take a note")
	next := e.hears(asked)
	e.choose(question, "once")
	e.choose(next, "deny")
	e.hears(reply, endTurn)
	e.holds("note.txt", "")
}

func TestCancelWithdrawsTheQuestion(t *testing.T) {
	e := newSite(t, writeNote).editor().newSession()
	reply := e.prompt("Take a note")
	question := e.hears(asked)
	e.cancel()
	e.hears(`/call_1"`, `"status":"failed"`)
	e.contains(e.hears(reply), `"stopReason":"cancelled"`)
	e.hearsWithdrawn(question)
	e.holds("note.txt", "")
}

func TestAnOptionThatWasNotOfferedDecidesNothing(t *testing.T) {
	e := newSite(t, writeNote).editor().newSession()
	reply := e.prompt("Take a note")
	e.choose(e.hears(asked), "sure")
	e.hears("The call still waits")
	e.holds("note.txt", "")
	e.plato("approve")
	e.hears(reply, endTurn)
	e.holds("note.txt", "noted\n")
}

func TestModes(t *testing.T) {
	s := newSite(t, writeNote)
	e := s.editor().newSession()
	e.heardTimes(1, `"currentModeId":"suggesting"`, `"id":"locked"`, `"id":"autonomous"`)

	s.plato("mode", "locked", "--session", e.session)
	e.hears("current_mode_update", `"locked"`)
	e.hears(e.prompt("Take a note"), endTurn)
	e.holds("note.txt", "")

	e.call("session/set_mode", `{"sessionId":"SESSION","modeId":"autonomous"}`, `"result"`)
	reply := e.prompt("Take a note")
	e.hears(`"status":"completed"`, `"type":"diff"`, `"newText":"noted\n"`)
	e.hears(reply, endTurn)
	e.holds("note.txt", "noted\n")
	e.heardTimes(0, asked)

	s.must(s.Configure("[policy]\nmax_mode = \"suggesting\""))
	e.call("session/set_mode", `{"sessionId":"SESSION","modeId":"autonomous"}`, `"error"`, "max_mode")
}

func TestACommandsOutputIsShownWhileItRuns(t *testing.T) {
	e := newSite(t, scripted.Steps(calls(harness.Shell(`printf 'ear\033[2J\fly\n'; sleep 600`, false)))).editor().newSession()
	reply := e.prompt("Run")
	e.choose(e.hears(asked), "once")
	if shown := e.hears(`"status":"in_progress"`, "ear", `ly\n`); strings.Contains(shown, `\u001b`) {
		t.Errorf("an escape sequence reached the editor: %s", shown)
	}
	e.cancel()
	e.hears(reply, "cancelled")
}
