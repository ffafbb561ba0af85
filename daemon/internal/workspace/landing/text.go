package landing

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"plato/daemon/internal/workspace/undo"
	"plato/daemon/internal/workspace/worktree"
)

const (
	opening = "<<<<<<< "
	closing = ">>>>>>> "

	ownLabel       = "the draft"
	workspaceLabel = "the workspace"
	// asideSuffix ends the name of the workspace's version of a file that can hold no markers.
	asideSuffix = ".from-workspace"

	maxMergedBytes = 32 << 20
)

// readTexts returns nil unless each of the files is a text that can be merged, or none.
func readTexts(files ...undo.File) (texts [][]byte, err error) {
	for _, file := range files {
		text, err := file.Start(maxMergedBytes + 1)
		if err != nil || file.State != nil && file.State.Link || len(text) > maxMergedBytes || bytes.IndexByte(text, 0) >= 0 {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// mergeText gives no file if these are not texts.
func (m merger) mergeText(ctx context.Context, base, ours, theirs undo.File) (merged undo.File, conflict string, err error) {
	texts, err := readTexts(theirs, base, ours)
	if texts == nil {
		return merged, "both sides changed it, and it is not a text that can be merged", err
	}
	dir, err := m.temp()
	if err != nil {
		return merged, "", err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--diff3", "-L", m.into.label, "-L", "the base", "-L", m.from.label}
	for i, name := range []string{"theirs", "base", "ours"} {
		if args = append(args, filepath.Join(dir, name)); err == nil {
			err = os.WriteFile(filepath.Join(dir, name), texts[i], 0o600)
		}
	}
	var text bytes.Buffer
	if err == nil {
		_, err = m.Repository.Run(ctx, worktree.Call{Args: args, Stdout: &text}) // a closed draft has no store
	}
	if code := worktree.ExitCode(err); code > 0 && code < 128 { // it counts the conflicts
		conflict, err = "both sides changed the same lines", nil
	}
	return undo.FileOf(text.Bytes(), theirs.State.Mode, false), conflict, err
}

// unresolved says how a change of the draft's still holds an update's conflict, or is "".
func unresolved(c change) string {
	switch {
	case strings.HasSuffix(c.path, asideSuffix) && c.before.State == nil:
		return "it stands for a conflict that has not been resolved"
	case hasMarkers(c.after) && !hasMarkers(c.before):
		return "it still has conflict markers"
	}
	return ""
}

func hasMarkers(file undo.File) bool {
	text, _ := file.Start(3 * maxMergedBytes) // what cannot be read cannot land either
	for line := range bytes.Lines(text) {
		if line := string(bytes.TrimRight(line, "\r\n")); line == opening+ownLabel || line == closing+workspaceLabel {
			return true
		}
	}
	return false
}
