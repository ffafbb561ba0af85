package sandbox

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"plato/daemon/internal/safety/guard"
)

// privateFor is how long a look at the host's links is used again, so that a read need not follow them all.
const privateFor = time.Second

// Private is what lies in the workspace of the host paths that commands may not see.
type Private struct {
	// State is the part that [Options.Hide] names.
	State guard.Paths
	All   guard.Paths
}

type privateLook struct {
	Private
	env  environment
	at   time.Time
	root fs.FileInfo // the folder that was at the workspace's path
}

// Private holds the file tools to what the sandbox hides. Like [Sandbox.Protected], it needs no backend.
func (s *Sandbox) Private(env []string) Private {
	root, _ := os.Stat(s.options.Root) // one that is missing is the same as no other
	if last := s.private.Load(); last != nil && time.Since(last.at) < privateFor && slices.Equal(last.env, env) && os.SameFile(last.root, root) {
		return last.Private
	}
	private := Private{State: s.inWorkspace(s.options.Hide), All: s.inWorkspace(privatePlaces(s.options.Hide, env, os.Environ()))}
	s.private.Store(&privateLook{private, env, time.Now(), root})
	return private
}

// Protected gives the workspace paths that no command may write, whether they exist yet or not.
// config is as in [Profile].
func (s *Sandbox) Protected(ctx context.Context, env []string, config string) (guard.Paths, error) {
	found, err := s.tree.scan(ctx, Rules{})
	if err != nil {
		return nil, err
	}
	l := &layout{root: s.options.Root, survey: true, rules: map[string]rule{}, links: links{}}
	l.open(l.root)
	err = l.protectSettings(env, config, found.configs, l.findRepositories(found.checkouts))
	return s.inWorkspace(slices.Concat(l.surveyed, privatePlaces(s.options.Hide, env, os.Environ()))), err
}

// inWorkspace gives where paths lead, for those that end below the workspace's root.
func (s *Sandbox) inWorkspace(paths []string) (inside guard.Paths) {
	known, top := links{}, strings.TrimSuffix(filepath.ToSlash(s.options.Root), "/")+"/"
	for _, path := range paths {
		_, end := known.trail(path)
		end = filepath.ToSlash(end)
		if start := end[:min(len(end), len(top))]; start == top || runtime.GOOS != "linux" && strings.EqualFold(start, top) {
			inside = append(inside, end[len(top):])
		}
	}
	return distinct(inside)
}

// links remembers what paths link to, with "" for those that are no link.
type links map[string]string
