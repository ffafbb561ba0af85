package toolbox

import (
	"context"
	"errors"
	"maps"
	"slices"

	"plato/daemon/internal/safety/guard"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/safety/sandbox"
	"plato/daemon/internal/teaching/skills"
	"plato/daemon/internal/tools"
	"plato/daemon/internal/tools/shell"
	"plato/protocol"
)

// Terms are the part of policy that can change while a run is under way.
type Terms struct {
	Mode   protocol.Mode
	Grants []protocol.Grant
	// Seen is as in [tools.Context].
	Seen func(workspacePath string) (hash string)
	// Authored has the hashes of the secret files that the model wrote itself, by their paths.
	Authored map[string]string
	// Check is set if the call is one of the run's checks.
	Check bool
	// MayRise is set if a person could make the session autonomous.
	MayRise bool
	// Attended is as in [policy.Policy].
	Attended bool
}

// Prepared is a call that has been planned, judged and confined, and has had no effect yet.
type Prepared struct {
	Effect   protocol.Effect
	Decision protocol.PolicyDecision
	// Fingerprint covers all that a person is shown: the plan, and how it is confined.
	Preview, Diff, Fingerprint string
	// Grant is the rule that remembering an approval would save, if any, and GrantOptions all that it may.
	Grant        string
	GrantOptions []string
	Reach        protocol.Reach
	// AllowedIn is as in [protocol.ApprovalRequested].
	AllowedIn protocol.Mode
	// Delegation is the goal, risk and workdir of a subagent's call, which is never run here.
	Delegation *protocol.Task
	// Writes is set if [Prepared.Preserve] has something to do.
	Writes bool

	box    *Box
	callID string
	check  bool
	class  policy.Class
	plan   *tools.Plan // empty for a call that was denied without one
	// These say what the model had before the call.
	input    []byte
	authored authored
	hides    func(file string) bool
}

// Prepare works out what a call would do, and what policy says of that. An error is a faulty call.
func (b *Box) Prepare(ctx context.Context, call protocol.ToolCall, terms Terms) (*Prepared, error) {
	tool, err := tools.Find(b.set.Load().callable, call.Tool)
	if err != nil {
		return nil, errors.New(tools.Mask(b.brief.Secrets, err.Error()))
	}
	p := &Prepared{Effect: tool.Effect(), box: b, callID: call.ID, check: terms.Check, class: tool.Class, plan: &tools.Plan{}}
	if !b.enabled(tool) {
		p.Decision = disabled(tool)
		return p, nil
	}
	site, inForce := b.brief.Site, b.policy(terms)
	p.input, p.authored = call.Input, b.stillAuthored(terms.Authored)
	inForce.Authored = slices.Sorted(maps.Keys(p.authored))
	p.hides = inForce.HidesFromBulk()
	plan, err := tool.Plan(tools.Context{
		Root: site.Files.Dir(), SeenAt: site.Folder.SeenAt, Workdir: b.workdir(), Env: b.brief.Env, Secrets: b.brief.Secrets, Sandbox: site.Sandbox,
		Owner: b.brief.SessionID, RunID: b.brief.RunID, CallID: call.ID, Mode: terms.Mode, Check: terms.Check,
		Hidden: p.hides, Sealed: site.Sandbox.Private(b.brief.Env).State,
		Sight: func() (*sandbox.Sight, error) { return b.sight(ctx, inForce) }, Seen: terms.Seen, Blob: b.shared.Ledger.Blob,
	}, call.Input)
	if patch, meant := b.patchIn(err); meant && !terms.Check {
		return b.Prepare(ctx, protocol.ToolCall{ID: call.ID, Tool: patchTool, Input: patch}, terms)
	}
	if unplanned, ok := errors.AsType[*tools.WriteError](err); ok {
		if denial := b.ownedAsGiven(unplanned.Path); denial != "" {
			p.Decision = policy.NotOwned(denial).PolicyDecision
			return p, nil
		}
	}
	if err != nil {
		return nil, err
	}
	decision, err := b.judge(ctx, inForce, tool, plan)
	if err == nil {
		err = b.confine(inForce, &decision, plan)
	}
	if err != nil {
		return nil, err
	}
	if plan.Profile != nil {
		plan.Profile.Authored = maps.Clone(p.authored)
		maps.DeleteFunc(plan.Profile.Authored, func(file, _ string) bool { return p.hides(file) })
	}
	if wanted := plan.Delegation; wanted != nil {
		wanted.Workdir = tools.Context{Root: site.Root, SeenAt: site.Folder.SeenAt}.OnHost(wanted.Workdir)
	}
	p.GrantOptions = decision.Options()
	p.plan, p.Preview, p.Diff, p.Delegation, p.Writes = plan, plan.Preview, plan.Diff, plan.Delegation, len(plan.Writes) > 0
	p.Effect, p.Decision, p.Grant, p.Reach = decision.Effect, decision.PolicyDecision, decision.Grant, reach(plan, decision)
	if p.Fingerprint = plan.Fingerprint; decision.Narrowed && decision.Sandbox == protocol.SandboxWorkspace {
		p.Fingerprint += ":" + string(protocol.SandboxNetwork) // an approval of the whole network covers less of it
	} else if decision.Sandbox != "" {
		p.Fingerprint += ":" + string(decision.Sandbox)
	}
	if decision.Installs {
		p.Fingerprint += ":registries"
	}
	if terms.MayRise && p.Reach == "" && decision.AsksByMode() && b.sandbox().Holds {
		inForce.Mode = protocol.ModeAutonomous
		if raised, err := b.judge(ctx, inForce, tool, plan); err == nil && raised.Decision == protocol.VerdictAllow {
			p.AllowedIn = inForce.Mode
		}
	}
	return p, nil
}

