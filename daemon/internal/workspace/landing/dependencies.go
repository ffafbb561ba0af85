package landing

import (
	"path"
	"slices"
	"strings"

	"plato/protocol"
)

// caches are written by merely running the tests, and nobody misses them.
var caches = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache", ".parcel-cache", ".turbo", ".nyc_output"}

func isCache(item protocol.NotCovered) bool {
	return item.Rebuilt && slices.Contains(caches, path.Base(item.Path))
}

// installs pairs the folders that packages are installed in with the patterns of the files that list those packages.
var installs = []struct{ folders, lists string }{
	{"node_modules", "package.json package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb"},
	{".venv venv", "pyproject.toml setup.py setup.cfg requirements*.txt uv.lock poetry.lock pdm.lock Pipfile Pipfile.lock"},
	{"vendor", "go.mod composer.json composer.lock Gemfile Gemfile.lock"},
	{"deps", "mix.exs mix.lock"},
	{"Pods", "Podfile Podfile.lock"},
}

// reinstallNotes warn of packages that the draft has and the workspace will lack. A changed folder alone proves no install, since tools keep caches there too.
func (p *plan) reinstallNotes() (notes []string) {
	for _, install := range installs {
		folder := slices.IndexFunc(p.Left, func(item protocol.NotCovered) bool { return item.Rebuilt && hasName(item.Path, install.folders) })
		if folder >= 0 && slices.ContainsFunc(p.edits, func(e edit) bool { return hasName(e.path, install.lists) }) {
			notes = append(notes, "Install the dependencies again afterwards: their list changes, and what the draft put in "+p.Left[folder].Path+" does not land.")
		}
	}
	return notes
}

func hasName(file, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Base(file)) // the patterns are well formed
		return matches
	})
}
