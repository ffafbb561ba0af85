package sandbox

import (
	"strings"

	"plato/daemon/internal/host/disk"
)

// settingsFile is a kind of file in which a tool keeps credentials among its settings.
type settingsFile struct {
	places string
	// scrub gives the text without its credentials.
	scrub func(text string) (string, error)
	// variable, if the tool has one, names another file to read in its place.
	variable string
}

var settingsFiles = []settingsFile{
	{"$HOME/.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig", scrubLines, "npm_config_userconfig"},
	{"$HOME/.yarnrc $HOME/.config/pnpm/rc $XDG_CONFIG_HOME/pnpm/rc", scrubLines, ""},
	{"$HOME/.pip/pip.conf $HOME/.config/pip/pip.conf $XDG_CONFIG_HOME/pip/pip.conf $PIP_CONFIG_FILE", scrubLines, "PIP_CONFIG_FILE"},
	{"$HOME/.config/go/env $XDG_CONFIG_HOME/go/env $GOENV", scrubLines, "GOENV"},
	{"$HOME/.config/uv/uv.toml $XDG_CONFIG_HOME/uv/uv.toml $HOME/.bunfig.toml", scrubTOML, ""},
	{"$HOME/.cargo/config $HOME/.cargo/config.toml $CARGO_HOME/config $CARGO_HOME/config.toml", scrubTOML, ""},
	{"$HOME/.yarnrc.yml", scrubYAML, ""},
	{"$HOME/.m2/settings.xml", scrubMaven, ""},
	{"$HOME/.gradle/gradle.properties $GRADLE_USER_HOME/gradle.properties", scrubProperties, ""},
}

// findSettings gives the settings files by where they really are. It passes over
// those that a command could change, or make a link to what it must not read.
func (l *layout) findSettings(envs []environment) map[string]settingsFile {
	found := map[string]settingsFile{}
	for _, kind := range settingsFiles {
		for _, path := range pathsIn(envs, strings.Fields(kind.places)) {
			if isRegular(path) && !l.movable(path) && !l.movable(l.resolve(path)) {
				found[l.resolve(path)] = kind
			}
		}
	}
	return found
}

// scrubSettings puts a copy without credentials over each file that has some.
func (l *layout) scrubSettings(files map[string]settingsFile) {
	for path, kind := range files {
		if l.access(path) >= secret {
			continue
		}
		text := strings.TrimPrefix(disk.ReadSmall(path), "\ufeff")
		scrubbed, err := kind.scrub(text)
		if err != nil || strings.ContainsRune(text, 0) {
			scrubbed = "" // there is no telling which part of it is secret
		}
		if scrubbed == text {
			continue
		}
		source, err := l.scratch.file(scrubbed, int64(len(scrubbed)), 0o600)
		if err != nil {
			l.hide(path)
			continue
		}
		l.set(path, rule{secret, source})
		if kind.variable != "" {
			put(&l.copies, kind.variable, source)
		}
	}
}
