package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"plato/daemon/internal/run/attachments"
	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/run/setup"
	"plato/daemon/internal/run/task"
	"plato/daemon/internal/tools/toolbox"
	"plato/daemon/internal/workspace/landing"
	"plato/ledger"
	"plato/protocol"
)

// Message is a request for a new run.
type Message struct {
	protocol.RunOptions
	Text string
	// Command names the template that Text was made from, with Arguments.
	Command, Arguments string
	Actor              string
	// NewSession opens a session. Otherwise SessionID names one, or is nil for the latest.
	NewSession bool
	SessionID  *string
	WhenBusy   protocol.WhenBusy

	task     *protocol.TaskAssigned // for a new session
	draft    bool                   // likewise
	cause    Cause
	retries  string   // the failed run whose question Text is
	warnings []string // so far
}

func (m Message) settings() protocol.SessionConfigured {
	return protocol.SessionConfigured{ActorID: m.Actor, Mode: m.Mode, Provider: setup.ProviderName(m.Provider), Model: m.Model, Effort: m.Effort}
}

// Started is a run that a request started, or that its key had started before.
type Started struct {
	RunID, SessionID string
	// QueuedID is set if the message waits, for the run named.
	QueuedID string
	Status   protocol.Status
	Mode     protocol.Mode
	Warnings []string
	Worktree *protocol.Worktree
}

// arrival is a message, and all that was found for it without the session's lock.
type arrival struct {
	Message
	runID    string
	attached []protocol.Attached
	images   [][]byte
	setup    setup.Setup
	keys     *setup.Keys            // nil for a message that is to wait
	skills   *protocol.SkillsLoaded // nil if the session has its own
	worktree *protocol.Worktree     // a new folder, from when it is planned
	reopened string                 // what the model is told of that, if the session had another
	survey   []protocol.Fact        // nil if the run is to make its own
}

// Start begins a run, or has the message wait, and returns once that is on disk.
func (e *Engine) Start(ctx context.Context, message Message) (started Started, err error) {
	growStack()
	if earlier, ok := e.startedBefore(message.Key); ok {
		return earlier, nil
	}
	sessionID, err := e.sessionFor(message)
	if err != nil {
		return started, err
	}
	err = e.withIntake(ctx, sessionID, func(ctx context.Context, s *session) (err error) {
		started, err = e.start(ctx, s, &arrival{Message: message, runID: newID(RunPrefix)})
		return err
	})
	if err != nil {
		if earlier, ok := e.startedBefore(message.Key); ok { // a twin with the same key got there first
			return earlier, nil
		}
	}
	return started, err
}

func (e *Engine) startedBefore(key string) (Started, bool) {
	if key == "" {
		return Started{}, false
	}
	earlier, err := e.Ledger.RunByKey(key)
	return Started{RunID: earlier.ID, SessionID: earlier.SessionID, Status: earlier.Status}, err == nil
}

func (e *Engine) sessionFor(message Message) (string, error) {
	switch {
	case message.NewSession:
		return newID(SessionPrefix), nil
	case message.SessionID != nil:
		_, err := e.Ledger.Session(*message.SessionID)
		return *message.SessionID, err
	}
	latest, err := e.Ledger.Sessions(ledger.SessionQuery{Limit: 1})
	if err != nil {
		return "", err
	}
	if len(latest) == 0 {
		return "", protocol.Errorf(protocol.CodeNotFound, "this workspace has no session to continue; start one with run/start")
	}
	return latest[0].ID, nil
}

func (e *Engine) start(ctx context.Context, s *session, a *arrival) (started Started, err error) {
	j, err := e.journalFor(s, a)
	if j != nil {
		if ticket, waited := j.state.Tickets[a.Key]; waited {
			named, err := e.Ledger.Run(ticket.RunID)
			return Started{RunID: named.ID, SessionID: s.id, Status: named.Status, QueuedID: ticket.QueuedID}, err
		}
	}
	if err != nil {
		return started, err
	}
	before, waits := j.state.Clone(), s.run != nil
	s.unlocked(func() { err = e.gather(ctx, a, &before, waits) })
	defer func() {
		if a.worktree != nil {
			s.unlocked(func() { e.settleWorktree(s.id) })
		}
	}()
	if err == nil {
		j, err = e.journalFor(s, a)
	}
	switch {
	case err != nil:
		return started, err
	case s.run != nil:
		return s.run.enqueue(a)
	}
	return e.startNow(s, j, a)
}

