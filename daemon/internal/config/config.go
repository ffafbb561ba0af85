// Package config turns config files and a caller's environment into the
// settings of a run.
//
// It never reads the process's own environment: the daemon may have been
// started from another shell than its caller's. A [Config] names where a key
// comes from and never holds one, so it is safe to store.
package config

import (
	"path"
	"slices"
	"strings"

	"plato/daemon/internal/safety/policy"
	"plato/protocol"
)

// Config is a run's settings, with every default filled in.
type Config struct {
	Provider  Provider `json:"provider"`
	Fallbacks []Model  `json:"fallbacks,omitzero"`
	Limits    Limits   `json:"limits"`
	Tools     Tools    `json:"tools"`
	Shell     Shell    `json:"shell"`
	Policy    Policy   `json:"policy"`
	Sandbox   Sandbox  `json:"sandbox"`
	// MCP holds the enabled servers, by name.
	MCP    []MCPServer      `json:"mcp,omitzero"`
	Hooks  Hooks            `json:"hooks,omitzero"`
	Verify Verify           `json:"verify"`
	Draft  Draft            `json:"draft,omitzero"`
	Agents map[string]Agent `json:"agents,omitzero"`
}

// Provider is the model and the way to reach it.
type Provider struct {
	Kind  string `json:"kind"`
	Model string `json:"model"`
	// API is set for a preset, to the kind whose API the model is asked through.
	API    string `json:"api,omitzero"`
	Effort string `json:"effort,omitzero"`
	// Efforts are those that the model takes, and Edits is its edit format. Both are zero unless the catalogue has it.
	Efforts []protocol.Effort `json:"efforts,omitzero"`
	Edits   string            `json:"edits,omitzero"`
	// TextOnly is set if the catalogue says that the model takes no images.
	TextOnly bool `json:"text_only,omitzero"`
	// Prices is nil if neither the config nor the catalogue has any.
	Prices *protocol.Prices `json:"prices,omitzero"`
	// BaseURL has no trailing slash.
	BaseURL string `json:"base_url"`
	// At most one of APIKeyEnv and APIKeyCommand is set. Where they give no key, a login's is sent, if there is one.
	APIKeyEnv     string `json:"api_key_env,omitzero"`
	APIKeyCommand string `json:"api_key_command,omitzero"`

	ConnectTimeoutMS    int `json:"connect_timeout_ms"`
	FirstTokenTimeoutMS int `json:"first_token_timeout_ms"`
	// TimeoutMS is the longest silence once an answer has begun.
	TimeoutMS int `json:"timeout_ms"`

	HTTPReferer string `json:"http_referer,omitzero"`
	AppTitle    string `json:"app_title,omitzero"`
	Gateway
}

// Limits bound a run.
type Limits struct {
	// TokenBudget is the context window.
	TokenBudget     int `json:"token_budget"`
	MaxOutputTokens int `json:"max_output_tokens"`
	MaxTurns        int `json:"max_turns"`
	// MaxRetries is for one step with one model.
	MaxRetries int `json:"max_retries"`
	// MaxCostUSD caps a run's spending, unless it is 0.
	MaxCostUSD float64 `json:"max_cost_usd,omitzero"`
	// MaxSubagentDepth is 0 for no subagents. MaxSubagents is for one run.
	MaxSubagentDepth int `json:"max_subagent_depth"`
	MaxSubagents     int `json:"max_subagents"`
}

// Tools says what the model may call.
type Tools struct {
	// Enabled is nil for all tools, and empty for none. In a name under "mcp." or "client.", * stands for anything.
	Enabled []string `json:"enabled,omitzero"`
	// ApplyPatch says whether the model gets that tool. With nil, the catalogue decides, or else its name.
	ApplyPatch *bool `json:"apply_patch,omitzero"`
}

// Allows reports whether a tool is enabled.
func (t Tools) Allows(tool string) bool {
	return t.Enabled == nil || slices.ContainsFunc(t.Enabled, func(name string) bool {
		matched, _ := path.Match(strings.ToLower(name), strings.ToLower(tool))
		return matched
	})
}

// AllowsServers reports whether any tool of an MCP server could be enabled.
func (t Tools) AllowsServers() bool {
	return t.Enabled == nil || slices.ContainsFunc(t.Enabled, func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "mcp.") })
}

// isOutsideTool reports whether a name is for tools of servers or clients, which only a run knows.
func isOutsideTool(name string) bool {
	source, rest, _ := strings.Cut(strings.ToLower(name), ".")
	return (source == "mcp" || source == "client") && isPlainName(strings.NewReplacer(".", "_", "*", "_").Replace(rest))
}

// Verify is what must pass before a run may finish.
type Verify struct {
	Commands []string `json:"commands,omitzero"`
	// MaxRepairs is how often a failure goes back to the model.
	MaxRepairs     int `json:"max_repairs"`
	TimeoutSeconds int `json:"timeout_seconds"`
}

// Draft is about the folders of drafts, and the worktrees of tasks.
type Draft struct {
	// Setup is a shell command that prepares a new one.
	Setup string `json:"setup,omitzero"`
}

// Shell is about the commands that the model runs.
type Shell struct {
	// PassEnv names variables that commands see although they look like credentials.
	PassEnv []string `json:"pass_env,omitzero"`
}

// Sources are all that [Load] goes by.
type Sources struct {
	Workspace string
	// Path is the file that config_path or --config names, if any.
	Path string
	// Env is the caller's environment.
	Env map[string]string
	// Provider, Model and Effort are the session's own, which override the files'.
	Provider, Model string
	Effort          protocol.Effort
	// Tools are those that [tools] enabled and rules may name.
	Tools []policy.Tool
	// Trusted and TrustedMCP are the hashes of the plato.toml and the .mcp.json that the user has accepted, if any.
	Trusted, TrustedMCP string
}

// Loaded is a config and how it came about.
type Loaded struct {
	Config
	// Warnings are for the user, one line each.
	Warnings []string
	// Origins maps each key, such as "provider.model", to "file:line", "$VARIABLE", "plato login", "session" or "default".
	Origins map[string]string
	// Settings are the keys that have a value, for people to read.
	Settings func() []protocol.Setting
}
