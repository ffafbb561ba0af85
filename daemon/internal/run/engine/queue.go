package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/run/setup"
	"plato/protocol"
)

const (
	maxQueued    = 64
	queuedPrefix = "msg_"
)

// enqueue has a message wait for the active run r.
func (r *run) enqueue(a *arrival) (Started, error) {
	if len(r.state.Queue) >= maxQueued {
		return Started{}, protocol.Errorf(protocol.CodeOverload, "%d messages wait in this session already; withdraw one, or wait", maxQueued)
	}
	if a.WhenBusy == protocol.BusySteer && a.OutputSchema != nil && !slices.Equal(a.setup.OutputSchema, r.outfit.OutputSchema) {
		return Started{}, protocol.Errorf(protocol.CodeMalformedRequest, `member "output_schema" cannot change for a run that is under way; queue the message instead`)
	}
	// The id names its session, so that it is all that a withdrawal needs.
	id := newID(queuedPrefix + strings.TrimPrefix(r.session.id, SessionPrefix) + "_")
	r.keep(a.images...)
	r.stage(r.state.Enqueue(&protocol.MessageQueued{
		QueuedID: id, WhenBusy: a.WhenBusy, Text: a.Text, Attachments: a.attached, Key: a.Key, ActorID: a.Actor, Command: a.Command,
	}, a.settings(), r.mode())...)
	if a.WhenBusy == protocol.BusySteer && a.Verify != nil && !slices.Equal(a.Verify, r.outfit.Config.Verify.Commands) {
		a.warnings = append(a.warnings, "a message that joins a run does not change its checks; queue it to have a run with its own")
	}
	if a.WhenBusy == protocol.BusySteer && a.AllowHosts != nil && !slices.Equal(a.setup.Config.Sandbox.AllowHosts, r.outfit.Config.Sandbox.AllowHosts) {
		a.warnings = append(a.warnings, "a message that joins a run does not change its hosts; queue it to have a run with its own")
	}
	if r.waiting == nil {
		r.waiting = map[string]setup.Setup{}
	}
	r.waiting[id] = a.setup
	if err := r.stageSetup(); err != nil {
		r.stall(err)
	}
	return Started{RunID: r.id, SessionID: r.session.id, Status: protocol.StatusRunning, QueuedID: id, Warnings: a.warnings}, r.commit()
}

// successor stages the start of the run that is due once r has ended, and returns it. Both go into
// one commit, so no crash can leave a message waiting in a session where nothing runs.
func (r *run) successor() (*run, error) {
	message := r.state.Due()
	if message == nil {
		return nil, nil
	}
	stored := setup.Stored{Setup: r.outfit.Setup, Waiting: maps.Clone(r.waiting)}
	if own, known := r.waiting[message.QueuedID]; known {
		stored.Setup = own
	}
	record := &protocol.RunStarted{Question: message.Text, Attachments: message.Attachments, QueuedID: message.QueuedID, Command: message.Command}
	if _, taken := r.engine.startedBefore(message.Key); !taken {
		record.Key = message.Key
	}
	r.stage(r.state.TakeUp(message)...)
	return r.engine.open(r.session, r.journal, newID(RunPrefix), record, stored, nil, r.claim)
}

// leftWaiting returns the setups of the messages that an interrupted run left waiting. One that is lost gives way to that of the run before it.
func (e *Engine) leftWaiting(session *machine.Session) map[string]setup.Setup {
	if len(session.Queue) == 0 {
		return nil
	}
	previous, err := e.Ledger.Run(session.Run.ID)
	if err != nil {
		return nil
	}
	stored, _ := e.Setups.Restore(previous)
	return stored.Waiting
}

// Withdraw takes back a message that still waits, and returns it.
func (e *Engine) Withdraw(params protocol.WithdrawParams, actor string) (withdrawn protocol.MessageQueued, err error) {
	gone := protocol.Errorf(protocol.CodeNotFound, "no message %.80q is waiting; it may have been delivered", params.QueuedID)
	suffix, _, _ := strings.Cut(strings.TrimPrefix(params.QueuedID, queuedPrefix), "_")
	sessionID := SessionPrefix + suffix
	if _, err := e.Ledger.Session(sessionID); err != nil || params.SessionID != "" && params.SessionID != sessionID {
		return withdrawn, gone
	}
	err = e.withSession(context.Background(), sessionID, func(_ context.Context, s *session) error {
		j, err := e.journalOf(s)
		if err != nil {
			return err
		}
		message := j.state.Waiting(params.QueuedID)
		if message == nil {
			return gone
		}
		withdrawn = *message
		return s.record(j, &protocol.MessageWithdrawn{QueuedID: message.QueuedID, ActorID: actor})
	})
	return withdrawn, err
}
