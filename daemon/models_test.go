package daemon

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"sync/atomic"
	"testing"

	"plato/conformance/scripted"
	"plato/ledger"
	"plato/protocol"
)

func (f *fixture) verifyRequests(sessionID string) {
	f.t.Helper()
	l := must(ledger.OpenReadOnly(f.options.Workspace.LedgerPath()))
	defer l.Close()
	if matched, anomaly := VerifyRequests(l, sessionID); anomaly != nil || matched != len(f.model.Requests()) {
		f.t.Errorf("%d of %d requests were rebuilt: %+v", matched, len(f.model.Requests()), anomaly)
	}
}

func TestCutStreamIsRetriedOnRecord(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(scripted.Reply{Text: "half", Cut: true}, says("whole")))
	run := f.askAndWait("go")
	equal(t, "answer", *run.FinalAnswer, "whole")
	equal(t, "events", names(f.finish(run.RunID, protocol.StatusFinished)), "run_started model_requested assistant_delta "+
		"attempt_discarded model_retry model_requested assistant_delta model_responded run_finished")
	f.verifyRequests(run.SessionID)
}

func TestRetryAfterIsWaitedForVisiblyAndCancelEndsTheWait(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(scripted.Reply{Status: 429, RetryAfter: "100"}))
	run := f.ask("go")
	equal(t, "delay", next[*protocol.ModelRetry](f, run.RunID, 1).DelayMS, 100_000)
	call(f, protocol.RunCancel, protocol.RunParams{RunID: run.RunID})
	f.finish(run.RunID, protocol.StatusCanceled)
}

func TestHopelessWaitsFailAtOnce(t *testing.T) {
	t.Parallel()
	for _, reply := range []scripted.Reply{
		{Status: 429, RetryAfter: "86400"},
		{Status: 429, Body: `{"error":{"code":"insufficient_quota","message":"You exceeded your current quota"}}`},
	} {
		f := serve(t, scripted.Steps(reply))
		f.finish(f.ask("go").RunID, protocol.StatusFailed)
		equal(t, "requests", len(f.model.Requests()), 1)
	}
}

func TestFallbackHoldsForTheRestOfTheRunOnly(t *testing.T) {
	t.Parallel()
	works := scripted.Steps(calls(readHello), says("done"))
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		if r.Model != "third" {
			return scripted.Reply{Status: 503}
		}
		return works(r)
	}, "fallback_models = ['second', 'third']", "[limits]", "max_retries = 0")
	run := f.askAndWait("go")
	equal(t, "on record", next[*protocol.ModelFallback](f, run.RunID, 2).Model, "third")
	f.followUp(run.SessionID, "again")
	var asked []string
	for _, request := range f.model.Requests() {
		asked = append(asked, request.Model)
	}
	equal(t, "models asked", strings.Join(asked, " "), strings.TrimSpace(strings.Repeat("scripted second third third ", 2)))
}

func TestSpendingCapEndsTheRunBetweenSteps(t *testing.T) {
	t.Parallel()
	step := calls(readHello)
	step.Usage = &scripted.Usage{InputTokens: 3000, CachedInputTokens: 2000, OutputTokens: 100}
	f := serve(t, scripted.Steps(step), "[limits]", "max_cost_usd = 0.01", "[prices.scripted]", "input = 2", "cached_input = 0.5", "output = 10")
	run := f.ask("go")
	contains(t, "events", names(f.finish(run.RunID, protocol.StatusFailed)), "tool_finished run_failed")
	state := call(f, protocol.SessionState, protocol.SessionStateParams{SessionID: run.SessionID})
	equal(t, "usage", fmt.Sprintf("%d %d %.3f", state.Usage.InputTokens, state.RunUsage.CachedInputTokens, *state.Usage.CostUSD), "9000 6000 0.012")
}

func TestUnknownUsageIsNotFree(t *testing.T) {
	t.Parallel()
	step := calls(readHello)
	step.NoUsage = true
	f := serve(t, scripted.Steps(step), "[limits]", "max_cost_usd = 5")
	events := f.finish(f.ask("go").RunID, protocol.StatusFailed)
	if usage := only[*protocol.ModelResponded](events)[0].Usage; !usage.Estimated || usage.InputTokens == 0 || usage.CostUSD != nil {
		t.Errorf("%+v", usage)
	}
	contains(t, "reason", only[*protocol.RunFailed](events)[0].Reason, "prices")
}

func TestRepeatingOneFailingCallStopsTheRun(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(tool("file.read", `{"path":"missing"}`))))
	contains(t, "reason", only[*protocol.RunFailed](f.finish(f.ask("go").RunID, protocol.StatusFailed))[0].Reason, "same failing call")
	equal(t, "requests", len(f.model.Requests()), 5)
}

