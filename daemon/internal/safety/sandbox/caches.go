package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// caches are the build caches that commands share with the user. Each lies at the first of its places that is set, and is
// made if its tool is installed, since the tool cannot make it from inside.
var caches = []struct {
	tool   string
	places []string
}{
	{"go", []string{"$GOCACHE", "$XDG_CACHE_HOME/go-build", userCache + "/go-build"}},
	{"go", moduleCaches},
	{"go", []string{"$GOPATH/pkg/sumdb", "$HOME/go/pkg/sumdb"}},
	{"npm", []string{"$npm_config_cache", "$NPM_CONFIG_CACHE", "$HOME/.npm"}},
	{"cargo", []string{"$CARGO_HOME/registry", "$HOME/.cargo/registry"}},
	{"cargo", []string{"$CARGO_HOME/git", "$HOME/.cargo/git"}},
	{"uv", []string{"$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv", "$HOME/.cache/uv"}},
	{"", []string{"$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip", userCache + "/pip"}},
	{"", []string{"$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn", userCache + "/yarn"}},
	{"yarn", []string{"$YARN_GLOBAL_FOLDER", "$XDG_DATA_HOME/yarn/berry", "$HOME/.yarn/berry"}},
	{"pnpm", []string{"$XDG_DATA_HOME/pnpm/store", "$HOME/.local/share/pnpm/store"}},
	{"", []string{"$GOLANGCI_LINT_CACHE", "$XDG_CACHE_HOME/golangci-lint", userCache + "/golangci-lint"}},
	{"", []string{"$CCACHE_DIR", "$XDG_CACHE_HOME/ccache", userCache + "/ccache"}},
	{"", []string{"$GRADLE_USER_HOME/caches", "$HOME/.gradle/caches"}},
	{"mvn", []string{"$HOME/.m2/repository"}},
	{"bun", []string{"$HOME/.bun/install/cache"}},
}

var moduleCaches = []string{"$GOMODCACHE", "$GOPATH/pkg/mod", "$HOME/go/pkg/mod"}

// ModuleCache is where Go keeps its modules for commands with some environment. It is "" if that names no home.
func ModuleCache(env []string) string { return cmp.Or(environment(env).paths(moduleCaches)...) }

// ownCaches is where the stand-ins lie, in the user's folder of caches. Only sandboxed commands are sent there.
const ownCaches = "plato-sandbox"

// standIn replaces a folder that tools must write, but in which the user's own runs would find programs and settings.
// It has links to what is in the real one, and whatever a command adds stays in it.
type standIn struct {
	name, variable string
	// places are where the real one lies if the variable is not set.
	places string
	// tool, unless it is "", must be installed for the stand-in to be worth its time.
	tool string
	// linked are globs, and unlinked globs for the last name of what a command is to have its own of.
	linked, unlinked string
}

var standIns = []standIn{
	{"cache", "XDG_CACHE_HOME", "$HOME/.cache", "", "*", ownCaches + ` bazel black deno fontconfig gopls helm jedi matplotlib mypy
		pdm pip-tools pipenv pnpm pylint ruff sccache staticcheck typescript virtualenv zig`},
	{"gradle", "GRADLE_USER_HOME", "$HOME/.gradle", "", "caches gradle.properties init.d init.gradle* jdks/* wrapper/dists/*/*/*", "*.lck *.lock *.part"},
	{"hatch", "HATCH_DATA_DIR", "$XDG_DATA_HOME/hatch $HOME/.local/share/hatch", "hatch", "pythons/* env/virtual/*/*/*", ""},
	{"pipenv", "WORKON_HOME", "$XDG_DATA_HOME/virtualenvs $HOME/.local/share/virtualenvs", "pipenv", "*", ""},
	{"pipx", "PIPX_HOME", "$XDG_DATA_HOME/pipx $HOME/.local/share/pipx", "pipx", "venvs/*", ""},
}

// throwaways are the variables for a folder in the home that a tool makes itself, and of which a command needs nothing that is there.
var throwaways = []string{"SPAWN_WRAP_SHIM_ROOT", "PDM_LOG_DIR", "PIPX_MAN_DIR", "UV_TOOL_DIR"}

