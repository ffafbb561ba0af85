package site

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"plato/daemon/internal/safety/sandbox"
	"plato/daemon/internal/tools/files"
	"plato/daemon/internal/tools/shell"
	"plato/daemon/internal/workspace/undo"
	"plato/daemon/internal/workspace/worktree"
	"plato/ledger"
	"plato/protocol"
)

const (
	// worktreeTrackers starts the names of their folders.
	worktreeTrackers = "undo-"
	// maxIdle is how many worktrees stay open with nothing at work in them, so that a look costs only what has changed.
	// Each has a few of the kernel's watchers, of which a user gets 128.
	maxIdle = 6
)

// Pool holds the workspace's site, and those of the worktrees that are in use or were lately. It is safe for concurrent use.
type Pool struct {
	stateDir string
	hide     []string
	log      *slog.Logger
	home     *Site

	jobsChanged bell

	mu        sync.Mutex
	worktrees map[string]*Site // by root
	leavings  uint64
}

// NewPool starts nothing. hide lists the paths that no command may see.
func NewPool(root, stateDir string, hide []string, log *slog.Logger) *Pool {
	p := &Pool{stateDir: stateDir, hide: hide, log: log, worktrees: map[string]*Site{}}
	p.home = p.newSite(root, nil, "undo")
	p.home.Files = files.NewWorkspace(root)
	return p
}

func (p *Pool) newSite(root string, apart *sandbox.Apart, trackerName string) *Site {
	jobs := shell.NewJobs(shell.Logs(filepath.Join(p.stateDir, "output")))
	jobs.Changed = p.jobsChanged.ring
	return &Site{
		Root: root, Background: jobs,
		Sandbox: sandbox.New(sandbox.Options{Root: root, Apart: apart, Hide: p.hide}),
		Tracker: undo.NewTracker(root, filepath.Join(p.stateDir, trackerName)),
	}
}

// Home is the workspace's site. It needs no entering.
func (p *Pool) Home() *Site { return p.home }

// Enter returns a worktree's site, or the workspace's for nil. The caller must leave it.
func (p *Pool) Enter(made *protocol.Worktree) *Site {
	if made == nil {
		return p.home
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.worktrees[made.Path]
	for ; s != nil && s.closing != nil; s = p.worktrees[made.Path] { // a new one would share its tracker's folder
		p.mu.Unlock()
		<-s.closing
		p.mu.Lock()
	}
	if s == nil {
		folder := worktree.Repository{Root: p.home.Root}.Folder(*made)
		s = p.newSite(made.Path, &sandbox.Apart{Origin: p.home.Sandbox, Folder: folder}, trackerOf(made.Path))
		s.Worktree, s.Folder = s.Root, folder
		s.Files, p.worktrees[s.Root] = files.NewStandIn(s.Root, made.SeenAt, s.Sandbox.OpenRoot), s
	}
	s.users++
	return s
}

// Leave closes a worktree's site if the folder is gone and nothing else uses it, which ends its background commands. It takes nil.
func (p *Pool) Leave(s *Site) {
	if s == nil || s == p.home {
		return
	}
	gone := s.Check() != nil
	p.mu.Lock()
	p.leavings++
	s.users, s.left = s.users-1, p.leavings
	idle := p.idle()
	due := idle[:max(0, len(idle)-maxIdle)]
	if gone && s.users == 0 {
		due = []*Site{s}
	}
	p.closeAndUnlock(due)
}

// idle gives the open worktrees in which nothing is at work, the one that was left first at the start.
func (p *Pool) idle() []*Site {
	idle := slices.DeleteFunc(slices.Collect(maps.Values(p.worktrees)), func(s *Site) bool {
		return s.users > 0 || s.closing != nil || s.Background.Running() > 0
	})
	slices.SortFunc(idle, func(a, b *Site) int { return cmp.Compare(a.left, b.left) })
	return idle
}

// closeAndUnlock lets go of the pool first, since cleaning up takes time, for which no other site waits.
func (p *Pool) closeAndUnlock(sites []*Site) {
	for _, s := range sites {
		s.closing = make(chan struct{})
	}
	p.mu.Unlock()
	for _, s := range sites {
		p.close(s)
		p.mu.Lock()
		delete(p.worktrees, s.Root)
		close(s.closing)
		p.mu.Unlock()
	}
}

func trackerOf(worktree string) string { return worktreeTrackers + filepath.Base(worktree) }

func (p *Pool) all() []*Site {
	p.mu.Lock()
	defer p.mu.Unlock()
	return append(slices.Collect(maps.Values(p.worktrees)), p.home)
}

// Jobs counts the background commands that are running.
func (p *Pool) Jobs() (running int) {
	for _, s := range p.all() {
		running += s.Background.Running()
	}
	return running
}

// StopJobs is [Site.StopJobs] wherever they are.
func (p *Pool) StopJobs(owner string) {
	for _, s := range p.all() {
		s.StopJobs(owner)
	}
}

// Sweep erases what the trackers kept only for sessions that have been deleted.
func (p *Pool) Sweep(ctx context.Context, sessions *ledger.Ledger) (err error) {
	p.mu.Lock()
	p.closeAndUnlock(p.idle())
	for _, s := range p.all() {
		if s != p.home {
			s = p.Enter(&s.Folder.Worktree)
		}
		if s.Check() == nil {
			err = errors.Join(err, s.Tracker.Sweep(ctx))
		}
		err = errors.Join(err, s.Tracker.SweepRepositories(ctx, sessions))
		p.Leave(s)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	open := slices.Collect(maps.Keys(p.worktrees))
	folders, _ := os.ReadDir(p.stateDir) // what cannot be listed waits for the next sweep
	for _, folder := range folders {
		name := folder.Name()
		if strings.HasPrefix(name, worktreeTrackers) && !slices.ContainsFunc(open, func(root string) bool { return trackerOf(root) == name }) {
			err = errors.Join(err, undo.SweepClosed(filepath.Join(p.stateDir, name), sessions))
		}
	}
	return err
}

// Close ends every site's background commands, and cleans up after them.
func (p *Pool) Close() {
	for _, s := range p.all() {
		p.close(s)
	}
}

// close keeps a draft's mirror for as long as its folder. A task's worktree may be removed without our knowing.
func (p *Pool) close(s *Site) {
	s.Background.Close()
	discard := s != p.home && (!s.Folder.Draft || s.Check() != nil)
	if err := errors.Join(s.Tracker.Close(discard), s.Sandbox.Close()); err != nil {
		p.log.Warn("cannot clean up after the work in "+s.Root, "error", err)
	}
}
