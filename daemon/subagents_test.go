package daemon

import (
	"fmt"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func delegates(goal string) scripted.Call { return tool("task", fmt.Sprintf(`{"goal":%q}`, goal)) }

// byGoal gives each question its own first step. The second reports the results of the first.
func byGoal(first map[string]scripted.Reply) scripted.Script {
	return func(r *scripted.Request) scripted.Reply {
		if r.Step() == 0 {
			return first[r.Question()]
		}
		report := r.Question() + " got"
		last := len(r.Messages) - 1
		for len(r.Messages[last].Results) == 0 && last > 0 { // a note may follow the results
			last--
		}
		for _, result := range r.Messages[last].Results {
			report += " " + result.Text
		}
		return says(report)
	}
}

func (f *fixture) answer(runID string) string {
	f.t.Helper()
	f.finish(runID, protocol.StatusFinished)
	return *call(f, protocol.TranscriptRead, protocol.TranscriptParams{RunID: runID}).FinalAnswer
}

func TestAnApprovalDeepDownIsAnsweredAtTheTopAfterARestart(t *testing.T) {
	t.Parallel()
	f := serve(t, byGoal(map[string]scripted.Reply{
		"top": calls(delegates("child")), "child": calls(delegates("grandchild")), "grandchild": calls(put("deep.txt", "deep"), delegates("too deep")),
	}))
	run := f.ask("top")
	asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	equal(t, "the mirror's id", asked.ToolCallID, "call_1.call_1.call_1")
	contains(t, "its diff", asked.DiffPreview, "+deep")
	equal(t, "the grandchild's context", told(f.lastRequest()), "grandchild\n")

	f.restart()
	waiting := call(f, protocol.ApprovalsList, protocol.Empty{}).Approvals
	equal(t, "what waits", fmt.Sprint(len(waiting), " ", waiting[0].RunID, " ", waiting[0].InputPreview), "1 "+run.RunID+` {"path":"deep.txt","content":"deep"}`)
	equal(t, "sessions", len(call(f, protocol.SessionsList, protocol.SessionsListParams{}).Sessions), 1)
	f.decide(run.RunID, asked.ToolCallID, protocol.DecisionGrant, "")
	answer := f.answer(run.RunID)
	contains(t, "the answer", answer, "grandchild got")
	contains(t, "the bound on depth", answer, `there is no tool "task"`)
	equal(t, "the file", f.read("deep.txt"), "deep")

	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: run.RunID}})
	equal(t, "the file after the top run's undo", f.read("deep.txt"), "<absent>")
	equal(t, "the audit", call(f, protocol.LedgerAudit, protocol.AuditParams{}).OK, true)
	equal(t, "all sessions", len(call(f, protocol.SessionsList, protocol.SessionsListParams{All: true}).Sessions), 3)
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: run.SessionID})
	equal(t, "all sessions after a deletion", len(call(f, protocol.SessionsList, protocol.SessionsListParams{All: true}).Sessions), 0)
}

func TestSubagentsWorkTogetherAndAskInTurn(t *testing.T) {
	t.Parallel()
	f := serve(t, byGoal(map[string]scripted.Reply{
		"top": calls(delegates("a"), delegates("b"), delegates("c"), tool("file.list", `{}`)),
		"a":   calls(put("a.txt", "a")), "b": calls(put("b.txt", "b")), "c": calls(put("c.txt", "c")),
	}))
	run := f.ask("top")
	children := map[string]string{}
	for nth := 1; nth <= 3; nth++ {
		started := next[*protocol.SubagentStarted](f, run.RunID, nth)
		children[started.CallID] = started.SubagentRunID
		next[*protocol.ApprovalRequested](f, started.SubagentRunID, 1)
	}
	for nth := 1; nth <= 3; nth++ {
		switch id := next[*protocol.ApprovalRequested](f, run.RunID, nth).ToolCallID; id {
		case "call_1.call_1":
			f.decide(run.RunID, id, protocol.DecisionDeny, "not this one")
		case "call_2.call_1":
			f.decide(children["call_2"], "call_1", protocol.DecisionGrant, "")
		default:
			call(f, protocol.RunCancel, protocol.RunParams{RunID: children["call_3"]})
		}
	}
	answer := f.answer(run.RunID)
	for _, want := range []string{"not this one", "b got", "was canceled", "b.txt"} {
		contains(t, "the answer", answer, want)
	}
	events := f.events(run.RunID, nil)
	equal(t, "decisions in the parent", fmt.Sprint(len(only[*protocol.ApprovalGranted](events)), len(only[*protocol.ApprovalDenied](events))), "1 2")
	equal(t, "files", f.read("a.txt")+f.read("b.txt")+f.read("c.txt"), "<absent>b<absent>")
	f.verifies(run.SessionID)
}

func TestCancelPassesDown(t *testing.T) {
	t.Parallel()
	f := serve(t, byGoal(map[string]scripted.Reply{
		"top": calls(delegates("asks"), delegates("thinks")), "asks": calls(put("a.txt", "a")), "thinks": {Text: "hm", Hang: true},
	}))
	run := f.ask("top")
	next[*protocol.ApprovalRequested](f, run.RunID, 1)
	thinker := next[*protocol.SubagentStarted](f, run.RunID, 2).SubagentRunID
	next[*protocol.AssistantDelta](f, thinker, 1)
	call(f, protocol.RunCancel, protocol.RunParams{RunID: run.RunID})
	events := f.finish(run.RunID, protocol.StatusCanceled)
	for _, started := range only[*protocol.SubagentStarted](events) {
		f.finish(started.SubagentRunID, protocol.StatusCanceled)
	}
	equal(t, "outcomes", len(only[*protocol.ToolFailed](events)), 2)
}

