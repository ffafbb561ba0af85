package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"plato/conformance/scripted"
	"plato/conformance/testenv"
	"plato/protocol"
)

func TestAnswerStreamsAndTypingSteers(t *testing.T) {
	gate := make(chan struct{})
	s := newSite(t, scripted.Sequence(
		scripted.Reply{Text: "Some **bold** 漢字", Gate: gate},
		scripted.Reply{Text: "Steered.", Usage: &scripted.Usage{InputTokens: 64_000, CostUSD: new(0.25)}}))
	sc := s.show(s.command("plato"), dark())
	sc.see("tiny · suggesting · 0% of 128k")
	sc.say("begin")
	sc.see("Some bold 漢字", "Esc cancels")
	sc.say("use tabs")
	sc.see("waiting: use tabs")
	close(gate)
	sc.see("▌ use tabs", "Steered.", "NOT waiting", idle, "50% of 128k", "$0.25")
	contains(t, s.lastRequest().Question(), "use tabs")
}

func TestEscCancelsAndGivesBackWhatWaited(t *testing.T) {
	s := newSite(t, scripted.Steps(scripted.Reply{Text: "Pondering", Hang: true}))
	sc := s.open()
	sc.say("begin")
	sc.see("Pondering")
	sc.say("later")
	sc.see("waiting: later")
	sc.press(esc)
	sc.see("Canceled.", "› later", "NOT waiting")
	contains(t, s.plato("sessions"), "canceled")
}

func TestLeavingDoesNotStopTheRun(t *testing.T) {
	gate := make(chan struct{})
	s := newSite(t, scripted.Sequence(scripted.Reply{Text: "Pondering", Gate: gate}))
	sc := s.open()
	sc.press("begin", enter, ctrlC) // before the daemon has the message
	sc.see("The run goes on.")
	<-sc.exited
	again := s.open("--continue=true")
	again.see("▌ begin", "Pondering", "Esc cancels")
	close(gate)
	again.see(idle)
	contains(t, s.plato("sessions"), "finished")
}

