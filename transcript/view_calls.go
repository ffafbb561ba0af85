package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plato/protocol"
)

const (
	// liveBytes is where a command's output stops being streamed. Only its result has the end, of which endBytes are shown.
	liveBytes = 256 << 10
	endBytes  = 8 << 10
	// inputPreviewRunes is as in a pending approval.
	inputPreviewRunes = 2000
	// toolAgent is the one call of an outside agent's run.
	toolAgent = "agent.run"
	toolFind  = "file.find"
	toolPatch = "apply_patch"
	// toolPlan's call is minor unless it goes wrong, since the plan has an item of its own.
	toolPlan = "plan.update"
)

func (f *Fold) applyToCalls(body protocol.Body) {
	switch e := body.(type) {
	case *protocol.ToolCallProposed:
		call := describe(e.Call)
		f.calls = append(f.calls, f.add(protocol.ViewItem{
			Kind: protocol.ItemCall, State: protocol.StateOpen, Title: call.Tool + " " + call.Subject, Call: call, Minor: call.Tool == toolPlan,
		}))
	case *protocol.PlanUpdated:
		f.add(protocol.ViewItem{Kind: protocol.ItemPlan, Title: "Plan, " + e.Progress(), Text: e.Checklist(), Plan: &e.Plan})
	case *protocol.PolicyEvaluated:
		f.judged(e)
	case *protocol.SubagentWaiting:
		f.mirror = e
	case *protocol.ApprovalRequested:
		f.askApproval(e)
	case *protocol.ApprovalGranted:
		call := f.call(e.CallID)
		call.State, call.Call.GrantedBy, call.Account = protocol.StateOpen, e.ActorID, e.Account
		f.decided(protocol.StateDone, protocol.ToneGood, e.ActorID, "")
	case *protocol.ApprovalDenied:
		f.decided(protocol.StateDenied, protocol.ToneWarning, e.ActorID, e.Reason)
		f.settle(e.CallID, protocol.StateDenied, protocol.ToneWarning, strings.TrimSuffix("denied by "+protocol.Who(e.Account, e.ActorID)+": "+e.Reason, ": "))
	case *protocol.CancelRequested:
		f.close(f.approval, protocol.StateStopped, protocol.ToneWarning)
		f.approval = nil
	case *protocol.FilesChanged:
		if last := len(e.Changes) - 1; !e.Inferred && last >= 0 && e.Changes[last].Before == nil {
			call := f.call(e.CallID).Call
			call.Created = call.Effect == protocol.EffectWorkspaceWrite
		}
	case *protocol.ToolStarted:
		call := f.call(e.CallID)
		call.State, call.Tone, call.EndedAtMS, call.Call.Outcome, call.Call.StartedAtMS = protocol.StateRunning, "", 0, "", f.nowMS
		f.doingCalls()
	case *protocol.SubagentStarted:
		call := f.call(e.CallID).Call
		call.SubagentRunID, call.SubagentSessionID = e.SubagentRunID, e.SubagentSessionID
		f.doingCalls()
	case *protocol.SubagentEnded:
		f.call(e.CallID).Call.Usage = &e.Usage
	case *protocol.ToolOutput:
		f.printed(e)
	case *protocol.ToolFinished:
		f.finished(e)
	case *protocol.ToolFailed:
		f.call(e.CallID).Call.Code = protocol.FailureOf(e)
		f.settle(e.CallID, protocol.StateFailed, protocol.ToneBad, e.Reason)
	}
}

// find returns a call that has no outcome, or nil.
func (f *Fold) find(callID string) *item {
	if i := slices.IndexFunc(f.calls, func(it *item) bool { return it.Call.CallID == callID }); i >= 0 {
		return f.calls[i]
	}
	return nil
}

// call is find for one that is about to change.
func (f *Fold) call(callID string) *item { return f.touch(f.find(callID)) }

func (f *Fold) settle(callID string, state protocol.ItemState, tone protocol.Tone, outcome string) {
	call := f.call(callID)
	call.State, call.Tone, call.EndedAtMS, call.Call.Outcome = state, tone, f.nowMS, outcome
	call.Minor = call.Minor && state == protocol.StateDone
	f.calls = slices.DeleteFunc(f.calls, func(it *item) bool { return it == call })
	f.doingCalls()
}

// doingCalls says what the run is at, by the calls that are under way.
func (f *Fold) doingCalls() {
	activity, words := protocol.ActivityWorking, "working"
	for _, it := range f.calls {
		switch {
		case it.State != protocol.StateRunning:
		case it.Call.SubagentRunID != "":
			activity, words = protocol.ActivitySubagent, "waiting for a subagent"
		default:
			activity, words = protocol.ActivityTool, "running "+firstLine(it.Call.Tool)
		}
	}
	if f.approval != nil {
		activity, words = protocol.ActivityApproval, "waiting for approval"
	}
	f.doing(activity, words)
}

func (f *Fold) judged(e *protocol.PolicyEvaluated) {
	if e.Decision.Decision == protocol.VerdictDeny {
		f.settle(e.CallID, protocol.StateDenied, protocol.ToneBad, "denied by policy: "+e.Decision.Reason)
		return
	}
	// The member is "allow RULE" or "grant ID: RULE" for what the user has permitted. What the mode allows needs no word.
	switch kind, rest, _ := strings.Cut(e.Decision.Rule, " "); kind {
	case "allow":
		f.call(e.CallID).Call.AllowedBy = rest
	case "grant":
		call := f.call(e.CallID).Call
		call.GrantID, call.GrantRule, _ = strings.Cut(rest, ": ")
	}
}