// hatchSettings are where Hatch looks for its settings. It writes them at its first run, and stops if it cannot.
var hatchSettings = []string{"$HATCH_CONFIG", "$XDG_CONFIG_HOME/hatch/config.toml", "$HOME/.config/hatch/config.toml", "$HOME/Library/Application Support/hatch/config.toml"}

func (s standIn) original(env environment) []string {
	return env.paths(append([]string{"$" + s.variable}, strings.Fields(s.places)...))
}

func (l *layout) openCaches(env environment, home string) {
	for _, cache := range caches {
		places := env.paths(cache.places)
		if len(places) == 0 {
			continue
		}
		dir := places[0]
		missing := !isFolder(dir)
		if missing && (l.readOnly || !installed(cache.tool, env)) || l.movable(dir) || missing && os.MkdirAll(dir, 0o700) != nil {
			continue
		}
		if dir = l.resolve(dir); !within(dir, home) && !within(dir, l.root) && !within(l.root, dir) {
			l.set(dir, rule{access: writable})
		}
	}
}

func installed(tool string, env environment) bool {
	return tool != "" && slices.ContainsFunc(distinct(env.paths([]string{"$PATH/" + tool})), isRegular)
}

// openStandIns sends tools to the stand-ins. Without them a tool finds its folder read-only, and says so.
func (l *layout) openStandIns(env environment) {
	homes := standIns[0].original(env)
	if len(homes) == 0 {
		return
	}
	dir := filepath.Join(homes[0], ownCaches)
	if l.movable(dir) || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	if dir = l.resolve(dir); within(dir, l.root) {
		return
	}
	// Commands write there, so nothing that is done in it may follow a link out.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	l.set(dir, rule{access: writable})
	l.lendHome(env, root)
	for _, variable := range throwaways {
		l.variables = append(l.variables, variable+"="+filepath.Join(dir, strings.ToLower(variable)))
	}
	for _, s := range standIns {
		if s.tool != "" && !installed(s.tool, env) {
			continue
		}
		if original := s.original(env); len(original) > 0 && l.access(l.resolve(original[0])) != writable && root.MkdirAll(s.name, 0o700) == nil {
			l.link(s, root, original[0])
			l.variables = append(l.variables, s.variable+"="+filepath.Join(dir, s.name))
		}
	}
	if installed("hatch", env) && !slices.ContainsFunc(env.paths(hatchSettings), isRegular) {
		if file, err := root.OpenFile("hatch.toml", os.O_CREATE|os.O_EXCL, 0o600); err == nil { // else it is there
			file.Close()
		}
		l.variables = append(l.variables, "HATCH_CONFIG="+filepath.Join(dir, "hatch.toml"))
	}
}

// link brings a stand-in's links up to date. One that cannot be made or removed is in a command's way at worst.
func (l *layout) link(s standIn, root *os.Root, original string) {
	for glob := range strings.FieldsSeq(s.linked) {
		have, _ := fs.Glob(os.DirFS(filepath.Join(root.Name(), s.name)), glob) // the globs are valid
		want, _ := fs.Glob(os.DirFS(original), glob)
		have, want = distinct(have), distinct(want)
		for _, name := range have {
			if _, kept := slices.BinarySearch(want, name); !kept {
				if target, _ := root.Readlink(path.Join(s.name, name)); target == filepath.Join(original, name) {
					_ = root.Remove(path.Join(s.name, name))
				}
			}
		}
		for _, name := range want {
			target, link := filepath.Join(original, name), path.Join(s.name, name)
			if _, there := slices.BinarySearch(have, name); !there && !s.keepsOwn(name) && l.access(resolve(target)) != hidden {
				_ = root.MkdirAll(path.Dir(link), 0o700)
				_ = root.Symlink(target, link)
			}
		}
	}
}

func (s standIn) keepsOwn(name string) bool {
	return slices.ContainsFunc(strings.Fields(s.unlinked), func(glob string) bool {
		matched, _ := path.Match(glob, path.Base(name))
		return matched
	})
}
