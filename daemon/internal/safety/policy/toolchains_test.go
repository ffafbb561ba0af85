package policy

import (
	"slices"
	"strings"
	"testing"

	"plato/daemon/internal/safety/egress"
	"plato/protocol"
)

func withRegistry(t *testing.T, rules ...string) Policy {
	p := newPolicy(t, protocol.ModeSuggesting, rules...)
	p.Registries = func() egress.List { return egress.ListOf([]string{"packages.test"}) }
	return p
}

func TestOneGrantCoversAProjectsTool(t *testing.T) {
	habit := commandOf("npm install 2>&1 | tail -5")
	habit.Network = true
	npm := map[string][]string{
		"allow": {"npm install --no-audit", "npm ci && npm test | tail", "cd web && npm run lint", "npm run test:unit", "npm run tests-only", "node --test"},
		"ask":   {"npm install left-pad", "npm i -- x", "npm i -r a.txt", "npm exec x", "npm publish", "npm run deploy", "npx x", "pnpm test", "npm run pretest", "npm run 'test x'", "node x.js"},
	}
	python := map[string][]string{
		"allow": {
			"source .venv/bin/activate && pytest -q | tail -1", ". venv/bin/activate; python -m pytest -k x", "./.venv/bin/pytest", "pytest",
			"python3 -m venv .venv && .venv/bin/pip install -q -e . pytest; .venv/bin/python -m pytest",
			"PYTHONPATH=src:. python -m pytest -q", ".venv/bin/python -m ruff check",
		},
		"ask": {"PYTHONPATH=/tmp pytest", "PYTHONPATH=src pip install .", "PYTHONPATH=src python3 --version", "source other.sh", "source .venv/bin/activate && python x.py", "python3 -m venv src", "python3 -m venv .venv --clear src", ".venv/bin/other", "pip install pytest-x", "pip3 install x", "npm i pytest"},
	}
	for _, c := range []struct {
		first Call
		then  map[string][]string
	}{
		{commandOf("npm install"), npm}, {commandOf("npm test"), npm}, {habit, npm}, {commandOf("npm run test:unit"), npm},
		{commandOf("mkdir out; npm install && npm run e2e"), map[string][]string{"allow": {"npm test", "npm run e2e"}, "ask": {"npm run e2e:live"}}},
		{commandOf(python["allow"][0]), python}, {commandOf(python["allow"][4]), python}, {commandOf("PYTHONPATH=src python3 -m pytest"), python}, {commandOf("python3 -m pytest"), python}, {commandOf("python3 -m venv .venv"), python},
		{commandOf("env/bin/pytest"), map[string][]string{"allow": {"env/bin/pip install -e ."}, "ask": {"source .venv/bin/activate"}}},
		{commandOf("go test ./..."), map[string][]string{"allow": {"go mod download", "go vet ./..."}, "ask": {"go run x", "go install x", "go mod edit"}}},
		{commandOf(".venv/bin/pip install -e '.[test]'"), map[string][]string{
			"allow": {".venv/bin/python -m pytest -q", ".venv/bin/pip install -r dev.txt"},
			"ask":   {".venv/bin/python -c 1", ".venv/bin/pip install x", ".venv/bin/python -m pip install x", ".venv/bin/pip install -egit+https://a.test/x"},
		}},
	} {
		p := withRegistry(t)
		asked := p.Judge(c.first)
		rule := asked.Options()[len(asked.Options())-1]
		if !strings.HasSuffix(rule, ", and network registries") || strings.Count(asked.Reason, "packages.test") != 1 {
			t.Fatalf("%s: offered %q, because %s", c.first.Command, rule, asked.Reason)
		}
		p.Grants = []protocol.Grant{{Rule: rule, Pattern: true}}
		if got := p.Judge(c.first); got.Decision != protocol.VerdictAllow || got.Hosts.String() != "registries, packages.test" || got.Installs != asked.Installs {
			t.Errorf("%s, once granted: %+v", c.first.Command, got)
		}
		check(t, p, c.then)
	}
}

func TestAToolIsOfferedOnlyWhereItWouldAllowTheCall(t *testing.T) {
	p := withRegistry(t, "ask shell.exec npm ci")
	for _, line := range []string{"npm ci", "npm install left-pad", "npm test; rm x", "npm test > log", "npm run deploy", "'a b/npm' test"} {
		if got := strings.Join(p.Judge(commandOf(line)).Wider, "\n"); strings.Contains(got, "npm run lint") {
			t.Errorf("%s: offered %q", line, got)
		}
	}
	p.Grants = []protocol.Grant{{Rule: "shell.exec echo" + andRegistries}}
	if hosts := p.StandingHosts(); hosts != nil {
		t.Errorf("the grant of a command that spells the words allows %s", hosts)
	}
}

func TestALineThatSetsAProjectUpIsOfferedItsToolThoughItNamesPackages(t *testing.T) {
	const line = "python3 -m venv .venv && . .venv/bin/activate && pip install -e . pytest-cov && pytest"
	p := withRegistry(t)
	offered := p.Judge(commandOf(line)).Options()
	p.Grants = []protocol.Grant{{Rule: offered[len(offered)-1], Pattern: true}}
	check(t, p, map[string][]string{"allow": {". .venv/bin/activate && pytest"}, "ask": {line}})
	if again := p.Judge(commandOf(line)).Wider; slices.Contains(again, offered[len(offered)-1]) {
		t.Errorf("it is offered again: %q", again)
	}
}
