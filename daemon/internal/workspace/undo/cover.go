package undo

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"plato/daemon/internal/safety/guard"
)

// limits bound what the mirror may cost. The reasons below and docs/undo.md state them.
type limits struct {
	// classBytes is the room of each class of files.
	classBytes              int64
	entries, ignoredEntries int
}

var statedLimits = limits{classBytes: 1 << 30, entries: 500_000, ignoredEntries: 50_000}

// smallBytes is the most that a small file holds.
const smallBytes = 1 << 20

// classes is the number of classes of files: small or large, and ignored or not.
const classes = 4

// classOf keeps data and logs from taking the room of sources.
func classOf(size int64, ignored bool) (class int) {
	if size > smallBytes {
		class = 1
	}
	if ignored {
		class += 2
	}
	return class
}

// Why a path is not covered.
const (
	reasonRebuilt    = "a dependency or build folder"
	reasonGit        = "git's own data"
	reasonState      = "Plato's own state"
	reasonSecretPath = "a secret path"
	reasonSecret     = "holds a secret"
	reasonName       = "its name is not UTF-8"
	reasonSpecial    = "not a file, folder or link"
	reasonUnreadable = "could not be read"
	reasonNoRoom     = "there is no room for a copy, on the disk or in the 1 GiB for files like it"
	reasonCrowded    = "beyond the 500,000 files and folders that are followed"
	reasonTeeming    = "an ignored folder of more than 50,000 files and folders"
	reasonDamaged    = "the copy of it was lost"
	reasonMoved      = "moved from a path that is not covered"
)

// Why a change may not be a command's.
const (
	doubtCommand = "another session's command ran at the same time"
	doubtWrite   = "another run or an undo wrote it at the same time"
	doubtDeath   = "it may have changed after the daemon and the command had died"
)

// barred says why a path is never covered, or "".
func barred(file string, isFolder bool) string {
	switch {
	case !utf8.ValidString(file):
		return reasonName
	case strings.Contains("/"+strings.ToLower(file)+"/", "/.git/"):
		return reasonGit
	case isFolder && guard.SecretFolder(path.Base(file)), !isFolder && guard.Secret(file):
		return reasonSecretPath
	}
	return ""
}

// An ignored folder holds only what a tool can make again if it has one of rebuiltNames, or one of rebuiltMarks in it.
var (
	rebuiltNames = strings.Fields(`node_modules bower_components .pnpm-store .yarn vendor .venv venv .tox .nox .eggs site-packages
		__pycache__ .mypy_cache .pytest_cache .ruff_cache .cache .parcel-cache .turbo .next .nuxt .svelte-kit .angular .gradle .terraform
		build _build .build dist dist-newstyle target obj coverage .nyc_output htmlcov deps Pods DerivedData .dart_tool .stack-work .zig-cache zig-out`)
	rebuiltMarks = []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}
)

func hasRebuiltName(name string) bool {
	return slices.Contains(rebuiltNames, name) || strings.HasSuffix(name, ".egg-info")
}

// IsRebuilt reports whether an ignored folder holds only what a tool can make again.
func IsRebuilt(tree fs.FS, folder string) bool {
	return hasRebuiltName(path.Base(folder)) || slices.ContainsFunc(rebuiltMarks, func(mark string) bool {
		_, err := fs.Lstat(tree, path.Join(folder, mark))
		return err == nil
	})
}

// teems reports whether a folder holds more than limit entries, those in rebuilt folders aside.
func teems(tree fs.FS, folder string, limit int) bool {
	_ = fs.WalkDir(tree, folder, func(_ string, e fs.DirEntry, err error) error { // what cannot be read does not count
		if limit--; limit < -1 {
			return fs.SkipAll
		} else if err == nil && e.IsDir() && hasRebuiltName(e.Name()) {
			return fs.SkipDir
		}
		return nil
	})
	return limit < -1
}