// journalFor is [Engine.journalOf], with the reason if the session cannot take the message.
func (e *Engine) journalFor(s *session, a *arrival) (*journal, error) {
	if a.NewSession {
		j := e.newJournal(s.id, "", a.task)
		if a.worktree != nil && a.task == nil {
			j.stage("", a.opened())
		}
		return j, nil
	}
	j, err := e.journalOf(s)
	if err == nil {
		err = refuseSubagent(j.state.Role)
	}
	if err == nil && (s.run == nil || cmp.Or(a.WhenBusy, protocol.BusyReject) == protocol.BusyReject) {
		err = cmp.Or(s.free(), refuseRetry(j.state.Run, a.retries))
	}
	if err == nil && a.worktree != nil {
		j.stage("", a.opened())
	}
	return j, err
}

// refuseSubagent keeps work from starting in a subagent's session, where no parent would watch it or show its approvals.
func refuseSubagent(role machine.Role) error {
	if role.IsSubagent() {
		return protocol.Errorf(protocol.CodeMalformedRequest, "session %s is a subagent's, which works only for its parent; go on in session %s", role.SessionID, role.Parent)
	}
	return nil
}

// gather does a start's I/O. For a message that waits it leaves out the keys, which are looked for when its turn comes.
func (e *Engine) gather(ctx context.Context, a *arrival, session *machine.Session, waits bool) (err error) {
	if !waits && a.retries == "" && needsFolder(session.Role) {
		a.reopen(session.Closed)
	} else if err := e.checkSite(session.Role); err != nil {
		return err
	}
	if a.attached, a.images, err = attachments.Read(e.Setups.Root, a.Attachments); err != nil {
		return err
	}
	if a.Folder != "" {
		if a.Folder, err = task.Folder(e.Setups.Root, a.Folder); err != nil {
			return protocol.Errorf(protocol.CodeMalformedRequest, `member "folder" %v`, err)
		}
	}
	var aboutConfig []string
	a.setup, aboutConfig, err = e.Setups.Resolve(ctx, requestFor(a.RunOptions, session))
	if a.warnings = append(a.warnings, aboutConfig...); err != nil || waits {
		return err
	}
	if a.keys, err = e.connect(ctx, a.setup, session.NextAgent(), aboutConfig); err != nil {
		return err
	}
	aboutAgent, err := e.checkAgent(a.setup, session, a.Mode)
	if err == nil {
		err = e.addWorktree(ctx, a, session)
	}
	if a.warnings = append(a.warnings, aboutAgent...); err == nil && session.Skills == nil {
		var aboutSkills []string
		a.skills, aboutSkills = e.Setups.LoadSkills(a.setup, session.Role)
		a.warnings = append(a.warnings, aboutSkills...)
	}
	if err == nil && a.retries == "" && session.NextAgent() == machine.OwnAgent { // a retry goes by the last message, so none may come first
		a.survey = e.survey(ctx, a.setup, session.Role)
	}
	return err
}

// checkSite refuses work in a worktree that is gone.
func (e *Engine) checkSite(role machine.Role) error {
	if role.Closed != nil {
		return landing.RefuseClosed(role.Closed)
	}
	at := e.Sites.Enter(role.Worktree())
	defer e.Sites.Leave(at)
	return at.Check()
}

// requestFor says what the setup of a session's next run is resolved from.
func requestFor(options protocol.RunOptions, session *machine.Session) setup.Request {
	provider, model := session.Choice(setup.ProviderName(options.Provider), options.Model)
	return setup.Request{
		ConfigPath: options.ConfigPath, Folder: options.Folder, Caller: setup.Caller{Env: options.Env, Servers: options.MCPServers},
		Provider: provider, Model: model, Effort: cmp.Or(options.Effort, session.Effort), NoModel: session.NextAgent() != machine.OwnAgent,
		ExternalSandbox: options.ExternalSandbox, AllowHosts: options.AllowHosts, Attended: options.Attended,
		Verify: session.Checks(options.Verify), OutputSchema: options.OutputSchema,
	}
}

