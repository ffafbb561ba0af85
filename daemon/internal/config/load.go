package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	workspaceFile = "plato.toml"
	originDefault = "default"
	originSession = "session"
	// providerVariable stands in for the choice of a session that has made none.
	providerVariable = "PLATO_PROVIDER"
)

// Load merges the named file, the workspace's and the user's, strongest first,
// and fills in the rest. It uses the network only to ask Ollama for a model.
func Load(ctx context.Context, sources Sources) (*Loaded, error) {
	all, err := load(ctx, sources)
	if err != nil {
		return nil, err
	}
	for _, s := range settings {
		all.origins[s.key] = cmp.Or(all.origins[s.key], originDefault)
	}
	return &Loaded{Config: all.Config, Warnings: all.warnings, Origins: all.origins, Settings: all.explain}, nil
}

func load(ctx context.Context, sources Sources) (*layer, error) {
	all, err := sources.merged()
	if err != nil {
		return nil, err
	}
	provider, origin := sources.Provider, originSession
	if provider == "" {
		provider, origin = sources.Env[providerVariable], "$"+providerVariable
	}
	if err := all.switchProvider(provider, origin, sources.Env); err != nil {
		return nil, err
	}
	if model := strings.TrimSpace(sources.Model); model != "" {
		if all.Provider.Model, err = cleanLine(model); err != nil {
			return nil, fmt.Errorf("the model's name %w", err)
		}
		all.origins[keyModel] = originSession
	}
	if err = all.fillDefaults(ctx, sources); err == nil {
		err = all.fillFallbacks(ctx, sources)
	}
	if err != nil {
		// What was ignored may well be what the user expected to work.
		if len(all.warnings) > 0 {
			err = fmt.Errorf("%w\n%s", err, strings.Join(all.warnings, "\n"))
		}
		return nil, err
	}
	all.fillPrices()
	all.checkEffort(sources.Effort)
	for _, name := range all.Shell.PassEnv {
		if all.isProviderKey(name) {
			all.warn("%s: pass_env cannot pass %s: commands never see a provider's key", all.origins[keyPassEnv], name)
		}
	}
	return all, nil
}

func (s Sources) merged() (*layer, error) {
	user, found, named, err := s.readFiles()
	if err != nil {
		return nil, err
	}
	s.reserveExternal(user, found, named)
	s.reserveHistory(found, named)
	if found.hash != s.Trusted {
		found.distrust(user, named, s.Env)
	}
	all := merge(user, found, named)
	all.joinPolicies(user, found, named)
	all.addClaudeDenials(s)
	all.placePaths(s, named)
	all.addJSONServers(s)
	all.fillPrograms()
	return all, nil
}

// readFiles gives an empty layer for a file that is not there.
func (s Sources) readFiles() (user, found, named *layer, err error) {
	if named, err = s.readNamed(); err != nil {
		return nil, nil, nil, err
	}
	if found, err = s.readOptional(filepath.Join(s.Workspace, workspaceFile), named); err != nil {
		return nil, nil, nil, err
	}
	user, err = s.readOptional(s.userFile(), named)
	return user, found, named, err
}

func (s Sources) readNamed() (*layer, error) {
	path, namedBy := s.Path, "--config or config_path"
	if path == "" {
		path, namedBy = strings.TrimSpace(s.Env["PLATO_CONFIG"]), "PLATO_CONFIG"
	}
	switch {
	case path == "":
		return newLayer(), nil
	case path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/"):
		if !filepath.IsAbs(s.Env["HOME"]) {
			return nil, fmt.Errorf("config file %s: HOME is not set; give the whole path", path)
		}
		path = filepath.Join(s.Env["HOME"], path[1:])
	case !filepath.IsAbs(path):
		path = filepath.Join(s.Workspace, path)
	}
	named, err := readFile(path, s.Tools)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; check %s (a relative path starts at the workspace)", err, namedBy)
	}
	return named, err
}

// readOptional passes over the file if it is also the named one.
func (s Sources) readOptional(path string, named *layer) (*layer, error) {
	if path == named.path {
		return newLayer(), nil
	}
	read, err := readFile(path, s.Tools)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && os.SameFile(read.file, named.file) {
		return newLayer(), nil
	}
	return read, err
}

// userFile is empty for a caller without a home.
func (s Sources) userFile() string {
	if dir := Folder(s.Env); dir != "" {
		return filepath.Join(dir, "config.toml")
	}
	return ""
}

// merge takes the weakest layer first.
func merge(layers ...*layer) *layer {
	all := newLayer()
	for _, next := range layers {
		previous := all.Provider.impliedKind()
		newKind := next.has(keyKind) && previous != "" && previous != next.Provider.Kind
		if next.has(keyAPIKeyEnv) || next.has(keyAPIKeyCommand) {
			all.unset(keyAPIKeyEnv, keyAPIKeyCommand)
		}
		for _, s := range settings {
			switch {
			case next.has(s.key):
				s.in(all).Set(s.in(next))
				all.origins[s.key] = next.origins[s.key]
			case newKind && s.ofKind:
				all.unset(s.key)
			}
		}
		if next.fallbacks != nil {
			all.fallbacks = next.fallbacks
		}
		maps.Copy(all.prices, next.prices)
		maps.Copy(all.programs, next.programs)
		all.warnings = append(all.warnings, next.warnings...)
	}
	return all
}
