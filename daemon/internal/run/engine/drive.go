package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/run/setup"
	"plato/protocol"
)

// hand is what a driver holds between actions, and what a crash would lose.
type hand struct {
	machine.Ready
	unsent *machine.Asking   // the request that is staged
	plans  map[string]*plan  // by call id
	images map[string][]byte // by hash
	news   int               // counts the times that subagents had some
	// toldFacts is set if the facts went on record with the start of the run, so that orienting need not look for them.
	toldFacts bool
}

// launch starts a goroutine that drives the run until it rests, unless there is one.
func (r *run) launch() {
	if r.abort != nil {
		return
	}
	ctx, abort := context.WithCancelCause(r.engine.stopping)
	r.abort = abort
	r.engine.workers.Go(func() {
		growStack()
		r.session.Lock()
		defer r.session.Unlock()
		if err := r.contain(func() { r.drive(ctx) }); err != nil {
			r.stage(r.state.Run.Fail(r.rules(), protocol.FailureInternalError, err.Error())...)
		}
		err := r.rest(r.commit)
		abort(nil)
		if r.abort = nil; err != nil {
			r.engine.workers.Go(r.repair)
		}
	})
}

// growStack makes room for a commit at once. Otherwise the stack doubles on the way down, and is copied each time with all its frames.
//
//go:noinline
func growStack() {
	var room [48 << 10]byte
	runtime.KeepAlive(&room)
}

func (r *run) drive(ctx context.Context) {
	if left, limited := r.state.TimeLeft(time.Now()); limited {
		var release func()
		ctx, release = context.WithTimeoutCause(ctx, left, machine.StopTimeout)
		defer release()
	}
	for r.stalled() == nil && r.perform(ctx, r.next(ctx)) {
	}
}

// next tells the machine what the driver has, and asks it what to do.
func (r *run) next(ctx context.Context) machine.Action {
	if r.hand.Stop == nil && ctx.Err() != nil {
		r.hand.Stop = stopOf(ctx)
	}
	r.hand.Keys, r.hand.StaleTools, r.hand.Plans = r.outfit.Keys != nil, r.outfit.Tools.Stale(), r.plansThatHold()
	r.hand.EndedJobs = r.place.Site.EndedJobs(r.session.id, r.state.Jobs())
	r.hand.Mode = setup.ModeFact(r.mode())
	return r.state.Next(r.rules(), r.hand.Ready)
}

func stopOf(ctx context.Context) *machine.Stop {
	if stop, known := errors.AsType[*machine.Stop](context.Cause(ctx)); known {
		return stop
	}
	return &machine.Stop{Code: protocol.FailureOther, Reason: context.Cause(ctx).Error()}
}

// perform takes one action, and reports whether the run goes on.
func (r *run) perform(ctx context.Context, action machine.Action) bool {
	switch action := action.(type) {
	case machine.Events:
		r.stage(action...)
	case machine.Connect:
		r.connect(ctx)
	case machine.Equip:
		r.equip(ctx, action)
	case machine.Orient:
		r.orient(ctx, action)
	case machine.Pause:
		r.pause(ctx, action)
	case machine.Request:
		r.request(action)
	case machine.Send:
		r.send(ctx)
	case machine.Summarize:
		r.summarize(ctx, action)
	case machine.Evaluate:
		r.prepare(ctx, action.Call, r.state.Run.Evaluated)
	case machine.Recheck:
		r.prepare(ctx, action.Call, r.state.Run.Rechecked)
	case machine.Reconsider:
		r.reconsider(ctx, action.Call)
	case machine.Preserve:
		r.preserve(action.Call)
	case machine.Execute:
		r.execute(ctx, action.Calls)
	case machine.Salvage:
		r.salvage(action.Call)
	case machine.Delegate:
		r.delegate(action)
	case machine.Watch:
		r.watch(action)
	case machine.Rest:
		return false
	}
	return true
}

// effect commits what is staged, and then does I/O that others may see or must wait for. It reports whether it could.
func (r *run) effect(do func()) bool {
	if r.commit() != nil {
		return false
	}
	r.session.unlocked(do)
	return true
}

// connect looks for the keys of a run that has come through a restart, or whose message waited. Without them it can still be resumed.
func (r *run) connect(ctx context.Context) {
	var keys *setup.Keys
	var err error
	current, outside := r.outfit.Setup, r.state.Run.Agent != ""
	switch {
	case !r.effect(func() { keys, err = r.engine.Setups.Connect(ctx, current, outside) }) || ctx.Err() != nil:
	case err != nil:
		r.hand.Stop = &machine.Stop{Code: protocol.FailureNoKey, Reason: "it cannot go on without its key, which is never stored: " + err.Error()}
	default:
		r.dress(current, keys)
	}
}

func (r *run) equip(ctx context.Context, action machine.Equip) {
	var news []protocol.ToolsUnavailable
	if outfit := r.outfit; r.effect(func() { news = outfit.Tools.Refresh(ctx) }) && ctx.Err() == nil {
		outfit.Offer()
		r.hand.Equipped = action.Attempt
		for _, notice := range news {
			r.stage(&notice)
		}
	}
}

// rest commits what is staged. If that ends the run, it hands the session on to the next waiting message, or lets it go.
func (r *run) rest(commit func() error) error {
	r.dropPlans()
	r.hand.Stop, r.hand.Subagents, r.hand.ModeSetBy = nil, nil, ""
	if !r.state.Run.Status.Ended() {
		return commit()
	}
	next, err := r.successor()
	if next == nil {
		r.claim.release() // first, so that whoever sees the end finds the folder free
	}
	if err == nil {
		err = commit()
	}
	if err != nil {
		if next != nil {
			next.leave()
		}
		return err
	}
	r.engine.Log.Info("run ended", "run", r.id)
	if !r.state.IsSubagent() {
		r.engine.Sessions.Keep(r.state)
	}
	r.engine.replace(r, next)
	return nil
}

// contain turns a panic into an error, so that one run cannot end the daemon.
func (r *run) contain(do func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.engine.Log.Error("panic in a run", "run", r.id, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v; the daemon's log has the details", cause)
		}
	}()
	do()
	return nil
}
