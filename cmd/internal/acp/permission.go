package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"plato/cmd/internal/link"
	"plato/cmd/internal/runview"
	"plato/cmd/internal/safetext"
	"plato/protocol"
)

// question is a permission request that the editor has been sent.
type question struct {
	approval *protocol.ViewApproval
	withdraw context.CancelFunc
}

// choice is an option of a permission request, and the decision that it stands for.
type choice struct {
	sdk.PermissionOption
	answer runview.Answer
	saved  protocol.Grant
}

func choices(pending protocol.PendingApproval) (all []choice) {
	add := func(id string, kind sdk.PermissionOptionKind, name string, answer runview.Answer, saved protocol.Grant) {
		all = append(all, choice{sdk.PermissionOption{OptionId: sdk.PermissionOptionId(id), Kind: kind, Name: name}, answer, saved})
	}
	add("once", sdk.PermissionOptionKindAllowOnce, "Allow", runview.Answer{Decision: protocol.DecisionGrant}, protocol.Grant{})
	// A client that picks by kind takes the first, so the narrower rule and scope lead.
	for _, offer := range runview.Offers(pending) {
		for _, scope := range []protocol.Scope{protocol.ScopeSession, protocol.ScopeWorkspace} {
			id, name := string(scope), "Always in this "+string(scope)
			if offer.Pattern {
				id, name = fmt.Sprintf("%s-%d", id, offer.Number), name+": "+runview.Allows(offer.Grant)
			}
			add(id, sdk.PermissionOptionKindAllowAlways, name, runview.Answer{Decision: protocol.DecisionGrant, Remember: scope}, offer.Grant)
		}
	}
	if pending.AllowedIn != "" {
		name := strings.ToUpper(runview.RaiseOffer[:1]) + runview.RaiseOffer[1:]
		add(runview.RaiseWord, sdk.PermissionOptionKindAllowAlways, name, runview.Answer{Decision: protocol.DecisionGrant, Raises: true}, protocol.Grant{})
	}
	add("deny", sdk.PermissionOptionKindRejectOnce, "Deny", runview.Answer{Decision: protocol.DecisionDeny}, protocol.Grant{})
	return all
}

// showApproval notes what is pending. A subagent's call is in no item here but this, so it is shown as the call too.
func (s *session) showApproval(item protocol.ViewItem) {
	approval := item.Approval
	if s.pending = nil; item.State == protocol.StateWaiting {
		s.pending = approval
	}
	if approval.SubagentRunID == "" {
		return
	}
	c := s.calls[approval.ToolCallID]
	if c == nil {
		c = s.newCall(&protocol.ViewCall{
			CallID: approval.ToolCallID, Tool: approval.ToolName, Input: []byte(approval.InputPreview), Subject: approval.Subject,
		})
		c.title = "A subagent asks: " + c.title
		s.takeDiff(c, approval.DiffPreview)
		s.send(c.start())
	}
	switch item.State {
	case protocol.StateWaiting:
		return
	case protocol.StateDone:
		s.update(c, sdk.ToolCallStatusCompleted, append(c.diff, prose("Granted by "+approval.DecidedBy+". The outcome goes to the subagent."))...)
	case protocol.StateDenied:
		s.update(c, sdk.ToolCallStatusFailed, prose(strings.TrimSuffix("Denied by "+approval.DecidedBy+": "+approval.DenialReason, ": ")))
	default:
		s.update(c, sdk.ToolCallStatusFailed, prose("Withdrawn, because the run has stopped."))
	}
	delete(s.calls, approval.ToolCallID)
}

// ask makes the editor's open question the run's pending approval. One that is no longer pending is withdrawn.
func (s *session) ask() {
	if s.asking != nil && s.asking.approval != s.pending {
		s.asking.withdraw()
		s.asking = nil
	}
	if s.asking != nil || s.pending == nil {
		return
	}
	ctx, withdraw := context.WithCancel(s.ctx)
	s.asking = &question{approval: s.pending, withdraw: withdraw}
	approval, shown := s.pending, s.calls[s.pending.ToolCallID].forApproval(s.pending)
	go func() {
		err := s.decide(ctx, approval, shown)
		if err != nil && ctx.Err() == nil && !errors.Is(err, protocol.CodeNotFound) {
			s.notify(fmt.Sprintf("The call still waits; answer it with plato approve or plato deny. The answer from here failed: %v", err))
		}
	}()
}

func (s *session) decide(ctx context.Context, approval *protocol.ViewApproval, shown sdk.ToolCallUpdate) error {
	request := sdk.RequestPermissionRequest{SessionId: sdk.SessionId(s.id), ToolCall: shown}
	offered := choices(approval.PendingApproval)
	for _, c := range offered {
		request.Options = append(request.Options, c.PermissionOption)
	}
	response, err := s.agent.conn.RequestPermission(ctx, request)
	if err != nil {
		return err
	}
	summon(ctx, s.link)
	selected := response.Outcome.Selected
	if selected == nil {
		// The editor has given up its turn. A run that it only watches goes on waiting.
		if s.waits(func(p *prompt) bool { return p.runID == approval.RunID }) {
			_, err = link.Call(ctx, s.link, protocol.RunCancel, protocol.RunParams{RunID: approval.RunID})
		}
		return err
	}
	for _, c := range offered {
		if c.OptionId == selected.OptionId {
			params := c.answer.Params(approval.PendingApproval, c.saved, s.link.Env())
			params.MCPServers = s.servers
			return c.answer.Send(s.ctx, s.link, approval.PendingApproval, params)
		}
	}
	return fmt.Errorf("the option %.40q was not offered", selected.OptionId)
}

// forApproval lays out all that a call would do, and what "always" would save.
func (c *call) forApproval(approval *protocol.ViewApproval) sdk.ToolCallUpdate {
	content := append([]sdk.ToolCallContent{}, c.diff...)
	if approval.ApprovalPreview != "" {
		content = append(content, fenced(safetext.Exact(approval.ApprovalPreview)))
	} else {
		content = append(content, fenced(safetext.Exact(string(c.rawInput))))
	}
	content = append(content, prose(approval.Reason))
	if approval.Grant != "" {
		content = append(content, prose(`"Always" saves the rule: `+runview.Verbatim(approval.Grant)))
	}
	title := c.title
	if risk := runview.Risk(approval.PendingApproval); risk != "" {
		title = strings.ToUpper(risk) + ": " + title
	}
	return sdk.ToolCallUpdate{
		ToolCallId: c.id, Title: sdk.PatchSet(title), Kind: sdk.PatchSet(c.kind), Status: sdk.PatchSet(sdk.ToolCallStatusPending),
		Content: sdk.PatchSet(content), Locations: sdk.PatchSet(c.locations), RawInput: sdk.PatchSet(c.start().ToolCall.RawInput),
	}
}
