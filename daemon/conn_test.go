package daemon

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
	"plato/protocol/client"
)

func TestRepliesComeInOrderEvenAfterAHalfClose(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	f := serve(t, scripted.Steps(scripted.Reply{Text: "late", Gate: gate}))
	c := f.dialRaw()
	c.request("waits", "run/start", `{"question":"q","wait":true}`)
	for i := range 50 {
		c.request(fmt.Sprint(i), "sessions/list", "{}")
	}
	if err := c.CloseWrite(); err != nil {
		t.Fatal(err)
	}
	for i := range 50 {
		reply := c.receive()
		equal(t, "id", *reply.ID, fmt.Sprint(i))
		contains(t, "the list, since the start took effect first", string(reply.Result), `"status":"running"`)
	}
	close(gate)
	contains(t, "the waiting reply", string(c.receive().Result), `"final_answer":"late"`)
	if _, err := c.lines.ReadByte(); err != io.EOF {
		t.Errorf("after the last reply: %v", err)
	}
}

func TestHangingUpFreesTheConnectionAndSparesTheRun(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	f := serve(t, scripted.Steps(scripted.Reply{Text: "late", Gate: gate}))
	c := f.dialRaw()
	c.request("a", "run/start", `{"question":"q","wait":true}`)
	c.request("b", "sessions/list", "{}")
	c.receive()
	c.Close()
	status := call(f, protocol.DaemonStatus, protocol.Empty{})
	for status.Connections > 1 {
		status = call(f, protocol.DaemonStatus, protocol.Empty{})
	}
	close(gate)
	f.finish(status.ActiveRuns[0].RunID, protocol.StatusFinished)
}

func TestLongLineIsRefusedAndTheConnectionGoesOn(t *testing.T) {
	t.Parallel()
	c := serve(t, scripted.Echo).dialRaw()
	if _, err := c.Write(bytes.Repeat([]byte("x"), protocol.MaxRequestBytes+8192)); err != nil {
		t.Fatal(err)
	}
	equal(t, "the refusal, before the line has ended", c.receive().Error.Code, protocol.CodeMalformedRequest)
	_, _ = c.Write([]byte("rest\n"))
	c.request("next", "sessions/list", "{}")
	equal(t, "next reply", c.receive().Kind, protocol.KindResponse)
}

func TestTooManyWaitsAreRefusedWithoutEffect(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(scripted.Reply{Hang: true}))
	run := f.ask("go")
	c := f.dialRaw()
	for i := range maxWaitingPerConnection {
		c.request(fmt.Sprint(i), "events/stream", `{"run_id":%q,"from_offset":99,"wait_ms":60000}`, run.RunID)
	}
	c.request("over", "run/start", `{"question":"q","wait":true}`)
	equal(t, "code", c.receive().Error.Code, protocol.CodeOverload)
	equal(t, "sessions", len(call(f, protocol.SessionsList, protocol.SessionsListParams{}).Sessions), 1)
	c.Close()
}

func TestPanicInAHandlerIsAnInternalError(t *testing.T) {
	t.Parallel()
	s := newServer(Options{Log: slog.New(slog.DiscardHandler)}, nil)
	defer s.closeConnections()
	ours, theirs := net.Pipe()
	go newConn(s, theirs).serve()
	c := client.New(ours)
	defer c.Close()
	for range 2 {
		// This server has no ledger, so listing dereferences nil.
		_, err := client.Call(t.Context(), c, protocol.SessionsList, protocol.SessionsListParams{})
		contains(t, "error", fmt.Sprintf("%#v", err), "internal_error")
	}
}

