// Package toolbox is one run's tools, and all that the engine knows of tools: what the model is offered,
// and each call's way from its input through policy and the sandbox to its outcome and its record for undo.
//
// A [Box] touches nothing of the engine's. [Box.Offered], [Box.Traits], [Box.Stale], [Box.ServersPrompt] and [Box.SkillsPrompt] do no I/O,
// and may be called at any time. The other methods may do I/O, and are for one goroutine at a time,
// but for [Prepared.Run] of calls that only read.
package toolbox

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"plato/daemon/internal/config"
	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/model"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/tools"
	"plato/daemon/internal/tools/agent"
	"plato/daemon/internal/tools/bindings"
	"plato/daemon/internal/tools/mcp"
	"plato/daemon/internal/workspace/site"
	"plato/ledger"
	"plato/protocol"
)

// Shared is what all of a daemon's runs have in common.
type Shared struct {
	Root, StateDir string
	// Hide lists the paths that would let a command reach a daemon.
	Hide     []string
	Ledger   *ledger.Ledger
	Servers  *mcp.Pool
	Bindings *bindings.Registry
	// LastSignMS is when the daemon before this one last wrote of a session, or 0.
	LastSignMS int64
}

// Brief is what a box must know of its run. None of it may change afterwards.
type Brief struct {
	SessionID, RunID string
	// Site may be nil in a box that is only asked what it offers.
	Site   *site.Site
	Config config.Config
	// Env is the commands' environment, and CallerEnv the whole one, keys included.
	Env       []string
	CallerEnv protocol.Env
	Servers   []mcp.Server
	Secrets   []string

	Task        *protocol.TaskAssigned
	MayDelegate bool
	Skills      []protocol.Skill
	// Commands are the templates that the session has used.
	Commands map[string]bool
	// NestedInstructions is set if the session's memory scope takes in the workspace's AGENTS.md files, and PersonalInstructions if also the user's, and past sessions.
	NestedInstructions, PersonalInstructions bool
	// Family is the session at the top, for a subagent.
	Family string

	// Agent and AgentBrief are set for an outside agent's run, whose one tool runs that agent.
	Agent, AgentBrief string
}

// Trait is what the order of a step's calls depends on.
type Trait struct {
	Effect protocol.Effect
	// Alone is set if a call never runs beside another: later ones may count on its wait.
	Alone bool
	// Delegates is set if a call is carried out by a run of its own.
	Delegates bool
	// Respell is as in [tools.Tool].
	Respell func(input jsontext.Value) jsontext.Value
}

// Box is a run's tools.
type Box struct {
	shared   Shared
	brief    Brief
	contract *policy.Contract
	rules    []policy.Rule
	own      []tools.Tool
	set      atomic.Pointer[set]

	reported map[string]bool // the sources whose failure has been news
	lookedIn map[string]int  // for instructions: folders, and the conversation's epoch then
}

// set is the tools at one moment, since those of servers and clients come and go. It never changes.
type set struct {
	served []mcp.Tool
	guide  string
	bound  []*bindings.Binding

	callable []tools.Tool
	traits   map[string]Trait
	offered  func() ([]model.Tool, []byte)
}

// New returns a box with the clients' tools as they are now, and none of the servers' yet. It does no I/O.
func New(shared Shared, brief Brief) *Box {
	if brief.Site == nil {
		brief.Site = &site.Site{Root: shared.Root}
	}
	if brief.Agent == agent.Own {
		brief.Agent = ""
	}
	b := &Box{
		shared: shared, brief: brief, contract: policy.ContractOf(brief.Task), rules: brief.Config.Policy.Rules,
		reported: map[string]bool{}, lookedIn: map[string]int{},
	}
	if b.contract != nil {
		b.rules = slices.Concat(b.rules, b.contract.Rules(Catalogue()))
	}
	for _, e := range builtIn(shared, brief) {
		if e.present {
			b.own = append(b.own, e.Tool)
		}
	}
	b.stock(nil, "", b.bound())
	return b
}

// Offered gives what the model is told that it may call, and the same as JSON. Neither may be changed.
func (b *Box) Offered() (tools []model.Tool, definitions []byte) { return b.set.Load().offered() }

