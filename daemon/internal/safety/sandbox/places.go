package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/proc"
)

var (
	credentials = strings.Fields(`
		$HOME/.ssh $HOME/.gnupg $HOME/.aws $HOME/.azure $HOME/.kube $HOME/.docker $HOME/.oci $HOME/.password-store
		$HOME/.netrc $HOME/.git-credentials $HOME/.git-credential-cache $HOME/.npmrc $HOME/.pypirc $HOME/.pgpass $HOME/.my.cnf
		$HOME/.vault-token $HOME/.terraform.d/credentials.tfrc.json $HOME/.gem/credentials $HOME/.m2/settings.xml $HOME/.m2/settings-security.xml
		$HOME/.cargo/credentials $HOME/.cargo/credentials.toml $CARGO_HOME/credentials.toml $HOME/.gradle/gradle.properties
		$HOME/.cache/huggingface/token $HOME/.ollama/id_ed25519 $HOME/.claude/.credentials.json $HOME/.codex/auth.json
		$HOME/.local/share/keyrings $XDG_DATA_HOME/keyrings $HOME/.local/share/kwalletd $XDG_DATA_HOME/kwalletd
		$HOME/.mozilla $HOME/Library/Keychains $HOME/.Xauthority $HOME/.env
		$HOME/.bash_history $HOME/.zsh_history
		$HOME/.config/gh/hosts.yml $XDG_CONFIG_HOME/gh/hosts.yml
		$HOME/.config/gh $HOME/.config/gcloud $HOME/.config/op $HOME/.config/git/credentials $HOME/.config/google-chrome $HOME/.config/chromium
		$HOME/.config/mozilla $HOME/.config/BraveSoftware $HOME/.config/microsoft-edge $HOME/.config/vivaldi $HOME/snap/firefox $HOME/snap/chromium
		$XDG_CONFIG_HOME/gh $XDG_CONFIG_HOME/gcloud $XDG_CONFIG_HOME/op $XDG_CONFIG_HOME/git/credentials
		$GNUPGHOME $KUBECONFIG $DOCKER_CONFIG $XAUTHORITY $AWS_SHARED_CREDENTIALS_FILE $GOOGLE_APPLICATION_CREDENTIALS $SSH_AUTH_SOCK
		/etc/shadow /etc/gshadow /etc/ssl/private`)
	gitUserFiles = []string{"$HOME/.gitconfig", "$HOME/.config/git", "$XDG_CONFIG_HOME/git", "$GIT_CONFIG_GLOBAL"}

	// The user's config is named beside its folder, as gh's token is, since it is often a link into a dotfiles repository.
	userConfigs = []string{"$XDG_CONFIG_HOME/plato/config.toml", "$HOME/.config/plato/config.toml"}
	platoStates = []string{"$XDG_STATE_HOME/plato-agent", "$HOME/.local/state/plato-agent"}
	platoOthers = []string{
		"$XDG_CONFIG_HOME/plato", "$HOME/.config/plato", "$XDG_RUNTIME_DIR/plato-agent",
		"$XDG_DATA_HOME/plato-agent/drafts", "$HOME/.local/share/plato-agent/drafts", // each has copies of its workspace's secret files
		"$TMPDIR/plato-agent-" + strconv.Itoa(os.Geteuid()), "/tmp/plato-agent-" + strconv.Itoa(os.Geteuid()),
	}
)

// environment is a list of NAME=value, in which a later value wins.
type environment []string

func (e environment) get(name string) string { return proc.Getenv(e, name) }

// paths expands the variable that each place may start with. One that is unset
// or relative gives nothing, and a list gives a path for each of its entries.
func (e environment) paths(places []string) (paths []string) {
	var last string
	var bases []string
	for _, place := range places {
		name, rest, _ := strings.Cut(place, "/")
		if name == "" {
			paths = append(paths, place)
			continue
		}
		if name != last {
			last, bases = name, filepath.SplitList(e.get(name[1:]))
		}
		for _, base := range bases {
			if filepath.IsAbs(base) {
				paths = append(paths, filepath.Join(base, rest))
			}
		}
	}
	return paths
}

