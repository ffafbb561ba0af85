package egress

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/lazy"
)

// packager is a family of tools that fetch packages. Its lists are words; a key is a glob, in lower case.
type packager struct {
	// programs say that it is installed. Only then do its defaults count.
	programs, defaults string
	// files are the user's and the system's, the strongest first. The environment is stronger still.
	files string
	// main are the keys whose URLs replace the defaults, and extra those whose URLs add to them.
	main, extra string
}

var packagers = []packager{{
	programs: "npm pnpm bun yarn", defaults: "registry.npmjs.org",
	files: "$npm_config_userconfig $NPM_CONFIG_USERCONFIG $HOME/.npmrc $npm_config_globalconfig $NPM_CONFIG_GLOBALCONFIG $PATH/../etc/npmrc /etc/npmrc",
	main:  "$npm_config_registry registry", extra: "@*:registry $npm_config_@*:registry $bun_config_registry $corepack_npm_registry",
}, {
	programs: "yarn", defaults: "registry.yarnpkg.com", files: "$HOME/.yarnrc.yml $HOME/.yarnrc",
	main: "$yarn_registry $yarn_npm_registry_server npmregistryserver registry",
}, {
	programs: "pip pip3 python python3", defaults: "pypi.org files.pythonhosted.org",
	files: "$PIP_CONFIG_FILE $XDG_CONFIG_HOME/pip/pip.conf $HOME/.config/pip/pip.conf $HOME/Library/Application?Support/pip/pip.conf $HOME/.pip/pip.conf /etc/pip.conf",
	main:  "$pip_index_url index-url index_url", extra: "$pip_extra_index_url extra-index-url extra_index_url",
}, {
	programs: "uv", defaults: "pypi.org files.pythonhosted.org",
	files: "$UV_CONFIG_FILE $XDG_CONFIG_HOME/uv/uv.toml $HOME/.config/uv/uv.toml /etc/uv/uv.toml",
	main:  "$uv_default_index $uv_index_url index-url pip.index-url", extra: "$uv_index $uv_extra_index_url index.url extra-index-url pip.extra-index-url",
}, {
	programs: "go", defaults: "proxy.golang.org", files: goFiles, main: "$goproxy goproxy",
}, {
	programs: "go", defaults: "sum.golang.org", files: goFiles, main: "$gosumdb gosumdb",
}, {
	programs: "cargo", defaults: "index.crates.io static.crates.io", files: "$CARGO_HOME/config.toml $HOME/.cargo/config.toml",
	main: "source.*.registry", extra: "registries.*.index $cargo_registries_*_index",
}, {
	programs: "mvn java", defaults: "repo.maven.apache.org", files: "$HOME/.m2/settings.xml",
	main: "*.mirror.url", extra: "*.repository.url *.pluginrepository.url",
}, {
	programs: "gradle java", defaults: "repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org",
	files: "$GRADLE_USER_HOME/init.gradle* $GRADLE_USER_HOME/init.d/* $HOME/.gradle/init.gradle* $HOME/.gradle/init.d/*", extra: "url",
}}

const goFiles = "$GOENV $XDG_CONFIG_HOME/go/env $HOME/.config/go/env $HOME/Library/Application?Support/go/env"

var webURL = lazy.Regexp(`https?://[^\s,|"']+`)

// FindRegistries gives the hosts that the caller's tools fetch packages from. It reads no
// file in the writable folders, so neither a repository nor a command can add a host.
func FindRegistries(env, writable []string) (found List) {
	var variables []setting
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables = append(variables, setting{"$" + strings.ToLower(name), value})
	}
	for _, p := range packagers {
		sources := [][]setting{variables}
		for _, file := range environment(env).files(p.files) {
			if !inAny(writable, file) {
				sources = append(sources, readSettings(file, env))
			}
		}
		found = found.With(p.hosts(sources, env)...)
	}
	return found
}

func (p packager) hosts(sources [][]setting, env environment) List {
	var chosen, extra string
	for _, source := range sources {
		chosen, extra = cmp.Or(chosen, valuesOf(source, p.main)), extra+valuesOf(source, p.extra)
	}
	hosts, defaults := hostsIn(chosen+extra), ListOf(strings.Fields(p.defaults))
	installed := func(program string) bool { return len(env.files("$PATH/"+program)) > 0 }
	// A registry that is named by its usual address still hands out files from its other hosts.
	if hosts.Covers(defaults[0]) || chosen == "" && slices.ContainsFunc(strings.Fields(p.programs), installed) {
		return hosts.With(hosts.Lacks(defaults)...)
	}
	return hosts
}

func valuesOf(source []setting, keys string) (values string) {
	for key := range strings.FieldsSeq(keys) {
		for _, s := range source {
			if matched, _ := path.Match(key, s.key); matched && s.value != "" {
				values += s.value + " "
			}
		}
	}
	return values
}

// hostsIn gives the hosts of the URLs in a text. The user wrote them, so they may be private.
func hostsIn(text string) (hosts List) {
	for _, link := range webURL().FindAllString(text, -1) {
		u, err := url.Parse(link)
		if err != nil {
			continue
		}
		if host, err := hostAt(u.Hostname(), cmp.Or(u.Port(), schemePorts[u.Scheme])); err == nil {
			host.Private = !host.literal()
			hosts = hosts.With(host.entry())
		}
	}
	return hosts
}

// files gives those that exist at some places: globs that may start with a variable, which may be a list.
func (e environment) files(places string) (files []string) {
	for place := range strings.FieldsSeq(places) {
		name, rest, _ := strings.Cut(place, "/")
		bases := []string{"/"}
		if name != "" {
			bases = filepath.SplitList(e.get(name[1:]))
		}
		for _, base := range slices.DeleteFunc(bases, func(base string) bool { return !filepath.IsAbs(base) }) {
			matches, _ := filepath.Glob(filepath.Join(base, rest)) // a folder with a strange name has none
			files = append(files, slices.DeleteFunc(matches, func(file string) bool {
				info, err := os.Stat(file)
				return err != nil || !info.Mode().IsRegular()
			})...)
		}
	}
	return files
}

// inAny reports whether a file lies in one of some folders, or the way to it leads through one.
func inAny(folders []string, file string) bool {
	for ; file != filepath.Dir(file); file = filepath.Dir(file) {
		resolved, err := filepath.EvalSymlinks(file)
		if err != nil || slices.ContainsFunc(folders, func(folder string) bool {
			folder, _ = filepath.EvalSymlinks(folder) // one that is not there holds nothing
			return disk.Within(folder, resolved)
		}) {
			return true
		}
	}
	return false
}