func TestAttachmentsReachTheModelAlsoAfterARestart(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1)))
	f.write("notes.txt", "\xff\xfeh\x00i\x00")
	options := protocol.RunOptions{Wait: true, Attachments: []protocol.Attachment{{Data: picture.Bytes()}, {Path: "notes.txt"}}}
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "look", RunOptions: options})
	f.restart()
	f.followUp(run.SessionID, "again")
	contains(t, "image", string(f.lastRequest().Body), "data:image/png;base64,iVBOR")
	contains(t, "text", f.lastRequest().Messages[0].Text, "<file name=\"notes.txt\">\nhi\n")
	f.verifyRequests(run.SessionID)
	for want, attachment := range map[string]protocol.Attachment{"neither": {Data: []byte{0, 1}}, "ordinary": {Path: "."}, "either": {}} {
		options.Attachments = []protocol.Attachment{attachment}
		refused(f, protocol.RunStart, protocol.RunStartParams{Question: "look", RunOptions: options}, protocol.CodeMalformedRequest, want)
	}
}

// smallWindow is a model that takes so many steps, and refuses a request of more than limit bytes.
func smallWindow(limit, steps int, step, summary scripted.Reply) scripted.Script {
	var taken atomic.Int64
	return func(r *scripted.Request) scripted.Reply {
		switch {
		case len(r.Body) > limit:
			return scripted.Reply{Status: 400, Body: `{"error":{"code":"context_length_exceeded","message":"too long"}}`}
		case len(r.Tools) == 0:
			return summary
		case taken.Add(1) > int64(steps):
			return says("done")
		}
		return step
	}
}

func TestLongTaskFitsASmallWindow(t *testing.T) {
	t.Parallel()
	readBig := calls(tool("file.read", `{"path":"big.txt"}`))
	chatty := readBig
	chatty.Text = strings.Repeat("Thinking aloud. ", 100)
	for name, test := range map[string]struct {
		budget, fileLines int
		step, summary     scripted.Reply
		want              func(*protocol.Compacted) bool
	}{
		"tool output is shed first": {8000, 100, readBig, says("SUMMARY"), func(c *protocol.Compacted) bool { return c.Summary == "" }},
		"then the model sums up":    {8000, 10, chatty, says("SUMMARY"), func(c *protocol.Compacted) bool { return c.Summary == "SUMMARY" }},
		"an empty summary":          {8000, 10, chatty, says(""), func(c *protocol.Compacted) bool { return strings.Contains(c.Summary, "call: file.read") }},
		"a summary that is too long": {8000, 10, chatty, says(strings.Repeat("x", 50_000)),
			func(c *protocol.Compacted) bool { return strings.Contains(c.Note, "too long") }},
		"a summary that fails":        {8000, 10, chatty, scripted.Reply{Status: 500}, func(c *protocol.Compacted) bool { return c.Note != "" }},
		"one result fills the window": {8000, 1900, readBig, says("SUMMARY"), func(c *protocol.Compacted) bool { return c.ClipBytes > 0 }},
		"the budget is set too high":  {200_000, 100, chatty, says("SUMMARY"), func(c *protocol.Compacted) bool { return c.Trigger == protocol.TriggerOverflow }},
	} {
		t.Run(name, func(t *testing.T) {
			const steps = 30
			f := serve(t, smallWindow(32_000, steps, test.step, test.summary), "[limits]", fmt.Sprint("token_budget = ", test.budget))
			f.write("big.txt", strings.Repeat("twenty bytes a line\n", test.fileLines))
			run := f.askAndWait("THE TASK")
			events := f.finish(run.RunID, protocol.StatusFinished)
			compactions := only[*protocol.Compacted](events)
			if len(compactions) == 0 || !test.want(compactions[0]) {
				t.Fatalf("compactions: %s", must(protocol.Marshal(compactions)))
			}
			if refusals := len(only[*protocol.AttemptDiscarded](events)); refusals > 0 && test.budget == 8000 || refusals > 2 {
				t.Errorf("the window overflowed %d times", refusals)
			}
			equal(t, "the task", f.lastRequest().Messages[0].Text, "THE TASK")
			entries := call(f, protocol.TranscriptRead, protocol.TranscriptParams{RunID: run.RunID}).Typed.Runs[0].Entries
			equal(t, "transcript entries", len(entries), 2+3*steps)
			f.verifyRequests(run.SessionID)
		})
	}
}

func TestOverflowThatCompactionCannotCureNeverLoops(t *testing.T) {
	t.Parallel()
	f := serve(t, smallWindow(10_000, 0, scripted.Reply{}, scripted.Reply{}))
	events := f.finish(f.ask(strings.Repeat("long ", 5000)).RunID, protocol.StatusFailed)
	contains(t, "reason", only[*protocol.RunFailed](events)[0].Reason, "token_budget")
	equal(t, "requests", len(f.model.Requests()), 1)
}

func TestCompactOnRequest(t *testing.T) {
	t.Parallel()
	f := serve(t, smallWindow(1<<20, 20, scripted.Reply{Text: strings.Repeat("words ", 200), Calls: []scripted.Call{readHello}}, says("SUMMARY")))
	session := f.askAndWait("one").SessionID
	if got := call(f, protocol.SessionCompact, protocol.SessionCompactParams{SessionID: session}); got.TokensAfter > got.TokensBefore*2/3 {
		t.Errorf("%+v", got)
	}
	f.restart()
	f.followUp(session, "two")
	contains(t, "the next request", f.lastRequest().Messages[1].Text, "SUMMARY")
	f.verifyRequests(session)
	equal(t, "audit", call(f, protocol.LedgerAudit, protocol.AuditParams{}).OK, true)
}
