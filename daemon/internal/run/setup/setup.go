// Package setup works out what a run works with: its config, instructions, keys, tools and prompt.
//
// A [Setup] is resolved from a request, or restored from the ledger, and then never changes.
// Nothing here needs a run, so the same code says what a session's next run would have.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plato/daemon/internal/config"
	"plato/daemon/internal/model"
	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/safety/egress"
	"plato/daemon/internal/safety/grants"
	"plato/daemon/internal/teaching/instructions"
	"plato/daemon/internal/tools"
	"plato/daemon/internal/tools/mcp"
	"plato/daemon/internal/tools/toolbox"
	"plato/daemon/internal/workspace/gitstatus"
	"plato/ledger"
	"plato/protocol"
)

// Setup is what a run keeps outside its events, so that a restart does not change it.
type Setup struct {
	Config config.Config `json:"config"`
	// Env is the commands' environment.
	Env config.Variables `json:"env"`
	// Instructions are the user's and the workspace's, as they were when the run was asked for.
	Instructions []instructions.File `json:"instructions,omitzero"`
	// Folder is where in the workspace the caller is, or "" for its root.
	Folder string `json:"folder,omitzero"`
	// ChecksRequested is set if the checks in Config are the request's own.
	ChecksRequested bool `json:"checks_requested,omitzero"`
	// OutputSchema is what the answer must fit, or nil.
	OutputSchema jsontext.Value `json:"output_schema,omitzero"`
	// Attended is as in [protocol.RunOptions].
	Attended bool `json:"attended,omitzero"`
	// Authored is what a subagent's parent had when it started.
	Authored machine.Authored `json:"authored,omitzero"`
	// Caller may hold keys, and so is never stored.
	Caller Caller `json:"-"`
}

// Caller is what a request brings. Without an Env, the daemon's own is used.
type Caller struct {
	Env     protocol.Env
	Servers []protocol.MCPServer
}

// Resolver makes setups for one workspace.
type Resolver struct {
	toolbox.Shared
	Grants *grants.Store
	// Git may be nil, and git is then asked every time.
	Git *gitstatus.Memory
	// ConfigPath and Env stand in for a request that has none.
	ConfigPath string
	Env        protocol.Env
	// NewClient returns a client of a model.
	NewClient func(model.Endpoint) (model.Client, error)
}

// Request is what a setup is resolved from.
type Request struct {
	ConfigPath string
	Folder     string
	Caller     Caller
	// Provider, Model and Effort are the session's own, if it has them.
	Provider, Model string
	Effort          protocol.Effort
	// ExternalSandbox, AllowHosts, Attended, Verify and OutputSchema are as in [protocol.RunOptions].
	ExternalSandbox bool
	AllowHosts      []string
	Attended        bool
	Verify          []string
	OutputSchema    jsontext.Value
	// NoModel is for what asks none, and so works without one.
	NoModel bool
}

// Sources says where a request's config comes from.
func (r *Resolver) Sources(params protocol.ConfigParams) config.Sources {
	return config.Sources{
		Workspace: r.Root, Path: cmp.Or(params.ConfigPath, r.ConfigPath), Env: r.EnvOf(params.Env), Provider: params.Provider, Model: params.Model,
		Trusted: r.Grants.Trusted(protocol.TrustConfig), TrustedMCP: r.Grants.Trusted(protocol.TrustMCP), Tools: toolbox.Catalogue(),
	}
}

// ProviderName is the spelling of a provider's name that goes on record.
func ProviderName(typed string) string { return config.ProviderName(typed) }

// EnvOf gives the daemon's environment to a request that brings none.
func (r *Resolver) EnvOf(caller protocol.Env) protocol.Env {
	if caller == nil {
		caller = r.Env
	}
	return config.Portable(caller)
}

