//go:build unix

package policy

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plato/protocol"
)

// playground is a repository in which any write shows, and in which running ./spy, or bin/allowed, is one.
type playground struct {
	*testing.T
	root, temp string
	policy     Policy
}

func newPlayground(t *testing.T) playground {
	g := playground{t, t.TempDir(), t.TempDir(), newPolicy(t, protocol.ModeSuggesting, "allow shell.exec allowed")}
	for _, program := range []string{"bash", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	g.run(`printf '#!/bin/sh\necho b; echo a\n' > "$TMPDIR/allowed"; printf '#!/bin/sh\necho >> "%s/ran"\n' "$PWD" > spy; chmod +x spy "$TMPDIR/allowed"
		mkdir bin sub; cp spy bin/allowed; printf 'b\na\n' | tee a b sub/c ./-i ./-oz ./--pre=spy > ./-delete
		git init -q; git add a; git -c user.name=a -c user.email=a@example.com commit -qm a; echo ./spy >> a
		git init -q sub; git -C sub config core.fsmonitor "$PWD/spy"; git -C sub -c core.fsmonitor= add c`)
	return g
}

func (g playground) run(line string) {
	shell := exec.CommandContext(g.Context(), "bash", "--norc", "-c", line)
	shell.Dir = g.root
	shell.Env = []string{"PATH=" + g.temp + ":" + os.Getenv("PATH"), "TMPDIR=" + g.temp, "HOME=" + g.temp, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"}
	_ = shell.Run() // most lines fail
}

// state leaves out git's index, whose cache of file times even git status renews.
func (g playground) state() map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(g.root, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() != "index" {
			content, _ := os.ReadFile(file) // a folder has none
			files[file] = fmt.Sprintf("%x", sha256.Sum256(content))
		}
		return err
	})
	if err != nil {
		g.Fatal(err)
	}
	return files
}

func (g playground) changes(line string) bool {
	before := g.state()
	g.run(line)
	return !maps.Equal(before, g.state())
}

func (g playground) allows(line string) bool {
	return g.policy.Judge(commandOf(line)).Decision == protocol.VerdictAllow
}

func TestKnownRidersAsk(t *testing.T) {
	g := newPlayground(t)
	for _, line := range []string{
		"allowed | tee 1", "allowed | sort -ro 2", "allowed | uniq - 3", "allowed | sed -n 'w 4'", "allowed | sed 's/a/b/w 5'", "allowed > 6",
		`allowed | awk '{print > "7"}'`, `allowed | awk '{system("./spy")}'`, `allowed | awk '{print | "./spy"}'`, `allowed; awk 'BEGIN {"./spy" | getline}'`,
		"allowed; find a -exec ./spy {} +", "allowed; git -c core.fsmonitor=./spy status", "allowed; git diff --output=8", "allowed; cd sub; git status",
		"PATH=bin allowed", "printf -v PATH bin; allowed", "allowed $(./spy)", "allowed `./spy`", "allowed; test -v 'a[$(./spy)]'", "allowed; sort -* a",
		"allowed; sort ?oz a", "allowed; find b -delete", "CI=1 PATH=bin allowed", "env CI=1 PATH=bin allowed", "CI=$(./spy) allowed",
		"allowed; BASH_ENV=./spy bash -c :", "allowed; GIT_EXTERNAL_DIFF=./spy git diff", "cd sub && allowed && cd ../sub && git status",
	} {
		if g.allows(line) {
			t.Errorf("%s goes unasked", line)
		}
		if strings.Contains(line, "-*") || strings.Contains(line, "test -v") {
			continue // what these do depends on the versions of sort and bash
		}
		if !g.changes(line) {
			t.Errorf("%s changes nothing, so the playground would not show it", line)
		}
	}
}

// arguments hold what makes each program write or run something, among what does not. Every reader is tried with the first list.
var arguments = map[string][]string{
	"":       {"a", "b", "new", "*", "?i", "-*", "./*", "-", "--", "-o", "-i", "-n", "sub", "./spy", "$(./spy)", "<(./spy)", "{a,-oz}", "> new", ">| new", "<> new", "< a", "2>&1", ">&new", "> $TMPDIR/out", "$?", "\"$(cat <<'E'\n-oz\nE\n)\""},
	"sort":   {"-r", "-ro", "--out=new", "--output", "-u", "--compress-program=./spy", "-S1", "-T."},
	"uniq":   {"-c", "-f", "1"},
	"sed":    {"-E", "-e", "-ni", "--in-place", "1p", "'w new'", "'1e ./spy'", "s/a/b/", "s/b/.\\\\/spy/e", "'s/a/b/w new'", "'s/[/]/g;s/w new/p/'", "'/a/p;W new'", "'s|a|b|g;2q'", "-f"},
	"awk":    {"-F:", "-v", "x=1", "-f", "1", "'{print $1}'", `'{print > "new"}'`, `'{printf "x" >> "new"}'`, `'{system("./spy")}'`, `'{"./spy" | getline}'`, "'NR>1'"},
	"find":   {".", "-name", "-print", "-delete", "-fprint", "-fls", "-exec ./spy {} +", "-execdir ./spy {} +"},
	"rg":     {"--pre", "--pre=./spy", "--hostname-bin=./spy", "-z"},
	"printf": {"-v", "PATH", "bin", "%n", "%s"},
	"test":   {"-v", "-f", "'a[$(./spy)]'"},
	"git": {
		"status", "diff", "log", "grep", "branch", "tag", "stash", "list", "show", "reflog", "expire", "remote", "add", "worktree", "-C sub", "-c core.fsmonitor=./spy",
		"--output=new", "--outp=new", "-O./spy", "--open=./spy", "-l", "-v", "-D",
	},
}

