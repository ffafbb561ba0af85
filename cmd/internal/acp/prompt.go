package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"plato/cmd/internal/link"
	"plato/protocol"
)

// prompt is a request that waits for the end of the run that took its message.
type prompt struct {
	runID string
	// queuedID is set while the message waits to be taken.
	queuedID string
	// awaits names a notice that must come first. A prompt without a run ends with it.
	awaits string
	done   chan outcome
}

func waitFor(run protocol.RunResult, err error) (prompt, error) {
	return prompt{runID: run.RunID, queuedID: run.QueuedID}, err
}

type outcome struct {
	response sdk.PromptResponse
	err      error
}

func finished() outcome {
	return outcome{response: sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}}
}

func canceled() outcome {
	return outcome{response: sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}}
}

// Prompt does not wait on ctx, which the SDK also ends when a later prompt comes to steer the same run.
func (a *agent) Prompt(ctx context.Context, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, err := a.session(request.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	m, err := compose(request.Prompt, s.link.Workspace.Root)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	var result outcome
	select {
	case result = <-s.submit(ctx, m):
	case <-s.ctx.Done():
		result = canceled()
	}
	return result.response, explain(result.err)
}

func (s *session) submit(request context.Context, m message) <-chan outcome {
	done := make(chan outcome, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.canceled && request.Err() != nil { // its cancel got here first
		done <- canceled()
		return done
	}
	s.canceled = false
	s.sending = selection{}
	p, err := s.start(request, m)
	if err == nil {
		s.options.sent(s.sending)
	}
	switch {
	case errors.Is(err, context.Canceled):
		done <- canceled()
	case err != nil:
		done <- outcome{err: err}
	case p == prompt{}:
		done <- finished()
	default:
		p.done = done
		s.prompts = append(s.prompts, &p)
		s.poke()
	}
	return done
}

func (s *session) start(request context.Context, m message) (prompt, error) {
	if s.lost != nil {
		return prompt{}, s.lost
	}
	summon(s.ctx, s.link)
	name, arguments := slashCommand(m.text)
	if b, ok := findBuiltin(name); ok {
		if arguments != "" {
			return prompt{}, invalidf("/%s takes no arguments", name)
		}
		return b.do(request, s)
	}
	if _, err := s.link.Refresh(s.ctx); err != nil {
		return prompt{}, err
	}
	summon(s.ctx, s.link) // in case that stopped an outdated daemon
	options := s.runOptions(m.attachments)
	switch known, err := s.hasTemplate(name); {
	case err != nil:
		return prompt{}, err
	case known:
		return waitFor(link.Call(s.ctx, s.link, protocol.CommandRun, protocol.CommandRunParams{
			Name: name, Arguments: arguments, SessionID: &s.id, WhenBusy: protocol.BusySteer, RunOptions: options,
		}))
	}
	return waitFor(link.Call(s.ctx, s.link, protocol.MessageAppend, protocol.MessageAppendParams{
		Message: m.text, SessionID: &s.id, WhenBusy: protocol.BusySteer, RunOptions: options,
	}))
}

// runOptions has a new key, which makes a request safe to repeat when a connection is lost.
func (s *session) runOptions(attachments []protocol.Attachment) protocol.RunOptions {
	s.sending = s.options.pending()
	return protocol.RunOptions{
		Provider: s.sending.provider, Model: s.sending.model, Effort: s.sending.effort, Attended: true,
		Folder: s.link.Folder(s.ctx, s.cwd), Attachments: attachments, MCPServers: s.servers, Env: s.link.Env(), Key: rand.Text(),
	}
}

// claim notes that a run has taken a message, and reports whether it was the editor's, which shows its own.
func (s *session) claim(runID, queuedID string) (ours bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.prompts {
		if p.queuedID == queuedID && (queuedID != "" || p.runID == runID) {
			p.runID, p.queuedID, ours = runID, "", true
		} else if p.queuedID != "" && queuedID != "" {
			p.runID = runID // it now waits behind this run
		}
	}
	return ours
}

func (s *session) resumed(runID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.prompts {
		if p.runID == runID {
			p.awaits = ""
		}
	}
}

// abandon fails the prompts that wait and all later ones, whose ends nobody would see.
func (s *session) abandon(notice string, err error) {
	s.notify(notice)
	s.mu.Lock()
	s.lost = err
	s.mu.Unlock()
	s.settle(outcome{err: err}, func(*prompt) bool { return true })
}

func (s *session) waits(match func(*prompt) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.prompts, match)
}

func (s *session) prompted() bool { return s.waits(func(*prompt) bool { return true }) }

func (s *session) settle(result outcome, match func(*prompt) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompts = slices.DeleteFunc(s.prompts, func(p *prompt) bool {
		if !match(p) {
			return false
		}
		p.done <- result
		return true
	})
}

func (a *agent) Cancel(ctx context.Context, notification sdk.CancelNotification) error {
	s, err := a.session(notification.SessionId)
	if err != nil {
		return err
	}
	return s.cancel(ctx)
}

// cancel ends the active run. It first takes back the editor's waiting messages, which would start another.
func (s *session) cancel(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.canceled = true
	for _, p := range s.prompts {
		if p.queuedID == "" {
			continue
		}
		_, err := link.Call(ctx, s.link, protocol.MessageWithdraw, protocol.WithdrawParams{QueuedID: p.queuedID})
		if err != nil && !errors.Is(err, protocol.CodeNotFound) {
			return err
		}
	}
	latest, err := s.link.Find(ctx, s.id)
	if err == nil && !latest.Status.Ended() {
		_, err = link.Call(ctx, s.link, protocol.RunCancel, protocol.RunParams{RunID: latest.RunID})
	}
	return err
}
