package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/safety/egress"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/tools"
	"plato/daemon/internal/workspace/gitstatus"
	"plato/daemon/internal/workspace/site"
	"plato/protocol"
)

// statusLimit is the most that a large repository's status may hold up a run.
const statusLimit = 200 * time.Millisecond

var modeMeanings = map[protocol.Mode]string{
	protocol.ModeLocked:     "locked: you can read, but not write or run commands",
	protocol.ModeSuggesting: "suggesting: writes, and commands that do more than look, ask the user",
	protocol.ModeAutonomous: "autonomous: writes and sandboxed commands go ahead unasked",
}

// ModeFact says what a mode means for the model.
func ModeFact(mode protocol.Mode) protocol.Fact {
	return protocol.Fact{Name: "Mode", Value: modeMeanings[mode]}
}

// WorkFolder is where a session's work is, relative to its root: a task's working folder, or else where the caller is.
func (s Setup) WorkFolder(role machine.Role) string {
	if role.Task != nil && role.Task.Task.Workdir != "." {
		return role.Task.Task.Workdir
	}
	return cmp.Or(s.Folder, ".")
}

// Survey finds the facts about a session's surroundings that take I/O.
func (r *Resolver) Survey(ctx context.Context, s Setup, role machine.Role, at *site.Site) []protocol.Fact {
	facts := r.worktreeFacts(s, role, at)
	contract := policy.ContractOf(role.Task)
	if contract.Lacks(policy.ClassCommand) == "" {
		facts = append(facts, protocol.Fact{Name: "Sandbox", Value: r.sandboxFact(s, role, at)})
	}
	if contract.Lacks(policy.ClassList) != "" {
		return facts
	}
	status, err := r.Git.Read(ctx, gitstatus.Checkout{Root: at.Root, Env: s.Env, Writable: s.Config.Sandbox.Writable}, statusLimit)
	switch {
	case errors.Is(err, gitstatus.ErrNoRepository):
		return append(facts, protocol.Fact{Name: "Git", Value: err.Error()})
	case err != nil:
		return append(facts, protocol.Fact{Name: "Git", Value: "not known; ask git if it matters"})
	}
	_, secrets := r.serversAndSecrets(s)
	return append(facts, protocol.Fact{Name: "Git", Value: tools.Mask(secrets, gitFact(status)), Branch: tools.Mask(secrets, status.BranchName())})
}

func gitFact(status gitstatus.Status) string {
	text := "branch " + tools.OneLine(status.Branch)
	switch {
	case !status.Complete:
		return text + "; changes not known, ask git if they matter"
	case status.Count == 0:
		return text + "; no uncommitted changes"
	}
	text += "; uncommitted:\n" + strings.Join(status.Changes, "\n")
	if more := status.Count - len(status.Changes); more > 0 {
		text += fmt.Sprintf("\nand %d more", more)
	}
	return text
}

func (r *Resolver) sandboxFact(s Setup, role machine.Role, at *site.Site) string {
	contract := policy.ContractOf(role.Task)
	if s.Config.Sandbox.IsExternal() {
		return "the machine itself; commands count as sandboxed, and have its files and network"
	}
	if s.Config.Sandbox.Off() || !at.Sandbox.Expected() {
		return "none, so commands ask the user, and can do whatever the user can"
	}
	writable := []string{"$TMPDIR", "build caches"}
	if contract.Allows(policy.ActionEdit) {
		own := "the workspace"
		if contract != nil && contract.Workdir != "." {
			own = "the working folder"
		}
		writable = append(append([]string{own}, writable...), s.Config.Sandbox.Writable...)
	}
	network := `there is no network unless you ask, as an install must with "hosts"`
	standing := policy.Policy{Hosts: egress.ListOf(s.Config.Sandbox.AllowHosts), Grants: r.Grants.For(role.Owner()), Contract: contract}.StandingHosts()
	if len(standing) > 0 {
		network = "without asking, they reach only " + tools.Clip(standing.String(), 400)
	}
	return "commands can write only to " + strings.Join(writable, ", ") + "; secret files are hidden; " + network
}

// Facts adds to a survey what is known without one.
func (r *Resolver) Facts(s Setup, session *machine.Session, survey []protocol.Fact) []protocol.Fact {
	facts := []protocol.Fact{{Name: "Date", Value: time.Now().Format("Monday 2006-01-02")}}
	if session.Task == nil || session.Task.Task.Workdir == "." { // otherwise the task's terms say it
		folder := "the workspace's root"
		if s.WorkFolder(session.Role) != "." {
			folder = fmt.Sprintf("%q; your paths and commands still start at the workspace's root", s.Folder)
		}
		facts = append(facts, protocol.Fact{Name: "The user is in", Value: folder})
	}
	facts = append(facts, ModeFact(r.Mode(s, session.Role, session.Mode)))
	return slices.Concat(facts, survey, s.checksFact(session))
}
