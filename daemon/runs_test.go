package daemon

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
	"plato/protocol/client"
)

var (
	readHello = tool("file.read", `{"path":"hello.txt"}`)
	editHello = tool("file.edit", `{"path":"hello.txt","old_text":"hello","new_text":"goodbye"}`)
)

func TestReadsRunAndWritesWaitForADecision(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(readHello, editHello), says("done")))
	run := f.ask("edit it")
	asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	contains(t, "diff", asked.DiffPreview, "-hello\n+goodbye\n")
	equal(t, "file before the grant", f.read("hello.txt"), "hello\n")
	pending := call(f, protocol.TranscriptRead, protocol.TranscriptParams{RunID: run.RunID}).PendingApproval
	contains(t, "input preview", pending.InputPreview, `"new_text":"goodbye"`)

	f.decide(run.RunID, "call_2", protocol.DecisionGrant, "")
	equal(t, "events", names(f.finish(run.RunID, protocol.StatusFinished)), "run_started model_requested model_responded "+
		"tool_call_proposed policy_evaluated tool_started tool_finished "+
		"tool_call_proposed policy_evaluated approval_requested approval_granted files_changed tool_started tool_finished "+
		"model_requested assistant_delta model_responded run_finished")
	equal(t, "file after the grant", f.read("hello.txt"), "goodbye\n")
	refused(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: "call_2", Decision: "deny"},
		protocol.CodeNotFound, "call_2")
}

func TestDenialsAndBadCallsReachTheModel(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(
		editHello, tool("file.burn", `{}`), tool("file.read", `{"path":"hel`), tool("file.read", `{"path":"../x"}`), shell("touch x"),
	), says("ok")), "[tools]", "enabled = ['file.read', 'file.edit']")
	run := f.ask("try")
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	f.decide(run.RunID, "call_1", protocol.DecisionDeny, "leave the greeting")
	f.finish(run.RunID, protocol.StatusFinished)
	results := f.lastRequest().Results()
	for i, want := range []string{"leave the greeting", "burn", "not run", "workspace", "[tools] enabled"} {
		contains(t, fmt.Sprint("result ", i), results[i].Text, want)
	}
	equal(t, "tools offered", strings.Join(f.lastRequest().Tools, " "), "file_read file_edit")
	equal(t, "file", f.read("hello.txt"), "hello\n")
}

func TestFileChangedAfterThePreviewIsNotWritten(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(editHello), says("ok")))
	run := f.ask("edit it")
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	f.write("hello.txt", "hello from the user\n")
	f.decide(run.RunID, "call_1", protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "file", f.read("hello.txt"), "hello from the user\n")
	contains(t, "result", f.lastRequest().Results()[0].Text, "changed")
}

func TestFollowUpCarriesTheWholeConversationAcrossARestart(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(calls(tool("file.read", `{ "path": "hello.txt" }`)), says("first"), says("second")))
	run := f.askAndWait("one")
	before := string(f.lastRequest().Body)
	f.restart()
	equal(t, "answer", *f.followUp(run.SessionID, "two").FinalAnswer, "second")
	messages := f.lastRequest().Messages
	equal(t, "messages", len(messages), 5)
	contains(t, "tool result", messages[2].Results[0].Text, "hello")
	history := before[strings.Index(before, `"messages"`):strings.LastIndex(before, `hello\n`)]
	contains(t, "the next request", string(f.lastRequest().Body), history)
}

func TestCancel(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		reply scripted.Reply
		reach func(*fixture, string)
		want  string
	}{
		"a model call": {scripted.Reply{Text: "half", Hang: true},
			func(f *fixture, id string) { next[*protocol.AssistantDelta](f, id, 1) }, "assistant_delta canceled run_canceled"},
		"an approval": {calls(editHello, readHello),
			func(f *fixture, id string) { next[*protocol.ApprovalRequested](f, id, 1) },
			"approval_requested canceled tool_failed tool_call_proposed tool_failed run_canceled"},
		"a command": {calls(shell("echo up; sleep 600 | cat")), func(f *fixture, id string) {
			f.decide(id, next[*protocol.ApprovalRequested](f, id, 1).ToolCallID, protocol.DecisionGrant, "")
			next[*protocol.ToolOutput](f, id, 1)
		}, "tool_output canceled tool_failed run_canceled"},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, scripted.Sequence(test.reply, says("again")))
			run := f.ask("go")
			test.reach(f, run.RunID)
			refused(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: "more"}, protocol.CodeOverload, run.RunID)
			equal(t, "answer", call(f, protocol.RunCancel, protocol.RunParams{RunID: run.RunID}).Status, protocol.StatusCancelRequested)
			contains(t, "events", names(f.finish(run.RunID, protocol.StatusCanceled)), test.want)
			equal(t, "answer once ended", call(f, protocol.RunCancel, protocol.RunParams{RunID: run.RunID}).Status, protocol.StatusCanceled)
			equal(t, "follow-up", *f.followUp(run.SessionID, "more").FinalAnswer, "again")
		})
	}
}

