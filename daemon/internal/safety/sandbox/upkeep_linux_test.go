package sandbox

import (
	"context"
	"testing"
)

func TestARunningCommandGetsItsRulesBackWhenTheUserReplacesAFile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ change, guarded string }{
		"git's config":                 {"git config a.b c; touch done", `test -e done && git status && ! test -w .git/config`},
		"a file that comes back later": {"rm plato.toml; git status; echo new >plato.toml", `grep -q new plato.toml && ! test -w plato.toml`},
		"a secret":                     {"echo KEY=2 >new; mv new .env; touch done", `test -e done && grep -q '#' .env && ! grep -q KEY .env`},
		"a secret that is moved aside": {"mv .env aside; echo KEY=2 >.env; touch done", `test -e done && grep -q '#' .env && ! grep -q KEY .env`},
		"one that becomes a folder":    {"rm .env; mkdir .env; git config a.b c; touch done", `test -e done && ! test -w .git/config`},
		"a credential":                 {"echo key >~/new; mv ~/new ~/.netrc; touch done", `test -e done && ! grep -q key ~/.netrc`},
		"a hidden folder":              {"rm -r ~/.ssh; mkdir ~/.ssh; touch ~/.ssh/id done", `test -e done && test -d ~/.ssh && ! test -e ~/.ssh/id`},
		"a protected folder":           {"rm -r .git/hooks; mkdir .git/hooks; touch done", `test -e done && test -d .git/hooks && ! test -w .git/hooks`},
	} {
		for kind, prepare := range map[string]func(*world){
			"afresh": func(*world) {}, "in a template": func(w *world) { w.warm() }, "with the network": func(w *world) { w.profile.Network = true },
		} {
			t.Run(name+" "+kind, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.host("git init -q; mkdir ~/.ssh; echo KEY=123456789 >.env; touch plato.toml; echo old >~/.netrc")
				prepare(w)
				ctx, cancel := context.WithTimeout(t.Context(), 2*probeTimeout)
				defer cancel()
				ended := w.background(ctx, "echo; until { "+c.guarded+"; } >/dev/null 2>&1; do sleep 0.02; done")
				w.host(c.change)
				must(t, <-ended)
			})
		}
	}
}

func TestAReplacedFileIsGuardedAgainEachTime(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.host("touch plato.toml; mkfifo seen")
	ended := w.background(t.Context(), "echo; for n in 1 2 3; do until grep -q $n plato.toml && ! test -w plato.toml; do sleep 0.02; done; echo >seen; done")
	w.host("for n in 1 2 3; do mv plato.toml old$n; echo $n >plato.toml; cat seen; done")
	must(t, <-ended)
}
