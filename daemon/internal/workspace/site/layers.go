package site

import (
	"context"
	"slices"

	"plato/daemon/internal/safety/guard"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/workspace/worktree"
)

// Need is what a command needs of the ignored folders. The zero value is for one in the sandbox that removes none.
type Need struct {
	Unsandboxed bool
	Removals    policy.Removals
	// Frozen, unless it is nil, picks the folders that the command may not change.
	Frozen func(string) bool
}

// InLayer reports whether a file lies in a layer, where the tracker does not see it and the workspace keeps its original.
func (s *Site) InLayer(file string) bool {
	return slices.ContainsFunc(s.Folder.Layers(), func(l worktree.Layer) bool { return guard.Paths{l.Path}.Cover(file) })
}

// Furnish puts an ordinary folder in the place of each layer that would fail a command: a layer exists only in the sandbox,
// and is a mount point, which cannot be removed or renamed. A copy takes a while. leaveOut is as in [worktree.Options].
func (s *Site) Furnish(ctx context.Context, need Need, leaveOut func(string) bool) error {
	s.filling.Lock()
	defer s.filling.Unlock()
	layers := s.Folder.Layers()
	if len(layers) == 0 {
		return nil
	}
	unseen := need.Unsandboxed || !s.mounts()
	for _, l := range layers {
		var err error
		switch unneeded := need.Removals.Surely(l.Path) || need.Removals.Cleans(l.Path) && s.Folder.IsHuge(l); {
		case unneeded && (need.Frozen == nil || !need.Frozen(l.Path)):
			err = l.Retire()
		case unseen || need.Removals.May(l.Path) && !s.Folder.IsHuge(l):
			err = s.Folder.Fill(ctx, l, leaveOut)
		}
		if err != nil {
			return err
		}
	}
	if s.Sandbox.KeepsRetired() { // only a command that needs no layer at all is free of that mount
		for _, l := range s.Folder.Layers() {
			if err := s.Folder.Fill(ctx, l, leaveOut); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Site) mounts() bool {
	_, done, err := s.Sandbox.OpenRoot()
	if err == nil {
		done()
	}
	return err == nil
}