func TestAStopInterruptsParentAndSubagent(t *testing.T) {
	t.Parallel()
	f := serve(t, byGoal(map[string]scripted.Reply{"top": calls(delegates("thinks")), "thinks": {Text: "hm", Hang: true}}))
	run := f.ask("top")
	child := next[*protocol.SubagentStarted](f, run.RunID, 1).SubagentRunID
	next[*protocol.AssistantDelta](f, child, 1)
	f.restart()
	f.finish(child, protocol.StatusInterrupted)
	f.finish(run.RunID, protocol.StatusInterrupted)
	refused(f, protocol.RunResume, protocol.RunResumeParams{RunID: child}, protocol.CodeMalformedRequest, run.SessionID)
	its := next[*protocol.SubagentStarted](f, run.RunID, 1).SubagentSessionID
	refused(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: "more", SessionID: &its}, protocol.CodeMalformedRequest, run.SessionID)
	call(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID})
	contains(t, "the answer", f.answer(run.RunID), "outcome unknown: the subagent "+child+" was interrupted")
}

func TestASubagentOnlyNarrows(t *testing.T) {
	t.Parallel()
	f := serve(t, byGoal(map[string]scripted.Reply{
		"top":    calls(tool("task", `{"goal":"writes","risk":"high"}`), tool("task", `{"goal":"writes","workdir":"."}`)),
		"writes": calls(put("web/a.txt", "a")),
	}))
	f.write("web/keep", "")
	run := f.task(protocol.Task{Goal: "top", Risk: protocol.RiskLow, Workdir: "web", AllowedActions: []string{"edit_workdir", "Start subagents"}})
	answer := f.answer(run.RunID)
	contains(t, "a higher risk", answer, "the session is locked")
	contains(t, "a wider folder", answer, `"workdir" must be inside web/`)
}

func TestLockingTheParentHoldsForItsSubagent(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	f := serve(t, byGoal(map[string]scripted.Reply{"top": calls(delegates("writes")), "writes": {Text: "now", Gate: gate, Calls: []scripted.Call{put("a.txt", "a")}}}))
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "top", RunOptions: protocol.RunOptions{Mode: protocol.ModeAutonomous}})
	next[*protocol.SubagentStarted](f, run.RunID, 1)
	call(f, protocol.SessionMode, protocol.SessionModeParams{SessionID: run.SessionID, Mode: protocol.ModeLocked})
	close(gate)
	contains(t, "the answer", f.answer(run.RunID), "the session is locked")
}

func TestSubagentsAreBoundedInNumberAndSpending(t *testing.T) {
	t.Parallel()
	costs := func(reply scripted.Reply, usd float64) scripted.Reply {
		reply.Usage = &scripted.Usage{InputTokens: 1, OutputTokens: 1, CostUSD: &usd}
		return reply
	}
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		if r.Question() == "top" && r.Step() == 0 {
			return costs(calls(delegates("spends"), delegates("spends"), delegates("spends")), 1)
		}
		return costs(calls(tool("file.list", `{}`)), 2)
	}, "[limits]\nmax_cost_usd = 7\nmax_subagents = 2")
	run := f.ask("top")
	events := f.finish(run.RunID, protocol.StatusFailed)
	var reasons []string
	for _, failed := range only[*protocol.ToolFailed](events) {
		reasons = append(reasons, failed.Reason)
	}
	equal(t, "refused for their number", strings.Count(fmt.Sprint(reasons), "max_subagents"), 1)
	equal(t, "stopped at their share", strings.Count(fmt.Sprint(reasons), "spent $2 and its spending cap is $2"), 2)
	contains(t, "the parent's end", only[*protocol.RunFailed](events)[0].Reason, "spent $7 and its spending cap is $7")
}

func TestANewCapReachesASubagentAtWork(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		reply := scripted.Reply{Text: "on", Gate: gate, Calls: []scripted.Call{tool("file.list", `{}`)}}
		if r.Question() == "top" {
			reply = calls(delegates("spends"))
		}
		reply.Usage = &scripted.Usage{InputTokens: 1, OutputTokens: 1, CostUSD: new(1.0)}
		return reply
	})
	run := f.ask("top")
	child := next[*protocol.SubagentStarted](f, run.RunID, 1).SubagentRunID
	call(f, protocol.SessionAdjust, protocol.AdjustParams{SessionID: run.SessionID, Field: protocol.LimitCostUSD, Delta: 3, Reason: "thrift"})
	close(gate)
	contains(t, "the subagent's end", only[*protocol.RunFailed](f.finish(child, protocol.StatusFailed))[0].Reason, "spent $2 and its spending cap is $2")
	f.finish(run.RunID, protocol.StatusFailed)
}

func TestAForkOfASubagentKeepsItsOwnGrants(t *testing.T) {
	t.Parallel()
	f := serve(t, byGoal(map[string]scripted.Reply{"top": calls(delegates("child")), "child": says("Looked."), "write": calls(put("a.txt", "a"))}))
	top := f.askAndWait("top")
	child := next[*protocol.SubagentStarted](f, top.RunID, 1)
	fork := call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: child.SubagentSessionID}).SessionID
	call(f, protocol.SessionMode, protocol.SessionModeParams{SessionID: top.SessionID, Mode: protocol.ModeLocked})

	run := call(f, protocol.MessageAppend, protocol.MessageAppendParams{SessionID: &fork, Message: "write"})
	asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	call(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{
		RunID: run.RunID, ToolCallID: asked.ToolCallID, Decision: protocol.DecisionGrant, Remember: protocol.ScopeSession,
	})
	equal(t, "the grant's session", call(f, protocol.GrantsList, protocol.Empty{}).Grants[0].SessionID, fork)
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "the next such write", f.followUp(fork, "write").Status, protocol.StatusFinished)
}
