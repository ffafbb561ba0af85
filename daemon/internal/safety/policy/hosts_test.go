package policy

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"plato/daemon/internal/safety/egress"
	"plato/protocol"
)

func TestWhichHostsACommandReaches(t *testing.T) {
	list := func(entries string) egress.List { return egress.ListOf(strings.Fields(entries)) }
	task := &Contract{Workdir: ".", Allowed: DefaultActions}
	for name, c := range map[string]struct {
		mode           protocol.Mode
		config, grant  string
		contract       *Contract
		command, hosts string
		network        bool
		insists        bool
		attended       bool
		check          bool
		want           string
	}{
		"none by default":           {want: "allow, workspace [] "},
		"listed and granted":        {config: "a.test", grant: "network b.test, registries", want: "allow, workspace [a.test, b.test, registries, npm.test] "},
		"none for what only reads":  {config: "a.test", command: "ls", want: "allow, read_only [] "},
		"named and listed":          {config: "*.a.test", hosts: "x.a.test", want: "allow, workspace [*.a.test, x.a.test] "},
		"only the new ones ask":     {config: "a.test", hosts: "a.test b.test", want: "require_approval, workspace [a.test, b.test] network b.test"},
		"the registries ask":        {hosts: "registries", want: "require_approval, workspace [registries, npm.test] network registries"},
		"a grant clears no command": {mode: protocol.ModeSuggesting, grant: "network a.test", hosts: "a.test", want: "require_approval, workspace [a.test] shell.exec make"},
		"locked":                    {mode: protocol.ModeLocked, hosts: "a.test", want: "deny,  [] "},

		"an install asks once":       {mode: protocol.ModeSuggesting, command: "cd web && npm install", want: "require_approval, workspace [registries, npm.test] network registries"},
		"a later install":            {mode: protocol.ModeSuggesting, grant: "network registries", command: "npm i", want: "require_approval, workspace [registries, npm.test] shell.exec npm i"},
		"an install that is allowed": {command: "npm install", want: "allow, workspace [] "},
		"a test is no install":       {mode: protocol.ModeSuggesting, command: "npm test", want: "require_approval, workspace [] shell.exec npm test"},

		"a first test with Hatch":     {mode: protocol.ModeSuggesting, command: "hatch test", want: "require_approval, workspace [registries, npm.test] network registries"},
		"a first test with tox":       {mode: protocol.ModeSuggesting, command: "tox -e py", want: "require_approval, workspace [registries, npm.test] network registries"},
		"a later one with Cargo":      {mode: protocol.ModeSuggesting, command: "cargo test", want: "require_approval, workspace [] shell.exec cargo test"},
		"attended, a test with Hatch": {attended: true, command: "hatch test", want: "allow, workspace [] "},

		"attended, an install asks":   {attended: true, command: "npm install", want: "require_approval, workspace [registries, npm.test] network registries"},
		"attended, once granted":      {attended: true, grant: "network registries", command: "npm i", want: "allow, workspace [registries, npm.test] "},
		"attended, an offline one":    {attended: true, command: "npm ci --offline", want: "allow, workspace [] "},
		"attended, a routine tidying": {attended: true, command: "go mod tidy && go test", want: "allow, workspace [] "},
		"attended, a check":           {attended: true, check: true, command: "npm ci", want: "allow, workspace [] "},

		"all, with none allowed":    {network: true, want: "require_approval, network [] "},
		"all, at the first install": {network: true, command: "cd web && npm ci", want: "require_approval, network [] network registries"},
		"all, by habit":             {network: true, config: "a.test", want: "allow, workspace [a.test] "},
		"all, in earnest":           {network: true, insists: true, config: "a.test", want: "require_approval, network [] "},
		"all, with a person there":  {mode: protocol.ModeSuggesting, network: true, config: "a.test", want: "require_approval, network [] "},

		"a task that builds":       {contract: task, network: true, config: "a.test", want: "allow, workspace [a.test] "},
		"a task's first install":   {contract: task, network: true, command: "npm ci", want: "require_approval, workspace [registries, npm.test] network registries"},
		"a task never gets all":    {contract: task, network: true, insists: true, config: "a.test", want: "deny,  [] "},
		"a task that only reviews": {contract: &Contract{Allowed: []string{ActionRun}}, config: "a.test", want: "allow, read_only [] "},
		"a task that forbids it":   {contract: &Contract{Allowed: DefaultActions, Forbidden: []string{ActionNetwork}}, config: "a.test", hosts: "a.test", want: "deny,  [] "},
	} {
		p := Policy{
			Mode: cmp.Or(c.mode, protocol.ModeAutonomous), Hosts: list(c.config), Grants: []protocol.Grant{{Rule: c.grant}}, Contract: c.contract,
			Attended: c.attended, Check: c.check, Lacks: func(file string) bool { return file != "target" },
			Registries: func() egress.List { return list("npm.test") }, LeadsOut: func(string) bool { return false },
			Sandbox: func() Sandbox { return Sandbox{Present: true, Holds: true} },
		}
		d := p.Judge(Call{
			Tool: Tool{wordCommand, ClassCommand}, Effect: protocol.EffectExternal, Command: cmp.Or(c.command, "make"),
			Hosts: list(c.hosts), Network: c.network, Insists: c.insists,
		})
		if got := fmt.Sprintf("%s, %s [%s] %s", d.Decision, d.Sandbox, d.Hosts, d.Grant); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
