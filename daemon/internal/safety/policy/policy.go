// Package policy decides whether a tool call goes ahead, asks a person or is
// denied, and how a command is confined. It is pure: see docs/security.md for the order of its steps.
package policy

import (
	"fmt"
	"slices"

	"plato/daemon/internal/safety/egress"
	"plato/daemon/internal/safety/guard"
	"plato/protocol"
)

// Policy is what decisions are made by.
type Policy struct {
	Mode     protocol.Mode
	Rules    []Rule
	Grants   []protocol.Grant
	Contract *Contract
	// Check is set if the call at hand is a check, whose command the user has chosen.
	Check bool
	// Attended is set if a person is known to answer the session's questions.
	Attended bool
	// Private is secret beyond what [guard.Secret] knows by name, and Protected
	// likewise: the host's credentials, config files and hooks, where they lie in the workspace.
	Private, Protected guard.Paths
	// Opened are secret files that are not kept from the call at hand, since it runs only if a person has opened them.
	Opened []string
	// Authored are files that are no secret despite their names, since the model wrote all that is in them.
	Authored []string
	// Owned says why a file may not be written, if it belongs to a skill that is not the user's. It may be nil.
	Owned func(file string) (denial string)
	// Start is the absolute path of the folder in which commands start.
	Start string
	// LeadsOut reports whether a path or glob leaves the workspace, by its name or through a link.
	LeadsOut func(word string) bool
	// Sandbox is asked only about commands, because finding out costs a process.
	Sandbox func() Sandbox
	// Hosts is [sandbox] allow_hosts, and Registries what its word for them stands for. That may be nil.
	Hosts      egress.List
	Registries func() egress.List
	// Lacks reports whether a path is missing from the working folder, and LacksModules whether a build of its Go code would download something. They may be nil.
	Lacks        func(file string) bool
	LacksModules func() bool

	anyOutput  bool // see [Policy.BesideEdits]
	anyPackage bool // see [Policy.withToolchain]
}

// Sandbox is what there is to confine a command with.
type Sandbox struct {
	Present bool
	// Holds is set if it keeps every promise. Otherwise Why says what is missing.
	Holds bool
	Why   string
	// External is set, and Present is not, if the user says that the machine is the sandbox.
	External bool
}

// ExternalAdvice is the way on where there is no sandbox that holds.
const ExternalAdvice = "in a container or CI job, --external-sandbox, or [sandbox] external = true in your own config, lets autonomous mode run them unconfined"

// Call is what a tool call would do.
type Call struct {
	Tool
	Effect protocol.Effect
	// Paths are the path as given and, last, as resolved.
	Paths         []string
	Command, Host string
	// Overwrites is set for a write to a file that exists.
	Overwrites bool
	// What the model asked for with a command.
	Network, Unsandboxed, Background bool
	Port                             int
	Hosts                            egress.List
	// Insists is set if fewer hosts will not do for Network.
	Insists bool
}

// Decision is policy's word on a call.
type Decision struct {
	protocol.PolicyDecision
	Effect protocol.Effect
	// Grant is the rule that remembering an approval would save. It is empty if none names just this call.
	Grant string
	// Wider are the further rules that a person may save, the narrowest first.
	Wider []string
	// Hosts are all that a sandboxed command reaches. NewHosts is set if it has to ask for some,
	// and Narrowed if they are given in place of the whole network.
	Hosts              egress.List
	NewHosts, Narrowed bool
	// Installs is set if it reaches the registries as an install, without having named them.
	Installs bool
}

// Options are all the rules that a person may save. A call that has none must always ask.
func (d Decision) Options() []string {
	if d.Grant == "" {
		return d.Wider
	}
	return append([]string{d.Grant}, d.Wider...)
}

// AsksByMode reports whether a call asks for no other cause than that the mode is suggesting.
func (d Decision) AsksByMode() bool {
	return d.Decision == protocol.VerdictRequireApproval && d.Rule == modeRule(protocol.ModeSuggesting)
}

// Judge decides a call.
func (p Policy) Judge(call Call) Decision {
	if call.Class == ClassCommand {
		return p.withToolchain(p.judgeReach(call), call)
	}
	return p.judge(call)
}

