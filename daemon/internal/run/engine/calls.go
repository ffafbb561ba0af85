package engine

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/tools"
	"plato/daemon/internal/tools/toolbox"
	"plato/daemon/internal/workspace/undo"
	"plato/ledger"
	"plato/protocol"
)

// plan is a cleared call that is ready to start, for as long as the mode is the one it was judged in.
type plan struct {
	*toolbox.Prepared
	mode protocol.Mode
	// preserved is what a write replaces, once that has been saved.
	preserved *undo.Recorded
}

func (r *run) plansThatHold() map[string]machine.Plan {
	if len(r.hand.plans) == 0 {
		return nil
	}
	holding, mode := map[string]machine.Plan{}, r.mode()
	for id, p := range r.hand.plans {
		if p.mode == mode {
			holding[id] = machine.Plan{Unpreserved: p.Writes && p.preserved == nil}
		}
	}
	return holding
}

// takePlan may return nil.
func (r *run) takePlan(callID string) *plan {
	p := r.hand.plans[callID]
	delete(r.hand.plans, callID)
	return p
}

// abandon may read the files, and so needs the lock let go.
func (p *plan) abandon() {
	if p != nil && p.preserved != nil {
		p.Abandon()
	}
}

func (r *run) dropPlans() {
	for id := range r.hand.plans {
		r.engine.workers.Go(r.takePlan(id).abandon)
	}
}

func (r *run) terms(call *machine.Call) toolbox.Terms {
	terms := r.engine.Setups.Terms(r.outfit.Setup, &r.state.Session)
	terms.Check = call.Check != "" || call.Setup != ""
	return terms
}

// prepare works out what a call would do, and records what judge makes of that.
func (r *run) prepare(ctx context.Context, call *machine.Call, judge func(machine.Rules, *machine.Call, machine.Ruling, error) machine.Events) {
	box, asked, terms, earlier := r.outfit.Tools, call.ToolCall, r.terms(call), r.takePlan(call.ID)
	var p *toolbox.Prepared
	var fault error
	r.session.unlocked(func() {
		earlier.abandon()
		p, fault = box.Prepare(ctx, asked, terms)
	})
	// Nobody is to be asked about a run that is ending, and a change of mode holds from the moment it is on record.
	if ctx.Err() != nil || r.mode() != terms.Mode {
		return
	}
	var ruling machine.Ruling
	if fault == nil {
		ruling = machine.Ruling{
			Effect: p.Effect, Decision: p.Decision, Preview: p.Preview, Diff: p.Diff, Fingerprint: p.Fingerprint, Reach: p.Reach,
			Grant: p.Grant, GrantOptions: p.GrantOptions, AllowedIn: p.AllowedIn,
		}
	}
	if r.stage(judge(r.rules(), call, ruling, fault)...); call.Cleared() {
		if r.hand.plans == nil {
			r.hand.plans = map[string]*plan{}
		}
		r.hand.plans[call.ID] = &plan{Prepared: p, mode: terms.Mode}
	}
}

func (r *run) preserve(call *machine.Call) {
	p := r.hand.plans[call.ID]
	var preserved undo.Recorded
	var err error
	r.session.unlocked(func() { preserved, err = p.Preserve() })
	if p.preserved = &preserved; err != nil {
		r.engine.workers.Go(r.takePlan(call.ID).abandon)
		r.stage(r.state.Run.NotRun(r.rules(), call, "the file cannot be saved for undo: "+err.Error())...)
	}
}

