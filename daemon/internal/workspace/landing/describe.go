package landing

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/workspace/undo"
	"plato/protocol"
)

const (
	maxListedFiles = 20_000
	maxDiffsBytes  = 8 << 20
	maxLeft        = 100
	maxNamed       = 20
)

// Diff says how the draft's files differ from its base.
func (d *Draft) Diff(paths []string) (protocol.DraftChanges, error) {
	chosen, _, err := choose(d.own.changes, paths)
	changes, _ := d.describe(editsOf(chosen))
	return changes, err
}

// Size is that of the draft's whole diff.
func (d *Draft) Size() protocol.DraftSize {
	_, size := d.describe(editsOf(d.own.changes))
	return size
}

func editsOf(changes []change) (edits []edit) {
	for _, c := range changes {
		edits = append(edits, edit{change: c})
	}
	return edits
}

// choose splits changes into those at or below some paths, and the rest. No paths choose all.
func choose(changes []change, paths []string) (chosen, rest []change, err error) {
	asked := map[string]bool{".": len(paths) == 0}
	for _, file := range paths {
		if !filepath.IsLocal(file) {
			return nil, nil, protocol.Errorf(protocol.CodeMalformedRequest, "%.200q is not in the workspace; give a path relative to its top", file)
		}
		asked[path.Clean(filepath.ToSlash(file))] = true
	}
	for _, c := range changes {
		above := c.path
		for !asked[above] && above != "." {
			above = path.Dir(above)
		}
		if asked[above] {
			chosen = append(chosen, c)
		} else {
			rest = append(rest, c)
		}
	}
	return chosen, rest, nil
}

// describe lists the protected files first, so that no limit hides one.
func (d *Draft) describe(edits []edit) (changes protocol.DraftChanges, size protocol.DraftSize) {
	type item struct {
		edit
		protected string
	}
	items := make([]item, len(edits))
	for i, e := range edits {
		items[i] = item{e, d.protection(e.change)}
	}
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(min(len(b.protected), 1), min(len(a.protected), 1)), strings.Compare(a.path, b.path))
	})
	changes = protocol.DraftChanges{SessionID: d.Shelf.SessionID, Files: []protocol.DraftFile{}, Unlisted: max(0, len(items)-maxListedFiles)}
	room := maxDiffsBytes
	var texts undo.TextReader
	for _, it := range items[:len(items)-changes.Unlisted] {
		file := protocol.DraftFile{Path: it.path, Change: "modified", Protected: it.protected, Merged: it.merged}
		if it.before.State == nil {
			file.Change = "added"
		} else if it.after.State == nil {
			file.Change = "deleted"
		}
		if d.holdsSecret(it.change) {
			file.Diff = fmt.Sprintf("%q is not shown, since it holds a secret\n", it.path)
		} else {
			file.Diff = undo.Patch(it.path, it.before, it.after)
			if d.withTexts {
				file.Texts = texts.Of(it.before, it.after)
			}
		}
		file.Added, file.Removed = countLines(file.Diff)
		if room <= 0 {
			file.Diff = fmt.Sprintf("%q is not shown, since the diff is too large; ask for it by its path\n", it.path)
		}
		changes.Files, room = append(changes.Files, file), room-len(file.Diff)
		size.Added, size.Removed = size.Added+file.Added, size.Removed+file.Removed
	}
	size.Files = len(items)
	return changes, size
}

func (d *Draft) holdsSecret(c change) bool {
	return c.before.Holds(d.Secrets) || c.after.Holds(d.Secrets)
}

func (d *Draft) protection(c change) string {
	if decision := d.Policy.JudgeWrite(c.path, c.before.State != nil); decision.Decision == protocol.VerdictRequireApproval {
		return decision.Reason
	}
	return ""
}

func countLines(diff string) (added, removed int) {
	inHunk := false
	for line := range strings.Lines(diff) {
		switch {
		case line[0] == '@' || line[0] == 'd': // a hunk begins, or the next header does
			inHunk = line[0] == '@'
		case inHunk && line[0] == '+':
			added++
		case inHunk && line[0] == '-':
			removed++
		}
	}
	return added, removed
}

// whatIsLeft names what the draft changed and does not land. A folder speaks for what is in it.
func (d *Draft) whatIsLeft() (left []protocol.NotCovered) {
	named := map[string]bool{}
	for _, c := range d.own.changes {
		named[c.path] = true
	}
	all := slices.Concat(d.left, d.Unfollowed)
	for _, layer := range d.folder.Layers() { // no tracker sees into one
		if written, _ := os.ReadDir(layer.Changes()); len(written) > 0 {
			all = append(all, protocol.NotCovered{Path: layer.Path + "/", Reason: undo.ReasonIgnored, Rebuilt: d.isRebuilt(layer)})
		}
	}
	all = slices.DeleteFunc(all, isCache)
	slices.SortStableFunc(all, func(a, b protocol.NotCovered) int { return strings.Compare(a.Path, b.Path) })
	folder := "\x00"
	for _, item := range all {
		if named[item.Path] || strings.HasPrefix(item.Path, folder) {
			continue
		}
		if named[item.Path], left = true, append(left, item); strings.HasSuffix(item.Path, "/") {
			folder = item.Path
		}
	}
	if more := len(left) - maxLeft; more > 0 {
		left = append(left[:maxLeft], protocol.NotCovered{Path: ".", Reason: fmt.Sprintf("%d more paths", more)})
	}
	return left
}

// names lists paths for a sentence.
func names(paths []string) string { return undo.QuoteSome(paths, maxNamed) }

func filesOf(changes []protocol.FileChange) (paths []string) {
	for _, c := range changes {
		if !strings.HasSuffix(c.Path, "/") {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