// ServersPrompt is the system prompt's section with what the MCP servers say about their tools.
func (b *Box) ServersPrompt() string { return b.set.Load().guide }

// Traits has an entry for each tool that a call may name, offered or not. It may not be changed.
func (b *Box) Traits() map[string]Trait { return b.set.Load().traits }

// Stale reports whether [Box.Refresh] could change anything: there are servers to ask, or the clients offer other tools.
func (b *Box) Stale() bool { return b.asksServers() || !slices.Equal(b.bound(), b.set.Load().bound) }

// Refresh brings the tools up to date with the servers and the clients, unless ctx ends first.
// The news are the servers that have no tools to give, each only the first time.
func (b *Box) Refresh(ctx context.Context) (news []protocol.ToolsUnavailable) {
	var served []mcp.Tool
	var unavailable []protocol.ToolsUnavailable
	if b.asksServers() {
		if served, unavailable = b.shared.Servers.Tools(ctx, b.brief.Servers); ctx.Err() != nil {
			return nil
		}
	}
	for _, notice := range unavailable {
		if !b.reported[notice.Source] {
			b.reported[notice.Source], notice.Reason = true, tools.Mask(b.brief.Secrets, notice.Reason)
			news = append(news, notice)
		}
	}
	served = slices.DeleteFunc(served, func(tool mcp.Tool) bool { return !b.brief.Config.Tools.Allows(tool.Name) })
	same := func(a, b mcp.Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && slices.Equal(a.Schema, b.Schema)
	}
	var guide string
	if len(served) > 0 {
		guide = tools.Mask(b.brief.Secrets, b.shared.Servers.Guide(b.brief.Servers, served))
	}
	if old, bound := b.set.Load(), b.bound(); !slices.EqualFunc(served, old.served, same) || guide != old.guide || !slices.Equal(bound, old.bound) {
		b.stock(served, guide, bound)
	}
	return news
}

func (b *Box) asksServers() bool {
	return b.brief.Agent == "" && len(b.brief.Servers) > 0 && b.brief.Config.Tools.AllowsServers() && b.contract.Lacks(policy.ClassOutside) == ""
}

func (b *Box) bound() []*bindings.Binding {
	if b.brief.Agent != "" || b.shared.Bindings == nil {
		return nil
	}
	return b.shared.Bindings.Offered()
}

var lastOffered lazy.Latest[[]model.Tool, []byte]

// stock works out what may be called, and what the model is told of that.
func (b *Box) stock(served []mcp.Tool, guide string, bound []*bindings.Binding) {
	var ofServers, ofClients []tools.Tool
	for _, tool := range served {
		ofServers = append(ofServers, b.shared.Servers.Callable(b.brief.Servers, tool))
	}
	for _, binding := range bound {
		ofClients = append(ofClients, binding.Callable())
	}
	standIns := mcp.StandIns(served)
	s := &set{served: served, guide: guide, bound: bound, callable: slices.Concat(b.own, ofServers, standIns, ofClients), traits: map[string]Trait{}}
	for _, tool := range s.callable {
		s.traits[tool.Name] = Trait{Effect: tool.Effect(), Alone: tool.Class == policy.ClassJob, Delegates: tool.Class == policy.ClassDelegate, Respell: tool.Respell}
	}
	shown := s.callable
	if standIns != nil {
		shown = slices.Concat(b.own, standIns, ofClients)
	}
	s.offered = sync.OnceValues(func() (offered []model.Tool, definitions []byte) {
		for _, tool := range shown {
			if tool.Class != policy.ClassAgent && b.enabled(tool) && b.contract.Lacks(tool.Class) == "" {
				offered = append(offered, tool.Definition())
			}
		}
		return offered, lastOffered.Get(offered, func() []byte {
			definitions, _ = protocol.Marshal(offered) // each schema was made here, or parsed when it came
			return definitions
		})
	})
	b.set.Store(s)
}

// enabled lets an index through, since it shows only the tools that are enabled, and an agent, which no model calls.
func (b *Box) enabled(tool tools.Tool) bool {
	return tool.Class == policy.ClassIndex || tool.Class == policy.ClassAgent || b.brief.Config.Tools.Allows(tool.Name)
}
