package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

const keptSuffix = ".kept"

// Kept is a folder beside this one, for what outlasts it. Only a person removes it.
func (f Folder) Kept() string { return f.Path + keptSuffix }

// AllKept lists those of a workspace, whether their sessions are still on record or not. data is as in [Repository.Plan].
func AllKept(data, workspaceID string) (kept []string) {
	for _, kind := range []string{draftsFolder, tasksFolder} {
		parent := filepath.Join(data, kind, workspaceID)
		entries, _ := os.ReadDir(parent) // most have none
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), keptSuffix) {
				kept = append(kept, filepath.Join(parent, entry.Name()))
			}
		}
	}
	return kept
}

// MadeAt is a time before any command could write in the folder, or the zero time. What was copied into it has older times.
func (f Folder) MadeAt() time.Time {
	info, err := os.Stat(f.Spare())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// KeptRemark names [Folder.Kept] for one who deletes the draft's session. It is empty if there is no such folder.
func (f Folder) KeptRemark() string {
	if _, err := os.Lstat(f.Kept()); err != nil {
		return ""
	}
	return "What only the draft had stays in " + f.Kept() + " until you remove it."
}
