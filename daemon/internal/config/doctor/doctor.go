// Package doctor tries out what a run depends on, and says what to change.
// To add a check, write a method that reports on it and list it in [Doctor.Run].
package doctor

import (
	"context"
	"fmt"
	"strings"

	"plato/daemon/internal/config"
	"plato/daemon/internal/model"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/safety/sandbox"
	"plato/daemon/internal/tools/mcp"
	"plato/ledger"
	"plato/protocol"
)

// Doctor examines one workspace for one caller.
type Doctor struct {
	Sources config.Sources
	Ledger  *ledger.Ledger
	Sandbox *sandbox.Sandbox
	Servers *mcp.Pool
	// StateDir holds the learned skills, and Hide lists the daemon's own paths.
	StateDir string
	Hide     []string
	// StorageWarnings are about the file system that holds the ledger.
	StorageWarnings []string
	// Actor is who asked, for the record of the calls to models.
	Actor string
	// Prompt gives the system prompt and the tools of a new session's first request.
	Prompt func(context.Context) (system string, tools []model.Tool, err error)
}

// exam is one visit, and what it has found so far.
type exam struct {
	Doctor
	config *config.Config // nil if it cannot be loaded
	system string
	tools  []model.Tool
	result protocol.DoctorResult
}

// Run makes every check. The only error is the context's.
func (d Doctor) Run(ctx context.Context) (protocol.DoctorResult, error) {
	e := &exam{Doctor: d, result: protocol.DoctorResult{OK: true}}
	for _, check := range []func(context.Context){e.checkConfig, e.checkModels, e.checkTeaching, e.checkServers, e.checkSandbox, e.checkLedger, e.checkStorage} {
		if check(ctx); ctx.Err() != nil {
			return e.result, context.Cause(ctx)
		}
	}
	return e.result, nil
}

func (e *exam) report(name string, outcome protocol.Outcome, format string, args ...any) {
	detail := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")
	e.result.Checks = append(e.result.Checks, protocol.Check{Name: name, Outcome: outcome, Detail: detail})
	e.result.OK = e.result.OK && outcome != protocol.OutcomeFailed
}

func (e *exam) skip(why string, names ...string) {
	for _, name := range names {
		e.report(name, protocol.OutcomeSkipped, "%s", why)
	}
}

func (e *exam) checkConfig(ctx context.Context) {
	loaded, err := config.Load(ctx, e.Sources)
	if err == nil {
		e.system, e.tools, err = e.Prompt(ctx)
	}
	if err != nil {
		e.report("config", protocol.OutcomeFailed, "%v", err)
		return
	}
	e.config = &loaded.Config
	e.result.ConfigResult = protocol.ConfigResult{Settings: loaded.Settings(), Warnings: loaded.Warnings}
	if len(loaded.Warnings) > 0 {
		e.report("config", protocol.OutcomeWarning, "%s", strings.Join(loaded.Warnings, "; "))
		return
	}
	e.report("config", protocol.OutcomeOK, "valid")
}

func (e *exam) checkServers(ctx context.Context) {
	if e.config == nil {
		return
	}
	commandEnv, _ := e.config.CommandEnv(e.Sources.Env)
	servers, _ := mcp.Servers(e.config.MCP, nil, e.Sources.Workspace, e.Sources.Env, commandEnv)
	for _, server := range servers {
		if tools, unavailable := e.Servers.Tools(ctx, []mcp.Server{server}); len(unavailable) > 0 {
			e.report("mcp."+server.Name, protocol.OutcomeFailed, "%s", unavailable[0].Reason)
		} else {
			e.report("mcp."+server.Name, protocol.OutcomeOK, "tools: %d, from %s", len(tools), e.short(e.originOf(server.Name)))
		}
	}
}

// originOf gives the place where a server is defined.
func (e *exam) originOf(server string) string {
	for _, setting := range e.result.Settings {
		if strings.HasPrefix(setting.Key, "mcp."+server+".") {
			return setting.Origin
		}
	}
	return ""
}

func (e *exam) checkSandbox(context.Context) {
	if e.config != nil && e.config.Sandbox.IsExternal() {
		e.report("sandbox", protocol.OutcomeWarning, "external, by [sandbox] external; commands run unconfined, and in autonomous mode unasked")
	} else if e.config != nil && e.config.Sandbox.Off() {
		e.report("sandbox", protocol.OutcomeWarning, "off, by [sandbox] enabled; every command asks, and runs unconfined")
	} else if status := e.Sandbox.Status(); status.Holds {
		e.report("sandbox", protocol.OutcomeOK, "%s: commands write only the workspace and caches, and reach no network, secret or daemon", status.Kind)
	} else {
		e.report("sandbox", protocol.OutcomeWarning, "%s: every command asks, since %s; %s. %s", status.Kind, status.Why, policy.ExternalAdvice, status.Mend)
	}
}

func (e *exam) checkLedger(ctx context.Context) {
	switch audit, err := e.Ledger.Audit(ctx, ""); {
	case err != nil:
		e.report("ledger", protocol.OutcomeFailed, "cannot be read: %v; check the disk, then run platod verify", err)
	case !audit.OK:
		first := audit.Anomalies[0]
		e.report("ledger", protocol.OutcomeFailed, "chain %s is damaged at event %d (%s); plato audit lists all damage, and plato delete removes a session",
			first.Chain, first.ChainPosition, first.Problem)
	default:
		e.report("ledger", protocol.OutcomeOK, "every hash holds (events: %d)", audit.Events)
	}
}

func (e *exam) checkStorage(context.Context) {
	if len(e.StorageWarnings) > 0 {
		e.report("storage", protocol.OutcomeWarning, "%s", strings.Join(e.StorageWarnings, "; "))
		return
	}
	e.report("storage", protocol.OutcomeOK, "not on a known network file system")
}
