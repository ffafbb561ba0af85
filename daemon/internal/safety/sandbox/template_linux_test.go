package sandbox

import (
	"context"
	"errors"
	"strings"
	"testing"
)

// warm runs commands until the next starts in a template, and gives that.
func (w *world) warm() *template {
	w.Helper()
	b := w.backend.(*bubblewrap)
	for range 3 {
		w.allows(":")
	}
	t := b.shelfFor(w.profile.ReadOnly).kept
	if t == nil {
		w.Fatal("there is no template")
	}
	return t
}

func TestATemplateServesCommandsWhileNothingChanges(t *testing.T) {
	w := newWorld(t)
	w.host(`git init -q; echo KEY=1 >.env; mkdir 'a b\c' ~/.ssh; echo KEY=2 >'a b\c/.env'`)
	writing := w.warm()
	w.profile.ReadOnly = true
	w.warm()
	w.refuses("touch new")
	w.profile.ReadOnly = false
	w.allows("touch new /tmp/new /dev/shm/new; echo >/dev/null 3<>/dev/ptmx; test $$ = 2; test ! -e /proc/9")
	w.allows("test -e /tmp/new; test ! -e /dev/shm/new")
	w.refuses("chmod u+w ~/.ssh && touch ~/.ssh/new", "touch /dev/new", "touch ~/new", "grep KEY .env", "mv .git moved", "echo >>.git/config")
	if w.warm() != writing {
		t.Error("the template was made again")
	}
	w.allows("chmod 0 /dev/pts/ptmx")
	w.allows(": <>/dev/ptmx")
}

func TestATemplateShowsNoWritableProcThatACommandCouldCopy(t *testing.T) {
	w := newWorld(t)
	const listing = `awk '$5 == "/proc" { print substr($6, 1, 2) }' /proc/self/mountinfo`
	fresh := w.allows(listing)
	w.warm()
	if got := w.allows(listing); got != fresh || strings.Count(got, "rw") != 1 {
		t.Errorf("/proc is mounted as %q, and without a template as %q", got, fresh)
	}
}

func TestNoRuleOfATemplateGoesStale(t *testing.T) {
	for name, c := range map[string]struct{ change, allowed, refused string }{
		"a protected file is replaced":    {change: "git config a.b c", allowed: "git config a.b", refused: "echo >>.git/config"},
		"it is removed and made again":    {change: "rm plato.toml; touch plato.toml", refused: "echo >>plato.toml"},
		"a secret is replaced":            {change: "echo KEY=2 >new; mv new .env", refused: "grep KEY .env"},
		"a secret is new":                 {change: "echo KEY=2 >.env.local", refused: "grep KEY .env.local"},
		"a hidden folder is swapped":      {change: "mv ~/.ssh ~/old; mkdir ~/.ssh; touch ~/.ssh/id", refused: "cat ~/.ssh/id"},
		"the folder above one is swapped": {change: "mv .git old; cp -a old .git; rm -r old/HEAD", refused: "touch .git/hooks/pre-commit"},
		"a pinned folder is swapped":      {change: "mv sub old; mkdir sub; mv old/.env sub", refused: "mv sub other"},
		"the workspace is swapped":        {change: "cd ..; mv work old; cp -a old work; touch work/mark", allowed: "test -e mark", refused: "grep KEY .env"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.host("git init -q; mkdir ~/.ssh sub; touch plato.toml; echo KEY=1 | tee .env >sub/.env")
			w.warm()
			w.host(c.change)
			w.refuses(c.refused)
			if c.allowed != "" {
				w.allows(c.allowed)
			}
		})
	}
}

func TestAWorkspaceInSharedMemoryGetsNoTemplate(t *testing.T) {
	w := newWorldIn(t, "/dev/shm", "bubblewrap")
	for range 4 {
		w.allows("echo >>lines")
	}
	w.equal(w.host("wc -l <lines"), "4\n")
}

func TestACommandThatFindsItsTemplateOutdatedKeepsItsInput(t *testing.T) {
	w := newWorld(t)
	w.warm()
	w.host("echo KEY=1 >.env")
	c := shell("cat", w.env)
	c.Stdin = strings.NewReader("the brief")
	var output strings.Builder
	_, err := w.Run(t.Context(), c, w.profile, &output)
	must(t, err)
	w.equal(output.String(), "the brief")
}

func TestCommandsAtTheSameTimeShareNoTerminals(t *testing.T) {
	w := newWorld(t)
	w.warm()
	ctx, cancel := context.WithCancel(t.Context())
	ended := w.background(ctx, "exec 3<>/dev/ptmx; ls /dev/pts >seen; echo; sleep 60")
	w.equal(w.host("cat seen"), "0\nptmx\n")
	w.warm()
	w.equal(w.allows("ls /dev/pts"), "ptmx\n")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the first command ended with %v", err)
	}
}

func TestTemplatesComeBackAfterACommandThatCouldNotStart(t *testing.T) {
	w := newWorld(t)
	w.warm()
	c := shell(":", w.env)
	c.Dir = w.root + "/missing"
	if _, err := w.Run(t.Context(), c, w.profile, &strings.Builder{}); err == nil {
		t.Error("it ran in a folder that is not there")
	}
	w.warm()
}