func (s *site) killDaemon() {
	var status protocol.DaemonStatusResult
	if err := json.Unmarshal([]byte(s.plato("call", "daemon/status")), &status); err != nil {
		s.t.Fatal(err)
	}
	daemon, err := os.FindProcess(status.PID)
	if err == nil {
		err = daemon.Kill()
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestKilledDaemonIsReplacedAndTheRunResumed(t *testing.T) {
	s := newSite(t, scripted.Sequence(scripted.Reply{Text: "Half an", Hang: true},
		call("client.plato.notify", `{"message":"back \u001b[2J again"}`), scripted.Reply{Text: "Whole."}))
	sc := s.open()
	sc.say("begin")
	sc.see("Half an")
	s.killDaemon()
	sc.see("Interrupted · /resume")
	sc.say("/resume")
	sc.see(`The model says: back \x1b[2J again`, "Whole.", "NOT Half an", idle)
}

func longWrite() scripted.Script {
	var content strings.Builder
	for i := range 40 {
		fmt.Fprintf(&content, `line %d\n`, i)
	}
	write := call("file.write", `{"path":"new.txt","content":"`+content.String()+`"}`)
	return scripted.Steps(write, scripted.Reply{Text: "Over."})
}

func TestApprovalScrollsAndIsDeniedWithAReason(t *testing.T) {
	s := newSite(t, longWrite())
	sc := s.open()
	sc.say("write")
	sc.see("Allow file.write?", "+line 0", "NOT +line 39")
	sc.press(pageDown, pageDown, pageDown)
	sc.see("+line 39", "NOT +line 0")
	sc.decide("n too long")
	sc.see("denied by ", " in plato-tui: too long", "Over.", "NOT Allow")
	contains(t, s.lastRequest().Results()[0].Text, "too long")
	if s.has("new.txt") {
		t.Error("a denied write was made")
	}
}

func TestASteerDropsTheCallThatIsShown(t *testing.T) {
	s := newSite(t, scripted.Sequence(call("file.write", `{"path":"new.txt","content":"x"}`), scripted.Reply{Text: "Heard."}))
	sc := s.open()
	sc.say("write")
	sc.see("Allow file.write?")
	sc.say("use tabs")
	sc.see("a new message came first", "Heard.", "NOT Allow")
	contains(t, s.lastRequest().Question(), "use tabs")
	if s.has("new.txt") {
		t.Error("a dropped write was made")
	}
}

func TestAlwaysSavesTheRuleShown(t *testing.T) {
	s := newSite(t, longWrite())
	sc := s.open()
	sc.say("write")
	sc.see("Always (a, w) would allow: file.write new.txt")
	sc.decide("w")
	sc.see("Over.", "Saved for this workspace")
	contains(t, s.plato("grants"), "workspace", "file.write new.txt")
}

func TestAlwaysSavesAWiderRuleByItsNumber(t *testing.T) {
	s := newSite(t, longWrite())
	sc := s.open()
	sc.say("write")
	sc.see("Always (a2, w2) would allow: all that matches file.write **")
	sc.decide("w2")
	sc.see("Over.", "Saved for this workspace")
	contains(t, s.plato("grants"), "workspace", "all that matches file.write **")
}

func TestTheWidestAnswerRaisesTheMode(t *testing.T) {
	s := newSite(t, scripted.Steps(call("file.write", `{"path":"one","content":"1"}`),
		call("file.write", `{"path":"two","content":"2"}`), scripted.Reply{Text: "Over."}))
	if verdict := s.plato("policy", "check", "ls"); !strings.Contains(verdict, "plain read-only command") {
		testenv.LacksSandbox(t, verdict)
	}
	sc := s.open()
	sc.say("write")
	sc.see("Type auto to allow, and stop asking inside the sandbox")
	sc.decide("auto")
	sc.see("Over.", "The mode is autonomous")
}

func TestAnswerIsForTheCallThatWasShown(t *testing.T) {
	s := newSite(t, scripted.Steps(call("file.write", `{"path":"one","content":"1"}`),
		call("file.write", `{"path":"two","content":"2"}`), scripted.Reply{Text: "Over."}))
	sc := s.open()
	sc.say("write")
	sc.see("+++ b/one", "y grant")
	sc.press("y")
	sc.see("› y")
	s.plato("approve")
	sc.see("granted by ", " in plato", "+++ b/two", "NOT +++ b/one", "y grant")
	sc.press(enter)
	sc.see("came while you typed")
	contains(t, s.plato("approvals"), "b/two")

	s.killDaemon()
	sc.press(enter)
	sc.see("Over.", "NOT Allow")
	if !s.has("two") {
		t.Error("the granted write was not made")
	}
}

func TestOutputIsLiveAndThenFolded(t *testing.T) {
	s := newSite(t, scripted.Steps(call("shell.exec", `{"command":"echo $((6*7)) sheep; cat gate; touch passed"}`), scripted.Reply{Text: "Over."}))
	gate := filepath.Join(s.root, "gate")
	if err := exec.Command("mkfifo", gate).Run(); err != nil {
		t.Fatal(err)
	}
	sc := s.open()
	sc.say("count")
	sc.see("Allow shell.exec?")
	sc.decide("y")
	sc.see("│ 42 sheep", "Running shell.exec")
	if err := os.WriteFile(gate, nil, 0); err != nil {
		t.Fatal(err)
	}
	sc.see("✓ shell.exec", "Over.", "NOT 42 sheep")
	sc.press(ctrlO)
	sc.see("│ 42 sheep")
}

func TestAnotherClientsRunsAreShown(t *testing.T) {
	s := newSite(t, answer)
	s.plato("run", "first")
	sc := s.open("-c")
	sc.see("Answer to first")
	s.plato("-c", "second")
	sc.see("▌ second", "Answer to second")
	s.plato("call", "session/delete", `{"session_id":"`+s.sessions()[0].SessionID+`"}`)
	sc.see("was deleted", "NOT Answer")
}

func TestViaSendsNoEnvironmentAndRunsNothingHere(t *testing.T) {
	s := newSite(t, answer)
	s.plato("run", "first")
	cmd := s.command("plato-tui")
	cmd.Args = []string{"plato-tui", "--via=plato proxy --workspace ."}
	cmd.Env = append(cmd.Env, "PLATO_CONFIG=missing.toml") // would refuse every run
	sc := s.show(cmd, dark())
	sc.say("far away")
	sc.see("Answer to far away")
	sc.say("!touch here")
	sc.see("on another machine")
}