// connect finds keys while there is a caller to refuse. What the config's warnings say was ignored may be the cause.
func (e *Engine) connect(ctx context.Context, s setup.Setup, agent string, warnings []string) (*setup.Keys, error) {
	keys, err := e.Setups.Connect(ctx, s, cmp.Or(agent, machine.OwnAgent) != machine.OwnAgent)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeRunFailed, "%s", strings.Join(append([]string{err.Error()}, warnings...), "\n"))
	}
	return keys, nil
}

func (e *Engine) checkAgent(s setup.Setup, session *machine.Session, chosen protocol.Mode) (warnings []string, err error) {
	if session.NextAgent() == machine.OwnAgent {
		return nil, nil
	}
	return toolbox.CheckAgent(s.Config, session.NextAgent(), session.Task, e.Setups.Mode(s, session.Role, cmp.Or(chosen, session.Mode)))
}

// startNow begins a run in a session that is free.
func (e *Engine) startNow(s *session, j *journal, a *arrival) (Started, error) {
	stored := setup.Stored{Setup: a.setup, Waiting: e.leftWaiting(&j.state.Session)}
	j.stage("", j.state.TakeUpAhead()...)
	j.stage("", j.state.Configure(a.settings())...)
	if j.keep(a.images...); a.skills != nil {
		j.stage("", a.skills)
	}
	if a.survey != nil {
		j.stage("", j.state.Note(e.Setups.Facts(a.setup, &j.state.Session, a.survey))...)
	}
	claim, err := e.claims.take(j.state.Role, e.Setups.Root, a.runID)
	if err != nil {
		return Started{}, err
	}
	record := &protocol.RunStarted{Question: a.Text, Key: a.Key, Attachments: a.attached, Command: a.Command, Arguments: a.Arguments, Retries: a.retries}
	r, err := e.open(s, j, a.runID, record, stored, a.keys, claim)
	if err != nil {
		claim.release()
		return Started{}, err
	}
	if a.survey != nil && a.setup.WorkFolder(j.state.Role) == "." {
		r.hand.Oriented = 1 // nothing is left to look for, so the first request shares the start's commit
	} else {
		r.hand.toldFacts = a.survey != nil
	}
	started := Started{
		RunID: r.id, SessionID: s.id, Status: protocol.StatusRunning, Mode: record.Rules.Mode, Warnings: a.warnings, Worktree: j.state.Worktree(),
	}
	if a.Mode != "" && started.Mode != a.Mode {
		ceiling := "the task's risk"
		if a.setup.Config.Policy.InForce(a.Mode) != a.Mode {
			ceiling = "[policy] max_mode"
		}
		started.Warnings = append(started.Warnings, fmt.Sprintf("the mode is %s, because %s does not allow %s", started.Mode, ceiling, a.Mode))
	}
	if r.stage(j.state.Warn(started.Warnings)...); a.cause != nil {
		j.staged.Cause = a.cause(started)
	}
	return started, r.begin()
}

// open stages the start of a run, completing its record, and returns the run.
func (e *Engine) open(s *session, j *journal, runID string, record *protocol.RunStarted, stored setup.Stored, keys *setup.Keys, claim *claim) (*run, error) {
	record.AgentID, record.Instructions = j.state.NextAgent(), stored.InstructionPaths(j.state.Role)
	record.Rules = e.Setups.Rules(stored.Setup, &j.state.Session)
	j.stage(runID, j.state.Begin(record)...)
	r := e.newRun(s, j, stored, keys, claim)
	if err := r.stageSetup(); err != nil {
		r.leave()
		return nil, err
	}
	return r, nil
}

// begin commits the event that makes r run, and sets it going. A first request that is due at once shares that commit.
func (r *run) begin() error {
	if err := r.engine.activate(r); err != nil {
		r.claim.release()
		r.leave()
		return err
	}
	if request, due := r.next(r.engine.stopping).(machine.Request); due {
		r.request(request)
	}
	if err := r.write(); err != nil {
		r.claim.release()
		r.engine.replace(r, nil)
		return protocol.Errorf(protocol.CodeRunFailed, "the run could not be recorded, so it was not started: %v", err)
	}
	r.launch()
	return nil
}