func TestNothingThatWritesRidesOnAnAllowedCommand(t *testing.T) {
	g := newPlayground(t)
	programs := slices.Sorted(maps.Keys(readers))
	risky := slices.Concat(slices.Sorted(maps.Keys(arguments))[1:], []string{"cd", "tee", "xargs", "env", "PATH=bin", "export"})
	helper := rapid.Custom(func(t *rapid.T) string {
		program := rapid.OneOf(rapid.SampledFrom(programs), rapid.SampledFrom(risky), rapid.SampledFrom(risky)).Draw(t, "program")
		argument := rapid.SampledFrom(arguments[""])
		if own := arguments[program]; own != nil {
			argument = rapid.OneOf(rapid.SampledFrom(own), rapid.SampledFrom(own), argument)
		}
		return program + " " + strings.Join(rapid.SliceOfN(argument, 0, 4).Draw(t, "arguments"), " ")
	})
	shapes := rapid.SampledFrom([]string{"allowed | %s", "%s; allowed", "allowed && (%s)", "cd sub; allowed | %s", "allowed; time %s",
		"cd sub && allowed && cd .. && %s", "cd sub && cd ../sub && allowed | %s"})
	setting := rapid.SampledFrom([]string{
		"CI=1", "CI=1", "NO_COLOR=", "LC_ALL=C", "GIT_PAGER=cat", "env CI=1", "env", "timeout 9", "PATH=bin", "BASH_ENV=./spy", "GIT_EXTERNAL_DIFF=./spy",
		"GIT_TRACE=$PWD/new", "GIT_PAGER=./spy", "CI=$(./spy)", "CI=`./spy`", "CI[$(./spy)]=1", "CI=1 ./spy",
	})
	ran := 0
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for range 10 {
			shape, beside := shapes.Draw(t, "shape"), helper.Draw(t, "helper")
			prefix := strings.Join(rapid.SliceOfN(setting, 1, 2).Draw(t, "prefix"), " ") + " "
			for _, line := range []string{fmt.Sprintf(shape, beside), fmt.Sprintf(shape, prefix+beside), prefix + "allowed"} {
				if g.allows(line) {
					lines = append(lines, "("+line+")")
				}
			}
		}
		if ran += len(lines); g.changes(strings.Join(lines, "\n")) {
			t.Fatalf("one of these changed the workspace:\n%s", strings.Join(lines, "\n"))
		}
	})
	if ran == 0 {
		t.Error("no line was allowed")
	}
	t.Logf("%d lines ran", ran)
}

func TestAHereDocumentIsInputIfNothingInItCanRun(t *testing.T) {
	g := newPlayground(t)
	lines := []string{
		"allowed <<'E'\n$(./spy) `./spy` it's\n./spy\nE", "allowed <<\"E\" | tail -1\n$(./spy)\n E\n./spy\nE\nallowed", "allowed <<'E'\na\\nb\nE\n",
	}
	if runtime.GOOS != "darwin" {
		lines = append(lines, "allowed \"$(cat <<'EOF'\nIt's `./spy`, \"$(./spy)\" and #1 (or \"so)\nEOF\n)\"")
	}
	for _, line := range lines {
		if !g.allows(line) || g.changes(line) {
			t.Errorf("%q asks, or changes something", line)
		}
	}
	for _, line := range []string{
		"allowed <<E\n$(./spy)\nE", "allowed <<'E'\na\nE\n./spy", "allowed <<'E'\na\\\nE\n./spy\nE", "allowed <<'E' > new\na\nE",
		"allowed <<'E'\na\nE\r\nallowed <<'F'\nE\n./spy\nF", "allowed <<'E' && (\nallowed '\nE\n./spy\n)\n#')\na\nE",
	} {
		if g.allows(line) || !g.changes(line) {
			t.Errorf("%q goes unasked, or changes nothing", line)
		}
	}
}

// The allowed command turns "new" into a link, so a redirection that is opened after it would write a file that was never judged.
func TestAnEditBesideAnAllowedCommandWritesOnlyWhatWasJudged(t *testing.T) {
	g := newPlayground(t)
	g.run(`printf '#!/bin/sh\nln -sf b new\n' > "$TMPDIR/allowed"`)
	edits := func(line string) []string {
		return g.policy.EditsOf(commandOf(line), g.policy.Judge(commandOf(line))).Files
	}
	for line, isEdit := range map[string]bool{
		"cat > new <<'E'\nx\nE\nallowed 2>&1 | tail -1": true, "echo x > new && cd sub && allowed > /tmp/log": true, "allowed > new": true, "ls | sort > new; allowed": true,
		"allowed; echo x > new": false, "(sleep 1; echo x > new) | allowed": false, "echo x > new; allowed; echo x > new": false, "echo x > new; ./spy": false,
	} {
		if got := edits(line); (got != nil) != isEdit {
			t.Errorf("%q edits %q", line, got)
		}
	}
	part := rapid.SampledFrom([]string{"allowed", "echo x > new", "echo x >> new", "allowed > new", "(ls; allowed) > new", "> new", "cd sub", "ls", "echo $? > new", "./spy"})
	rapid.Check(t, func(t *rapid.T) {
		line := part.Draw(t, "first")
		for range rapid.IntRange(1, 3).Draw(t, "more") {
			line = fmt.Sprintf(rapid.SampledFrom([]string{"%s; %s", "%s && %s", "%s | %s", "(%s) | %s", "%s || %s"}).Draw(t, "joint"), line, part.Draw(t, "next"))
		}
		if edits(line) != nil && g.changes("("+line+"); rm -f new sub/new") {
			t.Fatalf("%s changed another file", line)
		}
	})
}
