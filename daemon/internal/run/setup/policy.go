package setup

import (
	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/run/task"
	"plato/daemon/internal/tools/toolbox"
	"plato/protocol"
)

// Mode is the one in force for a session that has chosen one, or none: no higher than the config,
// the task's risk, or any session above a subagent allows. One of those that cannot be read allows nothing.
func (r *Resolver) Mode(s Setup, role machine.Role, chosen protocol.Mode) protocol.Mode {
	mode := s.Config.Policy.InForce(chosen)
	if role.Task == nil {
		return mode
	}
	for _, id := range role.Ancestors() {
		above, err := r.Ledger.Session(id)
		if err != nil {
			return protocol.ModeLocked
		}
		mode = mode.AtMost(above.Mode)
	}
	return mode.AtMost(task.Ceiling(role.Task.Task.Risk))
}

// Terms are what a session's calls are judged by just now.
func (r *Resolver) Terms(s Setup, session *machine.Session) toolbox.Terms {
	return toolbox.Terms{
		Mode: r.Mode(s, session.Role, session.Mode), Grants: r.Grants.For(session.Owner()), Seen: session.Seen.Hash, Authored: s.Authored.With(session.Authored),
		MayRise:  session.Parent == "" && r.Mode(s, session.Role, protocol.ModeAutonomous) == protocol.ModeAutonomous,
		Attended: session.Task == nil && (s.Attended || session.Worktree() != nil), // somebody comes back to land a draft
	}
}

// Rules are what the record of a run's start keeps of its setup, for good.
func (r *Resolver) Rules(s Setup, session *machine.Session) *protocol.RunRules {
	c := s.Config
	rules := &protocol.RunRules{
		Mode: r.Mode(s, session.Role, session.Mode), MaxMode: protocol.Mode(c.Policy.MaxMode), ExternalSandbox: c.Sandbox.IsExternal(),
		Sandbox: !c.Sandbox.Off(), Writable: c.Sandbox.Writable, AllowHosts: c.Sandbox.AllowHosts, Tools: c.Tools.Enabled, Verify: s.Verification(),
		Answer: s.answerRules(),
	}
	if session.NeedsSetup() && rules.Mode != protocol.ModeLocked { // where it would be denied, and count as done
		rules.Setup = c.Draft.Setup
	}
	for _, rule := range c.Policy.Rules {
		rules.Policy = append(rules.Policy, protocol.PolicyRule{Decision: rule.Verdict, Rule: rule.Text(), Origin: rule.Origin})
	}
	if limits := s.limits(session); session.NextAgent() == machine.OwnAgent {
		rules.Limits = &protocol.Limits{
			TokenBudget: limits.TokenBudget, MaxOutputTokens: limits.MaxOutputTokens, MaxTurns: limits.MaxTurns, MaxCostUSD: limits.MaxCostUSD,
		}
	}
	return rules
}
