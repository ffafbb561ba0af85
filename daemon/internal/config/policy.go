package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/safety/egress"
	"plato/daemon/internal/safety/policy"
	"plato/protocol"
)

const (
	keyMode    = "policy.mode"
	keyMaxMode = "policy.max_mode"
	keyAllow   = "policy.allow"
	keyAsk     = "policy.ask"
	keyDeny    = "policy.deny"
)

// Policy says what a run may do.
type Policy struct {
	// Mode is for a session that has not chosen one. MaxMode is the lowest that any file sets.
	Mode    string `json:"mode"`
	MaxMode string `json:"max_mode"`
	// Rules are those of all files together.
	Rules []policy.Rule `json:"rules,omitzero"`
	// ConfigFile is the named config as it was given, with its links: absolute, or relative to the workspace.
	ConfigFile string `json:"config_file,omitzero"`
}

// InForce returns the mode of a session that has chosen the given one, or none.
func (p Policy) InForce(chosen protocol.Mode) protocol.Mode {
	return cmp.Or(chosen, protocol.Mode(p.Mode), protocol.ModeSuggesting).AtMost(protocol.Mode(p.MaxMode))
}

// Sandbox is about confining commands.
type Sandbox struct {
	// Enabled is nil for the default, which is on.
	Enabled *bool `json:"enabled,omitzero"`
	// External is set if the user says that the machine is the sandbox.
	External *bool `json:"external,omitzero"`
	// Writable holds absolute folders, beyond the workspace and the caches.
	Writable []string `json:"writable,omitzero"`
	// AllowHosts holds entries that [egress.Parse] has read.
	AllowHosts []string `json:"allow_hosts,omitzero"`
}

// Off reports whether the user has switched Plato's sandbox off, or has another in its place.
func (s Sandbox) Off() bool { return s.Enabled != nil && !*s.Enabled || s.IsExternal() }

// IsExternal reports whether the machine is the sandbox.
func (s Sandbox) IsExternal() bool { return s.External != nil && *s.External }

// LoadPolicy is [Load] for what has nothing to do with models, and so works without one.
func LoadPolicy(sources Sources) (*Loaded, error) {
	all, err := sources.merged()
	if err != nil {
		return nil, err
	}
	return &Loaded{Config: all.Config, Warnings: all.warnings, Settings: all.explain}, nil
}

// WorkspaceFile returns a file of the workspace as it would be read, and the hash by which it is trusted.
func WorkspaceFile(root string, name protocol.TrustFile) (protocol.TrustResult, error) {
	path := filepath.Join(root, string(name))
	text, _, err := readText(path)
	if err != nil {
		return protocol.TrustResult{}, fmt.Errorf("%s: %w", path, err)
	}
	return protocol.TrustResult{Path: path, Content: string(text), SHA256: hashOf(text)}, nil
}

func hashOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func (l *layer) parseRules(tools []policy.Tool) error {
	for _, list := range []struct {
		key     string
		verdict protocol.Verdict
		texts   []string
	}{{keyDeny, protocol.VerdictDeny, l.deny}, {keyAsk, protocol.VerdictRequireApproval, l.ask}, {keyAllow, protocol.VerdictAllow, l.allow}} {
		for _, text := range list.texts {
			rule, err := policy.ParseRule(list.verdict, text, l.origins[list.key], toolsFor(text, tools))
			if err != nil {
				return fmt.Errorf("%s: the rule %.80q in %s %w", l.origins[list.key], text, list.key, err)
			}
			l.Policy.Rules = append(l.Policy.Rules, rule)
		}
	}
	return nil
}

// toolsFor gives the tools that a rule may name. Those of servers and clients are not known yet.
func toolsFor(rule string, own []policy.Tool) []policy.Tool {
	if tool, _, _ := strings.Cut(rule, " "); isOutsideTool(tool) {
		return []policy.Tool{{Name: strings.ToLower(tool), Class: policy.ClassOutside}}
	}
	return own
}

// joinPolicies mends what merging key by key gets wrong: no file takes back another's rule, or lifts its ceiling.
func (l *layer) joinPolicies(layers ...*layer) {
	l.Policy.MaxMode = string(protocol.ModeAutonomous)
	for _, next := range layers {
		if ceiling := protocol.Mode(l.Policy.MaxMode).AtMost(protocol.Mode(next.Policy.MaxMode)); string(ceiling) == next.Policy.MaxMode {
			l.Policy.MaxMode, l.origins[keyMaxMode] = string(ceiling), next.origins[keyMaxMode]
		}
		l.Policy.Rules = append(l.Policy.Rules, slices.DeleteFunc(next.Policy.Rules, func(rule policy.Rule) bool {
			return rule.Verdict == protocol.VerdictAllow && !next.has(keyAllow) // distrust has unset it
		})...)
	}
	l.Policy.Mode = cmp.Or(l.Policy.Mode, string(protocol.ModeSuggesting))
}

func (l *layer) placePaths(sources Sources, named *layer) {
	for i, folder := range l.Sandbox.Writable {
		if rest, inHome := strings.CutPrefix(folder, "~/"); inHome {
			l.Sandbox.Writable[i] = filepath.Join(sources.Env["HOME"], rest)
		}
	}
	l.Policy.ConfigFile = strings.TrimPrefix(named.path, sources.Workspace+string(filepath.Separator))
}

func cleanMode(text string) (string, error) {
	if mode := protocol.Mode(strings.ToLower(text)); mode.Valid() {
		return string(mode), nil
	}
	return "", fmt.Errorf("must be locked, suggesting or autonomous, not %.40q", text)
}

func cleanHost(text string) (string, error) {
	host, err := egress.Parse(text)
	return host.String(), err
}

func cleanFolder(text string) (string, error) {
	if !filepath.IsAbs(text) && !strings.HasPrefix(text, "~/") {
		return "", errors.New("must be an absolute path, or start with ~/")
	}
	return text, nil
}