const patchTool = "apply_patch"

// patchIn gives the input for the patch tool, if a command was refused for being just a call of it, and the run has that tool.
func (b *Box) patchIn(refusal error) (input []byte, meant bool) {
	command, found := errors.AsType[*shell.PatchError](refusal)
	if !found || command.Patch == "" || b.workdir() != "." {
		return nil, false
	}
	if _, err := tools.Find(b.own, patchTool); err != nil {
		return nil, false
	}
	input, err := protocol.Marshal(map[string]string{"input": command.Patch})
	return input, err == nil
}

// JudgeCommand says what would become of a command.
func (b *Box) JudgeCommand(command string, terms Terms) protocol.PolicyDecision {
	tool := shell.Exec(b.brief.Site.Background)
	if !b.enabled(tool) {
		return disabled(tool)
	}
	return b.policy(terms).Judge(policy.Call{Tool: tool.Tool, Effect: tool.Effect(), Command: command}).PolicyDecision
}

// ForWrites gives what decides a write that a person has agreed to, and the values that no file may show.
func (b *Box) ForWrites(ctx context.Context) (policy.Policy, []string, error) {
	p, err := b.guardingWrites(ctx, b.policy(Terms{Mode: protocol.ModeAutonomous}))
	return p, b.brief.Secrets, err
}

// guardingWrites adds what is too costly to find out for other calls.
func (b *Box) guardingWrites(ctx context.Context, p policy.Policy) (policy.Policy, error) {
	protected, err := b.brief.Site.Sandbox.Protected(ctx, b.brief.Env, b.namedConfig())
	p.Protected, p.Owned = append(guard.Paths{skills.WorkspaceLock}, protected...), b.owned
	return p, err
}

func disabled(tool tools.Tool) protocol.PolicyDecision {
	return protocol.PolicyDecision{Decision: protocol.VerdictDeny, Reason: tool.Name + " is not among [tools] enabled", Rule: "[tools] enabled"}
}

func (b *Box) judge(ctx context.Context, inForce policy.Policy, tool tools.Tool, plan *tools.Plan) (decision policy.Decision, err error) {
	whole := policy.Call{
		Tool: tool.Tool, Effect: tool.Effect(), Paths: plan.Paths, Command: plan.Command, Host: plan.Host,
		Network: plan.Network, Unsandboxed: plan.Unsandboxed, Background: plan.Background, Port: plan.Port,
		Hosts: plan.Hosts, Insists: plan.Insists,
	}
	parts := []policy.Call{whole}
	if len(plan.Writes) > 0 {
		if inForce, err = b.guardingWrites(ctx, inForce); err != nil {
			return decision, err
		}
		parts = nil
		for _, write := range plan.Writes {
			whole.Paths, whole.Overwrites = write.Paths, write.Overwrites
			parts = append(parts, whole)
		}
	}
	folder := b.brief.Site.Folder
	if folder.Draft && tool.Class == policy.ClassOutside {
		inForce = inForce.OnlyOwnGrants()
	}
	if decision, err = b.asEdits(ctx, inForce, whole, inForce.JudgeParts(parts)); err != nil {
		return decision, err
	}
	decision = inForce.BesideEdits(decision, whole, func(granted policy.Policy) bool {
		then, err := b.asEdits(ctx, granted, whole, granted.Judge(whole))
		return err == nil && then.Decision == protocol.VerdictAllow
	})
	decision = inForce.WithSecretFiles(decision, plan.SecretFiles)
	switch {
	case decision.Decision != protocol.VerdictRequireApproval || folder.Path == "":
	case !folder.Draft:
		decision.Reason = "in the worktree of " + folder.Branch + ": " + decision.Reason
	case tool.Class == policy.ClassOutside || decision.Sandbox == protocol.SandboxNone:
		decision.Reason = "in a draft, but able to reach your own files: " + decision.Reason
	default:
		decision.Reason = "in a draft: " + decision.Reason
	}
	return decision, nil
}

// asEdits judges what a command writes by redirection as a file tool's writes.
func (b *Box) asEdits(ctx context.Context, inForce policy.Policy, call policy.Call, decision policy.Decision) (policy.Decision, error) {
	edits := inForce.EditsOf(call, decision)
	edited := b.locate(edits.Files)
	if edited == nil {
		return decision, nil
	}
	inForce, err := b.guardingWrites(ctx, inForce)
	if err != nil {
		return decision, err
	}
	return inForce.AsEdits(decision, edits, edited), nil
}

func reach(plan *tools.Plan, decision policy.Decision) protocol.Reach {
	switch {
	case decision.Sandbox == protocol.SandboxNone:
		return protocol.ReachUnsandboxed
	case plan.Network && !decision.Narrowed, decision.NewHosts:
		return protocol.ReachNetwork
	case plan.Port != 0:
		return protocol.ReachPort
	case len(plan.SecretFiles) > 0:
		return protocol.ReachSecretFiles
	}
	return ""
}