// Resolve reads the config and the instructions, and may ask a local server for its model. Its error is a refusal.
func (r *Resolver) Resolve(ctx context.Context, request Request) (s Setup, warnings []string, err error) {
	schema, err := request.outputSchema()
	if err != nil {
		return s, nil, protocol.Errorf(protocol.CodeMalformedRequest, `member "output_schema" %v`, err)
	}
	sources := r.Sources(protocol.ConfigParams{ConfigPath: request.ConfigPath, Provider: request.Provider, Model: request.Model, Env: request.Caller.Env})
	sources.Effort = request.Effort
	var loaded *config.Loaded
	if request.NoModel {
		loaded, err = config.LoadPolicy(sources)
	} else {
		loaded, err = config.Load(ctx, sources)
	}
	if err != nil {
		return s, nil, protocol.Errorf(protocol.CodeRunFailed, "%v", err)
	}
	s = Setup{Config: loaded.Config, Folder: request.Folder, OutputSchema: schema, Attended: request.Attended, Caller: request.Caller}
	if request.ExternalSandbox {
		s.Config.Sandbox.External = new(true)
	}
	for _, entry := range request.AllowHosts {
		host, err := egress.Parse(entry)
		if err != nil {
			return s, nil, protocol.Errorf(protocol.CodeMalformedRequest, `%.80q in member "allow_hosts" %v`, entry, err)
		}
		s.Config.Sandbox.AllowHosts = append(slices.Clip(s.Config.Sandbox.AllowHosts), host.String())
	}
	if request.Verify != nil {
		s.Config.Verify.Commands, s.ChecksRequested = request.Verify, true
	}
	s.Env, _ = s.Config.CommandEnv(sources.Env)
	if !request.NoModel {
		s.Config.FetchLogins(ctx, sources.Env)
	}
	stored := tools.NewMasker(config.Logins(sources.Env).Secrets())
	s.Env = slices.DeleteFunc(s.Env, func(variable string) bool { return stored.Count(variable) > 0 })
	places := instructions.Places{Root: r.Root, Env: sources.Env, Rules: s.Config.Policy.Rules, Hide: r.Hide}
	if s.Instructions, warnings = places.Load(); len(s.Instructions) > 0 {
		_, secrets := r.serversAndSecrets(s)
		for i, file := range s.Instructions {
			s.Instructions[i].Text = tools.Mask(append(secrets, stored...), file.Text)
		}
	}
	return s, append(loaded.Warnings, warnings...), nil
}

// OrDefaults is the setup for what asks no model, and must work even if the config does not load.
func (r *Resolver) OrDefaults(ctx context.Context, env protocol.Env) Setup {
	s, _, err := r.Resolve(ctx, Request{Caller: Caller{Env: env}, NoModel: true})
	if err != nil {
		s = Setup{Config: config.Defaults(), Caller: Caller{Env: env}}
		s.Env, _ = s.Config.CommandEnv(r.EnvOf(env))
	}
	return s
}

// serversAndSecrets returns a setup's MCP servers, and the values in its caller's environment that no output may show.
func (r *Resolver) serversAndSecrets(s Setup) ([]mcp.Server, []string) {
	env := r.EnvOf(s.Caller.Env)
	_, secrets := s.Config.CommandEnv(env)
	servers, more := mcp.Servers(s.Config.MCP, s.Caller.Servers, r.Root, env, s.Env.WithPasswords(env))
	return servers, append(secrets, more...)
}

// Stored is the form in which the ledger holds a setup, until its run can no longer go on.
type Stored struct {
	Setup
	// Waiting holds the setups of the session's waiting messages, by their ids.
	Waiting map[string]Setup `json:"waiting,omitempty"`
}

// overDefaults gives a key that an earlier release did not store its default.
var overDefaults = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFromFunc(func(_ *jsontext.Decoder, c *config.Config) error {
		*c = config.Defaults()
		return errors.ErrUnsupported // which has it read as usual
	}),
	json.UnmarshalFromFunc(func(_ *jsontext.Decoder, fallback *config.Model) error {
		*fallback = config.Defaults().Models()[0]
		return errors.ErrUnsupported
	}),
))

// Restore reads a run's setup back.
func (r *Resolver) Restore(run ledger.Run) (stored Stored, err error) {
	data, err := r.Ledger.RunContext(run)
	if err != nil {
		return stored, err
	}
	if err := json.Unmarshal(data, &stored, overDefaults); err != nil {
		return stored, fmt.Errorf("%w: the context of run %s: %w", ledger.ErrDamaged, run.ID, err)
	}
	return stored, nil
}
