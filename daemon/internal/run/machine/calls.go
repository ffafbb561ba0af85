package machine

import (
	"cmp"

	"plato/protocol"
)

// maxParallelReads bounds the calls in one [Execute].
const maxParallelReads = 8

// nextForCalls takes the step's calls in order. Neighbours that only read run together, and so do neighbouring subagents.
// It returns nil once all have their outcomes. While a message waits to steer the run, no further call is taken up.
func (r *Run) nextForCalls(rules Rules, ready Ready, steered bool) Action {
	var batch []*Call
	delegated := len(r.Delegated())
	for _, call := range r.calls {
		if call.phase == settled || call.Subagent != nil {
			continue
		}
		if steered && call.phase == unproposed {
			break
		}
		trait := rules.trait(call.Tool)
		reads := trait.Effect == protocol.EffectReadOnly && !trait.Alone && !trait.Delegates
		if delegated > 0 && (!trait.Delegates || delegated == maxParallelSubagents) || len(batch) > 0 && !reads {
			break
		}
		if preparation := r.prepare(rules, ready, call); preparation != nil {
			return preparation
		}
		if trait.Delegates {
			return r.delegate(rules, call)
		}
		if batch = append(batch, call); !reads || len(batch) == maxParallelReads {
			break
		}
	}
	switch {
	case batch != nil:
		return Execute{batch}
	case delegated > 0:
		return r.attend(rules, ready)
	case steered:
		return r.giveWay(rules)
	}
	return nil
}

// giveWay drops the calls that were made without knowing of a message. It returns nil if none is left.
func (r *Run) giveWay(rules Rules) Action {
	var events Events
	for _, call := range r.calls {
		if call.phase == unproposed {
			events = append(events, r.NotRun(rules, call, "a new message came first; make the call again if it is still wanted")...)
		}
	}
	if events == nil {
		return nil
	}
	return events
}

// prepare says what a call lacks before it can start, or nil.
func (r *Run) prepare(rules Rules, ready Ready, call *Call) Action {
	// Keys must be masked in any output. A granted write gives none, and so goes ahead without them.
	grantedWrite := call.phase == cleared && call.Effect == protocol.EffectWorkspaceWrite
	switch plan, planned := ready.Plans[call.ID]; {
	case call.invalid != "":
		return r.NotRun(rules, call, call.invalid)
	case !ready.Keys && !grantedWrite:
		return Connect{}
	case ready.StaleTools && ready.Equipped == 0 && r.Agent == "": // the step was taken before a restart
		return Equip{max(r.requests, 1)}
	case call.phase != cleared:
		return Evaluate{call}
	case !planned:
		return Recheck{call}
	case plan.Unpreserved:
		return Preserve{call}
	}
	return nil
}

// Ruling is what a call would do, and what policy says of that.
type Ruling struct {
	Effect   protocol.Effect
	Decision protocol.PolicyDecision
	// What a person is shown, and its hash.
	Preview, Diff, Fingerprint string
	// Grant is what remembering an approval would save, and GrantOptions all that it may.
	Grant        string
	GrantOptions []string
	Reach        protocol.Reach
	AllowedIn    protocol.Mode
}

// Evaluated records a ruling, or the fault that kept the call from having one.
func (r *Run) Evaluated(rules Rules, call *Call, ruling Ruling, fault error) Events {
	if fault != nil {
		return r.refuse(rules, call, protocol.FailureNotRun, fault.Error())
	}
	events := Events{r.proposal(rules, call, ruling.Effect), &protocol.PolicyEvaluated{CallID: call.ID, Decision: ruling.Decision}}
	if ruling.Decision.Decision != protocol.VerdictRequireApproval {
		return events
	}
	request := &protocol.ApprovalRequested{
		ToolCallID: call.ID, ToolName: call.Tool, Effect: ruling.Effect, Reason: ruling.Decision.Reason,
		ApprovalPreview: ruling.Preview, DiffPreview: ruling.Diff, Fingerprint: ruling.Fingerprint, Grant: ruling.Grant, Reach: ruling.Reach,
		AllowedIn: ruling.AllowedIn,
	}
	if len(ruling.GrantOptions) > 0 {
		request.GrantOptions = &ruling.GrantOptions
	}
	return append(events, request)
}