func (p Policy) judge(call Call) Decision {
	if call.Effect == protocol.EffectReadOnly && call.Class != ClassList && slices.ContainsFunc(call.Paths, p.secret) {
		call.Effect = protocol.EffectSecretAccess
	}
	if call.Class == ClassAgent && OnlyReads(p.Mode, p.Contract) {
		call.Effect = protocol.EffectReadOnly
	}
	var script script
	if call.Class == ClassCommand {
		script = parse(call.Command)
		script.onlyReads = p.plainlyReads(script.plain)
	}
	decision := p.restrict(call, script)
	if decision.Decision == "" {
		decision = p.permit(call, script)
	}
	if decision.Effect = call.Effect; call.Class == ClassCommand && decision.Decision != protocol.VerdictDeny {
		p.confine(&decision, call, script)
	}
	return decision
}

// JudgeParts decides a call that has a part for each of its files: the strictest word holds.
// An exact grant names one file, so only a wider one is offered if several ask.
func (p Policy) JudgeParts(parts []Call) Decision {
	whole := p.Judge(parts[0])
	for _, part := range parts[1:] {
		switch next := p.Judge(part); {
		case whole.Decision == protocol.VerdictDeny || next.Decision == protocol.VerdictAllow:
		case whole.Decision == protocol.VerdictAllow || next.Decision == protocol.VerdictDeny:
			whole = next
		case next.Grant == "": // it always asks, which is the reason to show
			whole = next
		default:
			whole.Grant = ""
		}
	}
	return whole
}

// OnlyReads reports whether a mode or a contract forbids every change.
func OnlyReads(mode protocol.Mode, c *Contract) bool {
	return mode == protocol.ModeLocked || !c.Allows(ActionEdit)
}

func verdict(verdict protocol.Verdict, rule, reason string) Decision {
	return Decision{PolicyDecision: protocol.PolicyDecision{Decision: verdict, Rule: rule, Reason: reason}}
}

func allow(rule string) Decision        { return verdict(protocol.VerdictAllow, rule, "") }
func ask(rule, reason string) Decision  { return verdict(protocol.VerdictRequireApproval, rule, reason) }
func deny(rule, reason string) Decision { return verdict(protocol.VerdictDeny, rule, reason) }

// NotOwned denies a write to a skill that is not the user's.
func NotOwned(denial string) Decision { return deny("skill ownership", denial) }

// restrict applies all that no allow rule or grant can override. It returns nothing if none of that applies.
func (p Policy) restrict(call Call, script script) Decision {
	if rule, found := p.restricting(protocol.VerdictDeny, call, script); found {
		return deny(rule.String(), "the user's rule forbids it: "+rule.String())
	}
	if breach := p.Contract.breach(call); breach != "" {
		return deny("task envelope", breach)
	}
	if call.Effect == protocol.EffectSecretAccess && slices.ContainsFunc(call.Paths, p.Hides) {
		file := call.Paths[slices.IndexFunc(call.Paths, p.Hides)]
		return deny("secret path", fmt.Sprintf(`%s may hold secrets; a command can ask for it in "secret_files", or the user can open it with allow = ["file.read %s"] under [policy]`, file, file))
	}
	for _, file := range call.Paths {
		if call.Class == ClassWrite && p.Owned != nil && p.Owned(file) != "" {
			return NotOwned(p.Owned(file))
		}
	}
	if p.Mode == protocol.ModeLocked && !call.Class.ReadsFiles() && call.Effect != protocol.EffectReadOnly {
		return deny("mode locked", "the session is locked, which allows only reading; say what you would do instead")
	}
	if call.Class == ClassCommand && p.Sandbox().External {
		call.Unsandboxed, call.Network, call.Port = false, false, 0 // every command has these
	}
	switch rule, asks := p.restricting(protocol.VerdictRequireApproval, call, script); {
	case call.Class == ClassWrite && slices.ContainsFunc(call.Paths, p.protects):
		return ask("protected path", "this file decides what Plato allows or what git runs, or holds credentials")
	case call.Overwrites && (slices.ContainsFunc(call.Paths, p.secret) || slices.ContainsFunc(call.Paths, p.HidesFromBulk())):
		return ask("hidden file", "it replaces a secret or hidden file, which undo may not be able to restore")
	case call.Class == ClassLearn:
		return ask("learned skill", "every later session will be told of this skill")
	case call.Unsandboxed:
		return ask("leaving the sandbox", "the command asks to leave the sandbox")
	case call.Network:
		return ask("network", "the command asks for the network")
	case call.Port != 0:
		return ask("open port", fmt.Sprintf("the command opens port %d to your browser", call.Port))
	case asks && call.Class != ClassNote:
		return ask(rule.String(), "your rule says to ask: "+rule.String())
	}
	return Decision{}
}

