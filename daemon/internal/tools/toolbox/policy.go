package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"plato/daemon/internal/safety/egress"
	"plato/daemon/internal/safety/guard"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/safety/sandbox"
	"plato/daemon/internal/teaching/skills"
	"plato/daemon/internal/tools"
	"plato/protocol"
)

// policy is what holds for the run at this moment.
func (b *Box) policy(terms Terms) policy.Policy {
	return policy.Policy{
		Mode: terms.Mode, Check: terms.Check, Attended: terms.Attended, Grants: terms.Grants, Rules: b.rules, Contract: b.contract,
		Private: b.brief.Site.Sandbox.Private(b.brief.Env).All, LeadsOut: b.leadsOut, Sandbox: b.sandbox,
		Hosts: egress.ListOf(b.brief.Config.Sandbox.AllowHosts), Registries: sync.OnceValue(b.registries), Lacks: b.lacks, LacksModules: sync.OnceValue(b.lacksModules),
		Start: filepath.ToSlash(filepath.Join(cmp.Or(b.brief.Site.Folder.SeenAt, b.brief.Site.Root), b.workdir())),
	}
}

func (b *Box) registries() egress.List {
	return egress.FindRegistries(b.brief.Env, append([]string{b.shared.Root, b.brief.Site.Root}, b.brief.Config.Sandbox.Writable...))
}

// workdir is where commands start, relative to the site's root.
func (b *Box) workdir() string {
	if b.contract == nil {
		return "."
	}
	return b.contract.Workdir
}

// fromRoot turns a command's word for a file into a file tool's.
func (b *Box) fromRoot(word string) string {
	if b.workdir() != "." && !filepath.IsAbs(word) {
		return b.workdir() + "/" + word
	}
	return word
}

func (b *Box) leadsOut(word string) bool { return b.brief.Site.Files.LeadsOut(b.fromRoot(word)) }

// locate gives the paths of each file that a command names, or none if any is not in the workspace.
func (b *Box) locate(words []string) (files [][]string) {
	for _, word := range words {
		paths, err := b.brief.Site.Files.Paths(b.fromRoot(word))
		if err != nil {
			return nil
		}
		files = append(files, paths)
	}
	return files
}

func (b *Box) sandbox() policy.Sandbox {
	if b.brief.Config.Sandbox.IsExternal() {
		return policy.Sandbox{External: true, Why: "only the machine itself confines them"}
	}
	if b.brief.Config.Sandbox.Off() {
		return policy.Sandbox{Why: "[sandbox] enabled is false"}
	}
	status := b.brief.Site.Sandbox.Status()
	return policy.Sandbox{Present: status.Kind != "none", Holds: status.Holds, Why: status.Why}
}

// namedConfig is the absolute path by which the run's config was named, or "".
func (b *Box) namedConfig() string {
	file := b.brief.Config.Policy.ConfigFile
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return b.shared.Root + "/" + file
}

// confine gives a plan the profile of the sandbox that was decided on, if any.
func (b *Box) confine(p policy.Policy, decision *policy.Decision, plan *tools.Plan) error {
	if plan.Confined {
		if sandbox := b.sandbox(); !sandbox.Holds {
			return errors.New("the agent cannot be held to the task, since " + sandbox.Why)
		}
		if decision.Sandbox = protocol.SandboxNetwork; decision.Effect == protocol.EffectReadOnly {
			decision.Sandbox = protocol.SandboxReadOnly
		}
	}
	if decision.Sandbox == "" || decision.Sandbox == protocol.SandboxNone {
		return nil
	}
	p.Opened = plan.SecretFiles
	plan.Profile = b.profile(p)
	plan.Profile.Lasting, plan.Profile.SpareHooks = plan.Background, policy.RunsScripts(plan.Command)
	plan.Profile.ReadOnly = decision.Sandbox == protocol.SandboxReadOnly
	plan.Profile.Network = plan.Network && !decision.Narrowed || plan.Confined // an agent needs it for its model
	plan.Profile.Pass, plan.Narrowed = &egress.Pass{Allowed: decision.Hosts}, decision.Narrowed
	b.brief.Site.Sandbox.Expect(plan.Profile.Rules)
	return nil
}

// profile is what all of the run's sandboxed commands have in common.
func (b *Box) profile(p policy.Policy) *sandbox.Profile {
	return &sandbox.Profile{Writable: b.brief.Config.Sandbox.Writable, Within: b.workdir(), Rules: b.pathRules(p), Config: b.namedConfig()}
}

// sight is what the run's sandboxed commands can read.
func (b *Box) sight(ctx context.Context, p policy.Policy) (*sandbox.Sight, error) {
	if status := b.sandbox(); !status.Present {
		return nil, errors.New("there is none: " + status.Why)
	}
	return b.brief.Site.Sandbox.Sight(ctx, b.brief.Env, *b.profile(p))
}

// LeftOut picks what a worktree does not get of the workspace. A draft gets the secret files, since all drafts are hidden from other commands.
// A task's worktree is not.
func (b *Box) LeftOut(draft bool) func(file string) bool {
	if draft {
		return func(string) bool { return false }
	}
	hides := policy.Policy{Rules: b.rules}.HidesFromBulk()
	return func(file string) bool {
		return !slices.ContainsFunc(strings.Split(file, "/"), guard.Dependencies) && hides(file)
	}
}

// pathRules pick what no command may read, and what none may write: what a rule says so of, and the skills that are not the user's, with their lock.
func (b *Box) pathRules(p policy.Policy) sandbox.Rules {
	p.Private, p.Authored = nil, nil // the sandbox sees to these itself
	var owned guard.Paths
	for _, folder := range b.skillPlaces().OwnedFolders() {
		if relative, err := filepath.Rel(b.brief.Site.Root, folder); err == nil {
			owned = append(owned, filepath.ToSlash(relative))
		}
	}
	if owned != nil {
		owned = append(owned, skills.WorkspaceLock)
	}
	hides, freezes := p.HidesFromBulk(), p.Freezes()
	return sandbox.Rules{
		Key:    fmt.Sprintf("%q %s", owned, p.PathKey()),
		Reveal: func(file string) bool { return !hides(file) }, Conceal: hides,
		Freeze: func(file string) bool { return owned.Cover(file) || freezes(file) },
	}
}
