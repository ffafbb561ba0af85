package policy

import (
	"slices"
	"strings"
	"testing"

	"plato/protocol"
)

func TestAnAllowedCommandMayStandAmongHelpers(t *testing.T) {
	check(t, newPolicy(t, protocol.ModeSuggesting, "allow shell.exec go test", "allow shell.exec ./check.sh", "allow shell.exec bash ci/all.sh"), map[string][]string{
		"allow": {
			"go test ./... 2>&1 | tail -25", "cd src && go test ./...", "(cd /ws/src && go test) | grep -E 'FAIL|/x/'", "sleep 1; timeout 60 go test; echo done",
			"go test > /tmp/out.log 2>&1; tail /tmp/out.log", `go test >> "$TMPDIR/out" || cat ${TMPDIR}/out`, "go test < in.txt | sed -n '/FAIL/,+3p' | sort | uniq -c",
			"cd /ws && go test && git status --short", "go test | awk -F: 'NR>1 {print $1}'", "go test && wc -l src/*.go", "cd /ws && ./check.sh", "bash ci/all.sh -v | head",
			`go test; echo "exit: $?"`, "go test | tail; exit ${PIPESTATUS[0]}", "set -euo pipefail; time go test", "cd ./src || exit\ngo test; echo done",
			"go test -run \"$(cat <<'EOF'\nfix(a): b\n\nc\nEOF\n)\"",
		},
		"ask": {
			"go test > out", "go test > /ws/out", "go test > /tmp/a/b", "go test > /tmp/../x", "go test > /tmp/*", "go test > '$TMPDIR/x'", "go test < /etc/x",
			"cd /etc && go test", "cd /tmp/x && go test", "cd .. && go test", "cd && go test", "cd src && ./check.sh", "go test; cat /etc/passwd", "go test; cat .env",
			"cd src && go test && git status", "go test; git -C src log", "go test; cargo --version", "timeout -s 9 1 go test", "bash ci/other.sh", "go test; ls &>/dev/null rm x",
			"go test; cat $?", "go test; echo ${PIPESTATUS[x]}", "go test; echo > /tmp/$?", "set -k; go test", "set; go test", "time -o x go test", "time rm x; go test",
			"go test $(cat <<'E'\na\nE\n)", "go test \"$(cat <<E\na\nE\n)\"", "go test \"$(cat <<'E'\na)\nE\n)\"", "go test \"$(cat <<'E'\na\nE\nrm x\nE\n)\"",
			"go test | sort \"$(cat <<'E'\n-ox\nE\n)\"",
		},
	})
}

func TestWithoutASandboxOnlyHelpersThatOpenNoFileGoAlong(t *testing.T) {
	p := newPolicy(t, protocol.ModeSuggesting, "allow shell.exec go test")
	p.Sandbox = func() Sandbox { return Sandbox{Why: "there is none"} }
	check(t, p, map[string][]string{
		"allow": {"cd src && go test 2>&1 | tail -n 25; echo done"},
		"ask":   {"go test; grep -r KEY", "go test; tail notes", "go test > /tmp/x", "tail -5"},
	})
}

func TestAWorkspaceInTheTempFolderIsNotWritten(t *testing.T) {
	p := newPolicy(t, protocol.ModeSuggesting, "allow shell.exec go test")
	p.Start, p.LeadsOut = "/tmp", func(string) bool { return false }
	check(t, p, map[string][]string{"ask": {"go test > /tmp/main.go"}})
}

func TestReadingCommandsRunReadOnly(t *testing.T) {
	p := newPolicy(t, protocol.ModeSuggesting)
	for _, line := range []string{
		"cd /ws && git status", "git worktree list", "python3 --version", "go version", "git -C /ws/src stash list", "grep -n -A 2 '// x' /ws/a.go",
		"cut -d/ -f1 a | sort > /tmp/a", "sed 's|a|/b|g' a", "jq .scripts package.json", "date +%F", "[ -f a ] && cat a", "command -v go",
	} {
		if got := p.Judge(commandOf(line)); got.Decision != protocol.VerdictAllow || got.Sandbox != protocol.SandboxReadOnly {
			t.Errorf("%s: %+v", line, got)
		}
	}
	check(t, p, map[string][]string{"ask": {
		"grep x /etc/passwd", "grep -e x /etc/passwd", "grep /etc/* a", "rg --files /etc", "echo /etc/*; ls", "ls /wsx", "git -C /etc log", "git worktree add x",
		"git stash", "git tag v1", "python3 x.py --version", "date 01010000",
	}})
}

func TestADenyRuleIsAboutItsOwnSubcommand(t *testing.T) {
	check(t, newPolicy(t, protocol.ModeAutonomous, "deny shell.exec git push", "deny shell.exec rm keep", "deny shell.exec git reset --hard"), map[string][]string{
		"allow": {"git stash push", "git -C x stash push -m y", "git --no-pager log --grep push", "git commit -m push", "env git stash push"},
		"deny": {
			"git -C x push", "git -C stash push", "git -c a=b --no-pager push", "git $options x push", "git subtree push", "git submodule foreach git push",
			"rm other keep", "git reset HEAD --hard",
		},
	})
}