func (f *Fold) askApproval(e *protocol.ApprovalRequested) {
	approval := &protocol.ViewApproval{PendingApproval: e.Pending(f.runID)}
	if mirror := f.mirror; mirror != nil && mirror.CallID == e.ToolCallID {
		// A long input is cut off, and then no JSON.
		approval.SubagentRunID, approval.InputPreview = mirror.SubagentRunID, mirror.InputPreview
		approval.Subject = describe(protocol.ToolCall{Input: jsontext.Value(mirror.InputPreview)}).Subject
	} else {
		call := f.call(e.ToolCallID)
		call.State, call.Call.Diff = protocol.StateWaiting, cmp.Or(e.DiffPreview, call.Call.Diff)
		approval.Subject, approval.InputPreview = call.Call.Subject, fmt.Sprintf("%.*s", inputPreviewRunes, call.Call.Input)
	}
	f.approval = f.add(protocol.ViewItem{
		Kind: protocol.ItemApproval, State: protocol.StateWaiting, Tone: protocol.ToneWarning, Text: e.Reason, Approval: approval,
		Title: "Approval for " + e.ToolName + " " + approval.Subject,
	})
	f.doingCalls()
}

func (f *Fold) decided(state protocol.ItemState, tone protocol.Tone, actor, reason string) {
	approval := f.touch(f.approval).Approval
	approval.DecidedBy, approval.DenialReason = actor, reason
	f.touch(f.approval).Account = f.account
	f.close(f.approval, state, tone)
	f.approval = nil
	f.doingCalls()
}

// printed takes an outside agent's stdout for its answer.
func (f *Fold) printed(e *protocol.ToolOutput) {
	if call := f.find(e.CallID); call != nil && call.Call.Agent && e.Stream != protocol.StreamErrors {
		f.stream(&f.answer, protocol.ItemAnswer, "Answer", e.Text)
		return
	}
	call := f.call(e.CallID)
	call.text, call.Call.Printed = append(call.text, e.Text...), true
}

func (f *Fold) finished(e *protocol.ToolFinished) {
	result := e.Result
	call, data := f.call(result.CallID), result.Data
	switch {
	case len(call.text) == 0 && call.Call.Diff == "" && (data.ExitCode == nil || call.Call.Effect == protocol.EffectReadOnly && !call.Call.Agent):
		call.text = []byte(data.Text)
	case len(call.text) > liveBytes && !call.Call.Agent:
		call.text = append(call.text, strings.ToValidUTF8(data.Text[max(0, len(data.Text)-endBytes):], "")...)
	}
	switch call.Call.ExitCode = data.ExitCode; {
	case data.ExitCode != nil && *data.ExitCode != 0 || len(e.FailedStages) > 0:
		f.settle(result.CallID, protocol.StateFailed, protocol.ToneBad, result.Summary)
	case data.Refusal != "":
		f.settle(result.CallID, protocol.StateDone, protocol.ToneWarning, result.Summary)
	default:
		f.settle(result.CallID, protocol.StateDone, protocol.ToneGood, result.Summary)
	}
}

// describe picks from a call's input what tells a person most about it.
func describe(call protocol.ToolCall) *protocol.ViewCall {
	var input struct {
		Command string `json:"command"`
		Workdir string `json:"workdir"`
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
		URL     string `json:"url"`
		Goal    string `json:"goal"`
		Agent   string `json:"agent"`
		Glob    string `json:"glob"`
		OldText string `json:"old_text"`
		NewText string `json:"new_text"`
		Content string `json:"content"`
		Edits   []struct {
			OldText string `json:"old_text"`
			NewText string `json:"new_text"`
		} `json:"edits"`
		Input string `json:"input"`
	}
	_ = json.Unmarshal(call.Input, &input) // an input of another shape is shown as it is
	view := &protocol.ViewCall{CallID: call.ID, Tool: call.Tool, Effect: call.Effect, Input: call.Input, Agent: call.Tool == toolAgent}
	if call.Tool == toolPatch {
		view.Subject, view.Diff = describePatch(input.Input)
		return view
	}
	if call.Tool == toolFind {
		input.Pattern = input.Glob
	}
	if input.Command != "" && input.Workdir != "" && input.Workdir != "." {
		input.Command = "(in " + input.Workdir + ") " + input.Command
	}
	if input.Pattern != "" && input.Path != "" {
		input.Pattern += " in " + input.Path
	}
	if string(call.Input) != "{}" {
		view.Subject = cmp.Or(input.Command, input.Pattern, input.Path, input.URL, input.Goal, input.Agent, string(call.Input))
	}
	if call.Effect == protocol.EffectWorkspaceWrite {
		view.Diff = signed("-", input.OldText) + signed("+", input.NewText+input.Content)
		var edits []string
		for _, edit := range input.Edits {
			edits = append(edits, signed("-", edit.OldText)+signed("+", edit.NewText))
		}
		view.Diff += strings.Join(edits, "@@\n")
	}
	return view
}

// describePatch gives the files that a patch names, and its lines from the first of those on.
func describePatch(patch string) (subject, diff string) {
	var files []string
	var lines strings.Builder
	for line := range strings.Lines(patch) {
		marked := strings.HasPrefix(line, "*** ")
		_, file, names := strings.Cut(line, ": ")
		if marked && names {
			files = append(files, strings.TrimSpace(file))
		}
		if len(files) > 0 && (!marked || names) {
			lines.WriteString(line)
		}
	}
	return strings.Join(files, ", "), lines.String()
}

func signed(sign, text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
	}
	return lines.String()
}
