package undo

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/workspace/walk"
	"plato/protocol"
)

// step is the taking back of a run's change to one path.
type step struct {
	*sum
	standing protocol.FileStanding
	// implied marks a folder that came or went with a path inside it, which speaks for it.
	implied bool
	// found is the content that is there now.
	found content
}

func (s *step) removes() bool {
	return s != nil && s.standing == protocol.FileUndoable && s.Before == nil
}

// plan is what undoing a run would do to the workspace as it is now. If that is gone, it has no root.
type plan struct {
	workspace
	doubtful bool
	// steps are in order of path, and so a folder comes before what is in it.
	steps      []*step
	byPath     map[string]*step
	notCovered []protocol.NotCovered
	repository repositoryPlan
}

// selection is the files and folders that were asked for. An empty one is all.
type selection []string

func newSelection(paths []string) (selection, error) {
	var s selection
	for _, file := range paths {
		if !filepath.IsLocal(file) {
			return nil, protocol.Errorf(protocol.CodeMalformedRequest, "%.200q is not in the workspace; give a path relative to its top", file)
		}
		s = append(s, path.Clean(filepath.ToSlash(file)))
	}
	return s, nil
}

func (s selection) holds(file string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(asked string) bool { return within(file, asked) })
}

// touches is holds, or that something asked for may lie under file.
func (s selection) touches(file string) bool {
	return s.holds(file) || slices.ContainsFunc(s, func(asked string) bool { return within(asked, path.Clean(file)) })
}

func within(file, folder string) bool {
	return folder == "." || file == folder || strings.HasPrefix(file, folder+"/")
}

func newPlan(w workspace, h *History, params Request) (*plan, error) {
	asked, err := newSelection(params.Paths)
	if err != nil {
		return nil, err
	}
	p := &plan{workspace: w, doubtful: params.Doubtful, byPath: map[string]*step{}}
	reported := map[protocol.NotCovered]bool{}
	for _, r := range h.records {
		for _, item := range r.NotCovered {
			if !params.Redo && h.takesIn(params, r) && !reported[item] && asked.touches(item.Path) {
				reported[item] = true
				p.notCovered = append(p.notCovered, item)
			}
		}
	}
	sums := h.sums(params)
	for file, s := range sums {
		if asked.holds(file) && (!params.Exact || len(asked) == 0 || slices.Contains(asked, path.Clean(file))) && (!params.SkipInferred || !s.inferred) {
			p.consider(s)
		}
	}
	for _, s := range p.steps {
		for _, folder := range parents(s.Path) {
			if above := sums[folder]; above != nil && (above.Before == nil || above.After == nil) {
				if p.consider(above); p.byPath[folder] != nil {
					p.byPath[folder].implied = true
				}
			}
		}
	}
	slices.SortFunc(p.steps, func(a, b *step) int { return strings.Compare(a.Path, b.Path) })
	p.checkRoom()
	return p, nil
}

// consider adds a step for a path, unless the run's changes to it came to nothing.
func (p *plan) consider(s *sum) {
	// A ledger that was tampered with must not reach what no run is undone in.
	if p.byPath[s.Path] != nil || !filepath.IsLocal(s.Path) || barred(s.Path, isFolderPath(s.Path)) == reasonGit {
		return
	}
	now := sighting{skip: reasonUnreadable}
	if p.root != nil {
		now = p.look(s.Path)
	}
	s.resolve(now.state)
	if same(s.Before, s.After) {
		return
	}
	matches := now.is
	if s.Before == nil || s.After == nil {
		matches = func(state *protocol.FileState) bool { return now.skip == "" && alike(s.Path, now.state, state) }
	}
	next := &step{sum: s, standing: protocol.FileConflict, found: now.content}
	if matches(s.Before) {
		next.standing = protocol.FileUndone
	} else if matches(s.After) && !s.mixed && (s.doubt == "" || p.doubtful) {
		next.standing = protocol.FileUndoable
	}
	p.steps, p.byPath[s.Path] = append(p.steps, next), next
}

// checkRoom makes a conflict of each step that something else is in the way of.
func (p *plan) checkRoom() {
	removed := map[string]bool{}
	for _, s := range slices.Backward(p.steps) {
		if s.removes() && isFolderPath(s.Path) && !p.emptied(s.Path) {
			s.standing = protocol.FileConflict
		}
		if s.removes() {
			removed[strings.ToLower(s.Path)] = true
		}
	}
	for _, s := range p.steps {
		// Where case does not count, a name that was only respelled seems to be there still.
		if s.standing == protocol.FileUndone && s.After == nil && removed[strings.ToLower(s.Path)] {
			s.standing = protocol.FileUndoable
		}
		if s.standing == protocol.FileUndoable && s.After == nil && p.blocked(s.Path) {
			s.standing = protocol.FileConflict
		}
	}
}

// emptied reports whether the undo removes all that is in a folder.
func (p *plan) emptied(folder string) bool {
	var names []string
	err := p.inside(folder, looking, func(dir walk.Folder) (err error) {
		names, err = dir.Names()
		return err
	})
	return err == nil && !slices.ContainsFunc(names, func(name string) bool {
		return name != tempName && !p.byPath[folder+name].removes() && !p.byPath[folder+name+"/"].removes()
	})
}

// blocked reports whether a file stays where a path needs a folder, or the reverse.
func (p *plan) blocked(file string) bool {
	return slices.ContainsFunc(append(parents(file), file), func(needed string) bool {
		rival := needed + "/"
		if isFolderPath(needed) {
			rival = strings.TrimSuffix(needed, "/")
		}
		st, err := p.stat(rival)
		return err != nil || st != stamp{} && st.isFolder() == isFolderPath(rival) && !p.byPath[rival].removes()
	})
}