func TestCommandsGetTheCallersEnvironmentWithoutItsKeys(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(shell("env; cat leak.txt")), says("ok")))
	const callersKey = "sk-callers-own-0123456789"
	f.write("leak.txt", callersKey)
	env := maps.Clone(f.options.Env)
	env["TEST_KEY"], env["VIRTUAL_ENV"] = callersKey, "/venv"
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "go", RunOptions: protocol.RunOptions{Env: env}})
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	f.decide(run.RunID, "call_1", protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "key sent", f.lastRequest().Header.Get("Authorization"), "Bearer "+callersKey)
	contains(t, "environment", f.lastRequest().Results()[0].Text, "VIRTUAL_ENV=/venv")
	for _, text := range []string{string(f.lastRequest().Body), f.read("../state/ledger.db"), f.read("../state/ledger.db-wal")} {
		if strings.Contains(text, callersKey) || strings.Contains(text, "TEST_KEY=") {
			t.Error("the key reached the model or the ledger")
		}
	}
}

func TestRunsThatDoNotFinishSayWhy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		reply scripted.Reply
		want  string
	}{
		"a bad key":     {scripted.Reply{Status: 401, Body: `{"error":{"message":"no"}}`}, "TEST_KEY"},
		"a long answer": {scripted.Reply{Text: "half", Truncated: true}, "max_output_tokens"},
		"no end":        {calls(readHello), "max_turns"},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, scripted.Steps(test.reply), "[limits]", "max_turns = 2")
			refused(f, protocol.RunStart, protocol.RunStartParams{Question: "go", RunOptions: protocol.RunOptions{Wait: true}},
				protocol.CodeRunFailed, test.want)
		})
	}
}

func TestMissingKeyIsRefusedBeforeAnyRunExists(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	env := protocol.Env{"HOME": f.options.Env["HOME"]}
	refused(f, protocol.RunStart, protocol.RunStartParams{Question: "go", RunOptions: protocol.RunOptions{Env: env}}, protocol.CodeRunFailed, "TEST_KEY")
	equal(t, "sessions", len(call(f, protocol.SessionsList, protocol.SessionsListParams{All: true}).Sessions), 0)
}

func TestModelHoldsForTheSession(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "a", RunOptions: protocol.RunOptions{Model: "other", Wait: true}})
	f.followUp(run.SessionID, "b")
	equal(t, "model", f.lastRequest().Model, "other")
	f.askAndWait("c")
	equal(t, "another session's model", f.lastRequest().Model, "scripted")
}

func TestOneKeyGivesOneRun(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(says("once")))
	params := protocol.RunStartParams{Question: "go", RunOptions: protocol.RunOptions{Key: "k", Wait: true}}
	results := make([]protocol.RunResult, 8)
	var racers sync.WaitGroup
	for i := range results {
		racers.Go(func() {
			c := must(client.Dial(f.ctx, f.options.Socket))
			defer c.Close()
			results[i] = must(client.Call(f.ctx, c, protocol.RunStart, params))
		})
	}
	racers.Wait()
	f.restart()
	for _, result := range append(results, call(f, protocol.RunStart, params)) {
		equal(t, "run", result.RunID, results[0].RunID)
		equal(t, "answer", *result.FinalAnswer, "once")
	}
	equal(t, "model calls", len(f.model.Requests()), 1)
}

func TestDeltasMergeAndLoseNoByte(t *testing.T) {
	t.Parallel()
	deltas := make([]string, 5000)
	for i := range deltas {
		deltas[i] = fmt.Sprint(i, "é ")
	}
	f := serve(t, scripted.Steps(scripted.Reply{Deltas: deltas}))
	got := only[*protocol.AssistantDelta](f.finish(f.ask("go").RunID, protocol.StatusFinished))
	var text strings.Builder
	for i, delta := range got {
		equal(t, "delta_index", delta.DeltaIndex, i)
		text.WriteString(delta.Text)
	}
	equal(t, "text", text.String(), strings.Join(deltas, ""))
	if len(got[0].Text) > 1000 {
		t.Errorf("the first event has %d bytes, so it waited for more than the first read of the stream", len(got[0].Text))
	}
	if len(got) > len(deltas)/2 {
		t.Errorf("%d deltas were stored as %d events", len(deltas), len(got))
	}
}

func TestAnAnswerThatArrivesWholeIsOneDelta(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(scripted.Reply{Deltas: []string{"all ", "at ", "once"}}))
	got := only[*protocol.AssistantDelta](f.finish(f.ask("go").RunID, protocol.StatusFinished))
	equal(t, "the first delta", got[0].Text, "all at once")
}