// execute runs calls side by side, and records their outcomes in order.
func (r *run) execute(ctx context.Context, calls []*machine.Call) {
	box, epoch, plans := r.outfit.Tools, r.state.Conversation.Epoch, make([]*plan, len(calls))
	for i, call := range calls {
		if plans[i] = r.hand.plans[call.ID]; plans[i].preserved != nil {
			r.stageChanges(toolbox.Outcome{Changes: *plans[i].preserved})
		}
		r.stage(&protocol.ToolStarted{CallID: call.ID})
	}
	outcomes := make([]toolbox.Outcome, len(calls))
	var taught []protocol.InstructionsLoaded
	if !r.effect(func() {
		r.pacer.restart(time.Now()) // so that a quick command's output shares the commit of its end
		var others sync.WaitGroup
		for i := 1; i < len(calls); i++ {
			others.Go(func() { outcomes[i] = r.runCall(ctx, calls[i].ID, plans[i]) })
		}
		outcomes[0] = r.runCall(ctx, calls[0].ID, plans[0])
		others.Wait()
		for _, p := range plans {
			taught = append(taught, box.Instructions(p.Prepared, epoch)...)
		}
	}) {
		return
	}
	for i, call := range calls {
		r.takePlan(call.ID)
		r.stageChanges(outcomes[i])
		for _, shown := range outcomes[i].Result.Pictures {
			r.keep(shown.Data)
		}
		r.keep(outcomes[i].Result.Blobs...)
		record := recordOf(ctx, call, outcomes[i])
		r.stage(record...)
		r.stage(call.Receipt(record[len(record)-1], outcomes[i].FilesBefore, outcomes[i].FilesAfter)...)
	}
	r.stageInstructions(taught)
}

func (r *run) runCall(ctx context.Context, callID string, p *plan) (outcome toolbox.Outcome) {
	live := func(stream, text string) { r.pacer.add(source{callID: callID, stream: stream}, text) }
	if panicked := r.contain(func() { outcome = p.Run(ctx, live) }); panicked != nil {
		outcome.Err = panicked
	}
	return outcome
}

func recordOf(ctx context.Context, call *machine.Call, outcome toolbox.Outcome) machine.Events {
	switch result, err := outcome.Result, outcome.Err; {
	case err == nil:
		return recordOfResult(call, result)
	case ctx.Err() != nil:
		why := stopOf(ctx).Reason
		cut := call.CutShort(why)
		cut.Reason = strings.TrimSuffix(cut.Reason+"\n"+err.Error(), "\n"+why) // the error holds the output so far, if there is any
		cut.Hosts = result.Hosts
		return machine.Events{cut}
	case errors.Is(err, tools.ErrNotRun):
		return machine.Events{&protocol.ToolFailed{CallID: call.ID, Reason: err.Error(), Code: protocol.FailureNotRun}}
	default:
		return machine.Events{&protocol.ToolFailed{CallID: call.ID, Reason: err.Error(), Code: protocol.FailureToolError, Hosts: result.Hosts}}
	}
}

func recordOfResult(call *machine.Call, result tools.Result) (events machine.Events) {
	if result.Checklist != nil {
		events = append(events, &protocol.PlanUpdated{CallID: call.ID, Plan: *result.Checklist})
	}
	finished := call.Finished(result.Summary, protocol.ToolData{
		Text: result.Text, Binds: result.Binds, ExitCode: result.ExitCode, Refusal: result.Refusal, Job: result.Job, Hosts: result.Hosts,
	})
	finished.FailedStages, finished.Seen, finished.Authored = result.FailedStages, result.Seen, result.Authored
	for _, shown := range result.Pictures {
		finished.Pictures = append(finished.Pictures, protocol.Picture{MediaType: shown.MediaType, Blob: ledger.BlobHash(shown.Data)})
	}
	if events = append(events, finished); result.Agent != nil {
		events = append(events, result.Agent)
	}
	return events
}

func (r *run) salvage(call *machine.Call) {
	box, lost := r.outfit.Tools, call.ToolCall
	var outcome toolbox.Outcome
	r.session.unlocked(func() { outcome = box.Salvage(lost) })
	r.stageChanges(outcome)
	r.stage(r.state.Run.Lost(call, r.hand.Ready)...)
}

func (r *run) stageChanges(outcome toolbox.Outcome) {
	r.keep(outcome.Changes.Blobs...)
	r.staged.Shared = append(r.staged.Shared, outcome.Changes.Shared...)
	for _, event := range outcome.Changes.Events {
		r.stage(event)
	}
	if outcome.Recorded != nil {
		r.then = append(r.then, func() { r.engine.workers.Go(outcome.Recorded) }) // it may wait for another session's scan
	}
}