func (p Policy) permit(call Call, script script) Decision {
	if rule, found := p.allowing(call, script); found && !p.evades(script) {
		return allow(rule)
	}
	if call.Class == ClassAgent {
		return allow("the task names this agent")
	}
	if call.Class == ClassDelegate {
		return allow("a subagent's calls are decided one by one")
	}
	if call.Effect == protocol.EffectReadOnly {
		return allow("reads are allowed")
	}
	covering := p.exactGrants(call, script)
	if i := slices.IndexFunc(p.Grants, func(grant protocol.Grant) bool { return !grant.Pattern && slices.Contains(covering, grant.Rule) }); i >= 0 {
		return allow(grantName(p.Grants[i]))
	}
	decision := p.byMode(call, script)
	if decision.Decision == protocol.VerdictRequireApproval {
		decision.Grant, decision.Wider = covering[0], p.wider(call, script, covering[0])
	}
	return decision
}

func modeRule(mode protocol.Mode) string { return "mode " + string(mode) }

func (p Policy) byMode(call Call, script script) Decision {
	mode, autonomous := modeRule(p.Mode), p.Mode == protocol.ModeAutonomous
	switch {
	case call.Class == ClassWrite && autonomous:
		return allow(mode)
	case call.Class == ClassWrite:
		return ask(mode, "it changes a file in the workspace")
	case call.Class == ClassFetch:
		return ask(mode, "it sends a request to "+call.Host)
	case call.Class != ClassCommand:
		return ask(mode, "it acts outside the workspace")
	case p.Sandbox().External && autonomous && p.Contract.Allows(ActionEdit) && !p.evades(script):
		return allow("external sandbox")
	case !p.Sandbox().Holds && !p.Sandbox().External:
		return ask("no sandbox", "commands must ask, since "+p.Sandbox().Why+"; "+ExternalAdvice)
	case script.onlyReads && !call.Background && p.Sandbox().Holds:
		return allow("plain read-only command")
	case p.evades(script):
		return ask(mode, "what it runs cannot be told from its words, so your rules cannot be checked")
	case p.Check && p.Sandbox().Holds:
		return allow("sandboxed check")
	case autonomous && p.Sandbox().Holds:
		return allow(mode)
	}
	return ask(mode, "it runs a command")
}

// confine chooses a command's sandbox, and has the question to a person say which.
func (p Policy) confine(decision *Decision, call Call, script script) {
	var told string
	switch {
	case call.Unsandboxed || !p.Sandbox().Present:
		decision.Sandbox, told = protocol.SandboxNone, "with no sandbox, it can do whatever you can"
	case !p.Contract.Allows(ActionEdit) && p.Sandbox().Holds:
		decision.Sandbox, told = protocol.SandboxReadOnly, "sandboxed, it can change nothing"
	case call.Network:
		decision.Sandbox, told = protocol.SandboxNetwork, "sandboxed, it can change the workspace and reach any host"
	case !p.Sandbox().Holds:
		decision.Sandbox, told = protocol.SandboxWorkspace, "it is only partly confined"
	case script.onlyReads:
		decision.Sandbox, told = protocol.SandboxReadOnly, "sandboxed, it can only read"
	default:
		decision.Sandbox, told = protocol.SandboxWorkspace, "sandboxed, it can change only the workspace"
	}
	if decision.Reason != "" {
		decision.Reason += "; " + told
	}
}

func (p Policy) protects(file string) bool { return guard.Protected(file) || p.Protected.Cover(file) }

func (p Policy) secret(file string) bool {
	return guard.Secret(file) && !slices.Contains(p.Authored, file) || p.Private.Cover(file)
}