// pathsIn gives each path once that places lead to in any of some environments.
func pathsIn(envs []environment, places ...[]string) (paths []string) {
	for _, env := range envs {
		paths = append(paths, env.paths(slices.Concat(places...))...)
	}
	return distinct(paths)
}

// openFolders adds the workspace, the user's further folders and the caches.
func (l *layout) openFolders(env environment, further []string) {
	for _, dir := range sharedFolders {
		l.hide(dir)
	}
	home := resolve(env.get("HOME"))
	if _, shared := l.rules[home]; !shared && l.access(home) == hidden && isFolder(home) && !within(l.root, home) {
		l.set(home, rule{access: readable})
	}
	l.open(l.root)
	for _, dir := range slices.Sorted(slices.Values(further)) {
		if dir = filepath.Clean(dir); filepath.IsAbs(dir) && isFolder(dir) && resolve(dir) != "/" && !l.movable(dir) {
			dir = resolve(dir)
			delete(l.rules, dir)
			l.open(dir)
		}
	}
	l.openCaches(env, home)
}

// privatePlaces gives the named paths, the credentials and every daemon's files, each after those above it.
func privatePlaces(named []string, envs ...environment) []string {
	paths := slices.Clone(named)
	for _, env := range envs {
		for _, dir := range env.paths([]string{"$XDG_RUNTIME_DIR"}) {
			if resolve(dir) != resolve(env.get("HOME")) {
				paths = append(paths, dir)
			}
		}
	}
	return distinct(append(paths, pathsIn(envs, platoStates, platoOthers, userConfigs, credentials, systemPrivate)...))
}

// PrivatePlaces are the host's paths that no command may see: those named, and those that an environment leads to.
func PrivatePlaces(named, env []string) []string { return privatePlaces(named, env, os.Environ()) }

// OwnPlaces are where Plato keeps its state, config and sockets, for a program that confines its commands itself.
func OwnPlaces(env []string) []string {
	return environment(env).paths(slices.Concat(platoStates, platoOthers))
}

// hideHost hides the private places and the sockets of other programs.
// It leaves the workspace's own files, which it returns, to be hidden as secrets are, unnoticed by git.
func (l *layout) hideHost(named []string, envs ...environment) (files []string) {
	states := slices.Concat(named, pathsIn(envs, platoStates))
	for _, dir := range pathsIn(envs, platoStates, platoOthers) {
		// Only what exists can be hidden, and a daemon or the command might make these later.
		if !isFolder(dir) && l.access(l.resolve(dir)) != hidden {
			_ = os.MkdirAll(dir, 0o700) // if we cannot, neither can they
		}
	}
	for _, file := range pathsIn(envs, userConfigs) {
		if _, err := os.Readlink(file); err == nil {
			_ = l.reserve(l.resolve(file), 0) // likewise
		}
	}
	settings := l.findSettings(envs)
	for _, path := range privatePlaces(named, envs...) {
		end, found := l.reach(path)
		if !found {
			continue
		}
		l.watchLinks(path)
		if _, mixed := settings[end]; mixed {
			continue
		}
		if within(l.root, end) && isRegular(end) {
			files = append(files, end)
		} else {
			l.hideReached(end)
		}
	}
	l.scrubSettings(settings)
	for _, path := range distinct(slices.Concat(announcedSockets(distinct(states)), boundSockets())) {
		if info, err := os.Stat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
			l.hide(path)
		}
	}
	return files
}

// announcedSockets reads the address files in folders that hold the state of one workspace or of all.
func announcedSockets(states []string) (sockets []string) {
	var folders []string
	for _, state := range states {
		folders = append(folders, state)
		if filepath.Base(state) != "workspaces" {
			state = filepath.Join(state, "workspaces")
		}
		entries, _ := os.ReadDir(state) // most are not there
		for _, entry := range entries {
			folders = append(folders, filepath.Join(state, entry.Name()))
		}
	}
	for _, folder := range distinct(folders) {
		if address := disk.ReadSmall(filepath.Join(folder, "daemon.address")); address != "" {
			sockets = append(sockets, strings.TrimSuffix(address, "\n"))
		}
	}
	return sockets
}

func distinct(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}