// Rechecked holds a new ruling to what was cleared. It returns nothing if the call may go ahead.
func (r *Run) Rechecked(rules Rules, call *Call, ruling Ruling, fault error) Events {
	switch verdict := ruling.Decision.Decision; {
	case fault != nil:
		return r.NotRun(rules, call, "things have changed since it was cleared: "+fault.Error())
	case verdict == protocol.VerdictDeny:
		return r.NotRun(rules, call, ruling.Decision.Reason)
	case call.Approval != nil && ruling.Fingerprint != call.Approval.Fingerprint:
		return r.NotRun(rules, call, "the file, or the sandbox, changed after the user was shown the preview. Look again and redo the call")
	case call.Approval == nil && verdict != protocol.VerdictAllow:
		return r.NotRun(rules, call, "policy no longer allows it as it stands. Make the call again")
	}
	return nil
}

// Decide records a person's decision. It returns nothing unless that call is pending.
func (r *Run) Decide(callID string, decision protocol.Decision, actor, reason string) Events {
	if pending := r.Pending(); pending == nil || pending.ID != callID {
		return nil
	}
	if decision == protocol.DecisionGrant {
		return Events{&protocol.ApprovalGranted{CallID: callID, ActorID: actor}}
	}
	return Events{&protocol.ApprovalDenied{CallID: callID, ActorID: actor, Reason: reason}}
}

// NotRun settles a call that has had no effect.
func (r *Run) NotRun(rules Rules, call *Call, why string) Events {
	return r.refuse(rules, call, protocol.FailureNotRun, "not run: "+why)
}

// refuse settles a call with a failure, however far it has come.
func (r *Run) refuse(rules Rules, call *Call, code protocol.Failure, reason string) Events {
	failure := &protocol.ToolFailed{CallID: call.ID, Reason: reason, Code: code}
	if call.phase == unproposed {
		return Events{r.proposal(rules, call, rules.trait(call.Tool).Effect), failure}
	}
	return Events{failure}
}

func (r *Run) proposal(rules Rules, call *Call, effect protocol.Effect) *protocol.ToolCallProposed {
	proposal := &protocol.ToolCallProposed{TurnID: turn(max(r.step-1, 0)).TurnID, Call: call.ToolCall}
	proposal.Call.Effect = effect
	if respell := rules.trait(call.Tool).Respell; respell != nil {
		proposal.Call.Input = respell(call.Input)
	}
	return proposal
}

// lost returns a call that has started and that nothing carries out, or nil.
func (r *Run) lost() *Call {
	for _, call := range r.calls {
		if call.phase == started && call.Subagent == nil {
			return call
		}
	}
	return nil
}

// Lost is the outcome of a call whose driver was lost, for the reason that its successor has.
func (r *Run) Lost(call *Call, ready Ready) Events {
	if r.canceling {
		return Events{call.CutShort(StopCanceled.Reason)}
	}
	return Events{call.CutShort(cmp.Or(ready.Stop, StopDaemon).Reason)}
}

// CutShort is the outcome of a call that started and did not get to its end.
func (c *Call) CutShort(why string) *protocol.ToolFailed {
	if c.Effect == protocol.EffectReadOnly {
		return &protocol.ToolFailed{
			CallID: c.ID, Code: protocol.FailureNoResult, Reason: "no result: " + why + ". The call changed nothing and can be made again.",
		}
	}
	return &protocol.ToolFailed{
		CallID: c.ID, Code: protocol.FailureOutcomeUnknown,
		Reason: "outcome unknown: " + why + " while this call was running. It may have had none, some or all of its effect; check before repeating it.",
	}
}

// Finished is the outcome of a call that ran to its end.
func (c *Call) Finished(summary string, data protocol.ToolData) *protocol.ToolFinished {
	return &protocol.ToolFinished{Result: protocol.ToolResult{CallID: c.ID, Summary: summary, Data: data, Visibility: "both"}}
}
