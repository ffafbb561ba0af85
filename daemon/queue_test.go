package daemon

import (
	"fmt"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func (f *fixture) send(text string, when protocol.WhenBusy) protocol.RunResult {
	f.t.Helper()
	return call(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: text, WhenBusy: when, RunOptions: protocol.RunOptions{Key: text}})
}

// drain waits until a session has neither an active run nor a waiting message, and returns what the user said in each run.
func (f *fixture) drain(sessionID string) string {
	f.t.Helper()
	for {
		now := call(f, protocol.TranscriptRead, protocol.TranscriptParams{SessionID: sessionID})
		if !now.Status.Ended() {
			f.events(now.RunID, nil)
			continue
		}
		var runs []string
		for _, run := range now.Typed.Runs {
			var said []string
			for _, entry := range run.Entries {
				if entry.Kind == protocol.EntryUser {
					said = append(said, *entry.Text)
				}
			}
			runs = append(runs, fmt.Sprint(said, " ", run.Status))
		}
		return strings.Join(runs, ", ")
	}
}

func TestSteerJoinsEvenARunThatWasAboutToFinish(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	f := serve(t, scripted.Sequence(scripted.Reply{Text: "first", Gate: gate}, says("second")))
	run := f.ask("go")
	next[*protocol.AssistantDelta](f, run.RunID, 1)
	steer := f.send("left", protocol.BusySteer)
	equal(t, "the run named", steer.RunID, run.RunID)
	close(gate)
	equal(t, "runs", f.drain(run.SessionID), "[go left] finished")
	equal(t, "the model's last question", f.lastRequest().Question(), "left")
	equal(t, "a retry with the same key", f.send("left", protocol.BusySteer).QueuedID, steer.QueuedID)
	refused(f, protocol.MessageWithdraw, protocol.WithdrawParams{QueuedID: steer.QueuedID}, protocol.CodeNotFound, "delivered")
	f.verifyRequests(run.SessionID)
}

func TestQueueOutlivesARestartAndKeepsItsOrderAndSettings(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(calls(editHello), says("ok")))
	run := f.ask("go")
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	f.send("one", protocol.BusyQueue)
	regret := f.send("regret", protocol.BusyQueue)
	call(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: "two", WhenBusy: protocol.BusyQueue, RunOptions: protocol.RunOptions{Model: "other"}})
	f.restart()
	equal(t, "withdrawn", call(f, protocol.MessageWithdraw, protocol.WithdrawParams{QueuedID: regret.QueuedID}).Text, "regret")
	equal(t, "waiting", len(call(f, protocol.SessionState, protocol.SessionStateParams{SessionID: run.SessionID}).Queued), 2)
	f.decide(run.RunID, "call_1", protocol.DecisionGrant, "")
	equal(t, "runs", f.drain(run.SessionID), "[go] finished, [one] finished, [two] finished")
	equal(t, "models", f.model.Requests()[2].Model+" "+f.lastRequest().Model, "scripted other")

	fork := call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: run.SessionID, AtRun: run.RunID})
	f.followUp(fork.SessionID, "mine")
	equal(t, "a fork has no queue", f.drain(fork.SessionID), "[go] finished, [mine] finished")
}

func TestSteerThatMissedItsRunIsNotLost(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(scripted.Reply{Text: "half", Hang: true}, says("ok")))
	run := f.ask("go")
	next[*protocol.AssistantDelta](f, run.RunID, 1)
	f.send("instead", protocol.BusySteer)
	call(f, protocol.RunCancel, protocol.RunParams{RunID: run.RunID})
	equal(t, "runs", f.drain(run.SessionID), "[go] canceled, [instead] finished")
}

func TestInterruptedRunHoldsTheQueueBack(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(scripted.Reply{Text: "half", Hang: true}, says("ok")))
	run := f.ask("go")
	next[*protocol.AssistantDelta](f, run.RunID, 1)
	f.send("later", protocol.BusyQueue)
	f.restart()
	equal(t, "after the restart", f.drain(run.SessionID), "[go] interrupted")
	equal(t, "an idle session takes a message at once", f.send("now", protocol.BusyQueue).QueuedID, "")
	equal(t, "runs", f.drain(run.SessionID), "[go] interrupted, [now later] finished") // a transcript starts a run with its question
	told := toldIn(f.lastRequest())
	equal(t, "the model has them in order", strings.Contains(told, "later") && strings.LastIndex(told, "later") < strings.LastIndex(told, "now"), true)
}