func TestLongPoll(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	f := serve(t, scripted.Steps(scripted.Reply{Text: "a", Gate: gate}))
	run := f.ask("go")
	next[*protocol.AssistantDelta](f, run.RunID, 1)
	timedOut := call(f, protocol.EventsStream, protocol.EventsStreamParams{RunID: run.RunID, WaitMS: 1})
	equal(t, "on time", fmt.Sprint(timedOut.Status, len(timedOut.Events), timedOut.NextOffset), "running0 3")
	c := f.dialRaw()
	c.request("poll", "events/stream", `{"run_id":%q,"wait_ms":60000}`, run.RunID)
	c.request("passes", "daemon/status", "{}")
	equal(t, "first reply", *c.receive().ID, "passes")
	close(gate)
	contains(t, "the poll", string(c.receive().Result), `"from_offset":3,"next_offset":5,"status":"finished"`)
}

func TestSubscriptionEndsOnlyOnItsLastPage(t *testing.T) {
	t.Parallel()
	reads := make([]scripted.Call, 100)
	for i := range reads {
		reads[i] = readHello
	}
	f := serve(t, scripted.Steps(calls(reads...), says("done")))
	run := f.askAndWait("go")
	c := f.dialRaw()
	c.request("s", "events/subscribe", `{"run_id":%q,"from_offset":0}`, run.RunID)
	equal(t, "first", c.receive().Kind, protocol.KindResponse)
	for range 3 {
		contains(t, "an earlier page", string(c.receive().Params), `"status":"running"`)
	}
	contains(t, "the last page", string(c.receive().Params), `"next_offset":407,"status":"finished"`)
}

func TestIDIsFreeOnceItsLastPageHasArrived(t *testing.T) {
	t.Parallel()
	// The page outgrows the socket's buffer, so the daemon is still writing it when the id is used again.
	f := serve(t, scripted.Steps(says(strings.Repeat("long ", 100_000))))
	run := f.askAndWait("go")
	c := f.dialRaw()
	subscribe := func() { c.request("s", "events/subscribe", `{"run_id":%q,"from_offset":0}`, run.RunID) }
	subscribe()
	for range 5 {
		if reply := c.receive(); reply.Kind != protocol.KindResponse {
			t.Fatalf("got %s (%v), want a response", reply.Kind, reply.Error)
		}
		if _, err := c.lines.Peek(1); err != nil {
			t.Fatal(err)
		}
		subscribe()
		contains(t, "the last page", string(c.receive().Params), `"status":"finished"`)
	}
}

func TestNothingIsPushedAfterUnsubscribe(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	f := serve(t, scripted.Steps(scripted.Reply{Text: "a", Gate: gate}))
	run := f.ask("go")
	next[*protocol.AssistantDelta](f, run.RunID, 1)
	c := f.dialRaw()
	c.request("s", "events/subscribe", `{"run_id":%q}`, run.RunID)
	c.request("s", "events/subscribe", `{"run_id":%q}`, run.RunID)
	c.request("u", "events/unsubscribe", `{"id":"s"}`)
	equal(t, "subscribe", c.receive().Kind, protocol.KindResponse)
	equal(t, "the same id again", c.receive().Error.Code, protocol.CodeMalformedRequest)
	equal(t, "unsubscribe", *c.receive().ID, "u")
	close(gate)
	f.finish(run.RunID, protocol.StatusFinished)
	c.request("again", "events/unsubscribe", `{"id":"s"}`)
	equal(t, "the next line", c.receive().Error.Code, protocol.CodeNotFound)
}

func TestWatchGivesASnapshotAndThenEveryChange(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(editHello), says("done")))
	run := f.ask("go")
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	var seen []string
	for update, err := range f.client.Watch(f.ctx) {
		if err != nil {
			t.Fatal(err)
		}
		if update.Snapshot != nil {
			equal(t, "session", update.Snapshot.Sessions[0].RunID, run.RunID)
			f.decide(run.RunID, update.Snapshot.PendingApprovals[0].ToolCallID, protocol.DecisionDeny, "")
			continue
		}
		equal(t, "session", update.Change.SessionID, run.SessionID)
		seen = append(seen, must(update.Change.Event.Decode()).Body.EventName())
		if update.Change.Session == nil {
			break
		}
		if seen[len(seen)-1] == "run_finished" {
			call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: run.SessionID})
		}
	}
	equal(t, "changes", strings.Join(seen, " "), "approval_denied run_finished session_deleted")
}