func TestWhatIsOfferedCoversTheCall(t *testing.T) {
	for text, wider := range map[string]string{
		"make test 2>&1 | tail -5":              "shell.exec make test",
		"make test":                             "shell.exec make test *",
		"cd /ws/a && timeout 9 npm run lint -s": "shell.exec npm run lint\nshell.exec " + projectTools[0],
		"git add -A && git commit -m 'a; b'":    "shell.exec git add; git commit",
		"go vet ./... && go test -run X":        "shell.exec go test\nshell.exec " + projectTools[4],
		"uv run python -m pytest -x":            "shell.exec uv run python -m pytest\nshell.exec " + projectTools[6],
		"npx tsc --noEmit":                      "shell.exec npx tsc",
		"bash ci/all.sh quick":                  "shell.exec bash ci/all.sh",
		"./ci/all.sh quick":                     "shell.exec ./ci/all.sh",
		"node -v; npx tape a.js":                "shell.exec node -v; npx tape",
		"git commit -F - <<'E'\nIt's $x\nE":     "shell.exec git commit",
		"file.edit a.go":                        "file.write **",

		"bash -c make": "", "python -c 1": "", "python": "", "git -c a=b commit": "", "git config a b": "", "env make test": "", "ls | xargs touch": "", "npx cowsay": "",
		"find . -delete": "", "uv run bash": "", "go run x.go": "", "make -f x": "", "sudo make test": "", "rm -r x": "", "make test | tee log": "", "make test > log": "",
		"A=1 make test": "", "make $x": "", "make 'a b'": "", "cd a && ./b.sh": "", "web.fetch go.dev": "", "npm run env -- ls": "", "yarn run node x": "",
	} {
		p := newPolicy(t, protocol.ModeSuggesting, "allow shell.exec go vet")
		asked := p.Judge(callOf(text))
		if want := slices.DeleteFunc(append([]string{asked.Grant}, strings.Split(wider, "\n")...), func(rule string) bool { return rule == "" }); asked.Grant == "" || !slices.Equal(asked.Options(), want) {
			t.Errorf("%s: offered %q, want %q", text, asked.Options(), wider)
		}
		for _, rule := range asked.Options() {
			p.Grants = []protocol.Grant{{Rule: rule, Pattern: rule != asked.Grant}}
			check(t, p, map[string][]string{"allow": {text}})
		}
	}
}

func TestAWiderGrantKeepsItsBounds(t *testing.T) {
	p := newPolicy(t, protocol.ModeSuggesting, "grant shell.exec touch *", "ask file.write docs", "deny shell.exec make test deploy")
	p.Grants = append(p.Grants, protocol.Grant{Rule: "shell.exec make test", Pattern: true}, protocol.Grant{Rule: allEdits, Pattern: true})
	check(t, p, map[string][]string{
		"allow": {"make test V=1 | head", "file.write a/b.go", "file.edit .gitignore", "touch *"},
		"ask":   {"make", "make tests", "make test; rm x", "touch x", "file.write plato.toml", "file.write .git/config", "file.write docs/a", "web.fetch go.dev"},
		"deny":  {"make test deploy", "file.read .env"},
	})
	p.Sandbox = func() Sandbox { return Sandbox{} }
	check(t, p, map[string][]string{"ask": {"make test"}})
}

func TestAChangeToSeveralFilesOffersAllEdits(t *testing.T) {
	p, a, b := newPolicy(t, protocol.ModeSuggesting), callOf("file.write a"), callOf("file.write b")
	if got := p.JudgeParts([]Call{a, b}).Options(); !slices.Equal(got, []string{allEdits}) {
		t.Errorf("offered %q", got)
	}
	if got := p.JudgeParts([]Call{a, callOf("file.write plato.toml"), b}).Options(); got != nil {
		t.Errorf("with a protected path, offered %q", got)
	}
}

func TestAHarmlessPrefixOrAWayBackUpDoesNotAsk(t *testing.T) {
	check(t, newPolicy(t, protocol.ModeSuggesting, "allow shell.exec npm test", "deny shell.exec npm test deploy"), map[string][]string{
		"allow": {
			"CI=1 npm test", "CI=true NO_COLOR= FORCE_COLOR='0' npm test", "env CI=1 TZ=UTC npm test", "CI=1 timeout 1.5m npm test", "timeout 60 env CI=1 npm test",
			"time CI=1 npm test | LC_ALL=C sort", "GIT_PAGER=cat git log", "cd a && npm test && cd ../b && npm test", "cd a/b && npm test && cd ../.. && git status",
			"cd ./a || exit\nnpm test; cat ../README.md", "cd /ws/a && cat ../b/c",
		},
		"ask": {
			"PATH=bin npm test", "LD_PRELOAD=x npm test", "NODE_OPTIONS=x npm test", "GOFLAGS=x npm test", "PYTHONPATH=x npm test", "CI=1 BASH_ENV=x npm test",
			"env CI=1 PATH=bin npm test", "env CI=1 -C / npm test", "CI=$(id) npm test", "CI=$x npm test", "CI+=1 npm test", "CI=1; npm test", "PAGER=sh git log", "CI=1 rm x",
			"cd a; cd ..; npm test", "cd a && npm test; cd ..; npm test", "! cd a && cd .. && npm test", "ls || cd a && cd .. && npm test", "(cd a) && cd .. && npm test",
			"ls | cd a && cd .. && npm test", "cd a && cd ../.. && npm test", "cd /ws/a && cat ../../x", "cd a && cat ../.env", "cd a && cat ../*", "cd a && cat b/../../c",
			"cd a || (exit); cat ../x", "cd a && cd ../b && npm test && git status", "cd a && npm test || cat ../x", "cd a && npm test < ../x",
		},
		"deny": {"CI=1 npm test deploy", "env CI=1 npm test deploy"},
	})
}
