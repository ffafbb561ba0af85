package proc

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/host/disk"
)

// Find gives the path of a program that is named with ~, from dir, or by itself. It goes by the child's PATH, not the daemon's.
// A relative folder in it is passed over, since it would be the repository's.
func Find(command, dir string, env []string) (string, error) {
	switch rest, inHome := strings.CutPrefix(filepath.ToSlash(command), "~/"); {
	case inHome:
		return exec.LookPath(filepath.Join(Getenv(env, "HOME"), rest))
	case filepath.IsAbs(command):
		return exec.LookPath(command)
	case strings.Contains(filepath.ToSlash(command), "/"):
		return exec.LookPath(filepath.Join(dir, command))
	}
	for _, folder := range filepath.SplitList(Getenv(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, command)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no program %q in PATH; install it, or give its whole path, with any arguments in args", command)
}

// FindOutside is [Find] for a program that is to run unasked and outside the sandbox.
// It refuses one that lies in a folder which commands can write, or that a link leads to there.
func FindOutside(name string, env []string, writable ...string) (string, error) {
	program, err := Find(name, "", env)
	if err != nil {
		return "", err
	}
	resolved, _ := filepath.EvalSymlinks(program) // it was just found
	for _, folder := range writable {
		if disk.Within(folder, program) || disk.Within(folder, resolved) {
			return "", fmt.Errorf("%s could have been written by a command, since it leads into %s; put another %s first in PATH", program, folder, name)
		}
	}
	return program, nil
}

// Getenv gives a variable's value among NAME=value pairs. The last one counts, as it does for a child.
func Getenv(env []string, name string) string {
	prefix := name + "="
	for _, pair := range slices.Backward(env) {
		if value, found := strings.CutPrefix(pair, prefix); found {
			return value
		}
	}
	return ""
}

// Without gives a copy of NAME=value pairs that lacks some variables.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name)
	})
}
