package daemon

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"plato/conformance/scripted"
	"plato/protocol"
	"plato/protocol/endpoint"
)

func TestApprovalOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(editHello), says("done")))
	run := f.ask("edit it")
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	f.restart()
	equal(t, "shutdown_if_idle", call(f, protocol.ShutdownIfIdle, protocol.Empty{}).Result, protocol.RefusedActive)
	equal(t, "pending", call(f, protocol.DaemonStatus, protocol.Empty{}).PendingApprovals[0].ToolCallID, "call_1")
	f.decide(run.RunID, "call_1", protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "file", f.read("hello.txt"), "goodbye\n")
}

func TestRunThatLostItsKeyIsInterrupted(t *testing.T) {
	t.Parallel()
	f := prepare(t, scripted.Steps(calls(editHello), says("done")))
	env := maps.Clone(f.options.Env)
	delete(f.options.Env, "TEST_KEY")
	f.start()
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "edit it", RunOptions: protocol.RunOptions{Env: env}})
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	f.write("../home/.config/plato/config.toml", "not = [toml")
	f.restart()
	f.decide(run.RunID, "call_1", protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusInterrupted)
	refused(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID}, protocol.CodeRunFailed, "TEST_KEY")
	equal(t, "answer", *call(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID, Env: env, Wait: true}).FinalAnswer, "done")
}

func TestCutModelCallIsMadeAgain(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(scripted.Reply{Text: "half", Hang: true}, says("whole")))
	run := f.ask("go")
	next[*protocol.AssistantDelta](f, run.RunID, 1)
	f.restart()
	call(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID})
	events := f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "events", names(events), "run_started model_requested assistant_delta run_interrupted "+
		"run_resumed attempt_discarded model_requested assistant_delta model_responded run_finished")
	equal(t, "the second attempt's delta", *only[*protocol.AssistantDelta](events)[1],
		protocol.AssistantDelta{Turn: protocol.Turn{TurnID: "turn_1"}, DeltaIndex: 1, Text: "whole"})
	refused(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID}, protocol.CodeNotFound, "finished")
}

func TestStartedCommandIsNeverRunAgain(t *testing.T) {
	t.Parallel()
	for _, resume := range []bool{true, false} {
		f := serve(t, scripted.Sequence(calls(shell("echo ran >>log; echo ran; sleep 600"), readHello), says("done")))
		run := f.ask("go")
		next[*protocol.ApprovalRequested](f, run.RunID, 1)
		f.decide(run.RunID, "call_1", protocol.DecisionGrant, "")
		next[*protocol.ToolOutput](f, run.RunID, 1)
		f.restart()
		f.finish(run.RunID, protocol.StatusInterrupted)
		wantSecond := "hello"
		if resume {
			call(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID, Wait: true})
		} else {
			f.followUp(run.SessionID, "never mind")
			refused(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID}, protocol.CodeNotFound, "moved on")
			wantSecond = "Not run"
		}
		results := f.lastRequest().Messages[2].Results
		contains(t, "the command's result", results[0].Text, "outcome unknown")
		contains(t, "the next call's result", results[1].Text, wantSecond)
		equal(t, "log", f.read("log"), "ran\n")
	}
}

func TestSecondDaemonIsToldWhoHoldsTheWorkspace(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	held, ok := errors.AsType[*endpoint.HeldError](Serve(f.ctx, f.options))
	if !ok || held.Socket != f.options.Socket {
		t.Fatalf("got %+v", held)
	}
	f.askAndWait("the first still serves")
}

func TestIdleDaemonLeaves(t *testing.T) {
	t.Parallel()
	f := prepare(t, scripted.Echo)
	f.options.IdleExit = time.Millisecond
	if err := Serve(f.ctx, f.options); err != nil || f.ctx.Err() != nil {
		t.Fatalf("Serve returned %v, with the test's context at %v", err, f.ctx.Err())
	}
}

func TestShutdownAnswersAndRefusesNewWork(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(scripted.Reply{Text: "half", Hang: true}))
	run := f.ask("go")
	next[*protocol.AssistantDelta](f, run.RunID, 1)
	c := f.dialRaw()
	_, _ = c.Write([]byte(`{"v":1,"id":"poll","kind":"request","method":"events/stream","params":{"run_id":"` + run.RunID + `","wait_ms":60000}}
{"v":1,"id":"stop","kind":"request","method":"daemon/shutdown"}
{"v":1,"id":"late","kind":"request","method":"run/start","params":{"question":"q"}}
`))
	replies := map[string]protocol.Envelope{}
	for range 3 {
		reply := c.receive()
		replies[*reply.ID] = reply
	}
	equal(t, "shutdown", string(replies["stop"].Result), `{"result":"shutdown"}`)
	equal(t, "new work", replies["late"].Error.Code, protocol.CodeShuttingDown)
	contains(t, "the long poll", string(replies["poll"].Result), "run_interrupted")
}

func TestCommandWaitsForTheKeyThatItsOutputMustNotShow(t *testing.T) {
	t.Parallel()
	f := prepare(t, scripted.Steps(calls(shell("cat notes; touch ran")), says("done")))
	f.write("notes", testKey)
	env := maps.Clone(f.options.Env)
	delete(f.options.Env, "TEST_KEY")
	f.start()
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "go", RunOptions: protocol.RunOptions{Env: env}})
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	f.restart()
	f.decide(run.RunID, "call_1", protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusInterrupted)
	call(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID, Env: env, Wait: true})
	equal(t, "it ran, and the key is masked", f.read("ran") == "" && !strings.Contains(string(f.lastRequest().Body), testKey), true)
}
