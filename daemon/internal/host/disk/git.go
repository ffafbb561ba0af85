package disk

import (
	"path/filepath"
	"strings"
)

// Follow resolves a path that git, or one of its files, gives. One that leads nowhere is only cleaned.
// A command may have written it, so here and below the caller must judge where it leads.
func Follow(base, path string) string {
	if path = strings.TrimRight(path, "\r\n"); !filepath.IsAbs(path) {
		path = base + "/" + path // not joined, since a ".." may come after a link
	}
	for _, spelling := range []string{path, filepath.Clean(path)} {
		if resolved, err := filepath.EvalSymlinks(spelling); err == nil {
			return resolved
		}
	}
	return filepath.Clean(path)
}

// GitLink gives the folder that the text of a checkout's .git file names, or else the checkout's .git itself.
func GitLink(checkout, text string) (own string, linked bool) {
	if own, linked = strings.CutPrefix(text, "gitdir: "); !linked {
		own = ".git"
	}
	return Follow(checkout, own), linked
}

// GitCommon gives the folder that a git folder shares with other worktrees, which for most is itself.
func GitCommon(own string) string { return Follow(own, ReadSmall(Follow(own, "commondir"))) }
