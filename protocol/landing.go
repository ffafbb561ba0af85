package protocol

import (
	"cmp"
	"errors"
)

// DraftState says what has become of a draft. A task with a worktree counts as one.
type DraftState string

// The states. A draft that is not open has no folder.
const (
	DraftOpen      DraftState = "open"
	DraftLanded    DraftState = "landed"
	DraftDiscarded DraftState = "discarded"
)

// DraftListParams asks for the open drafts, the most recently active first.
type DraftListParams struct {
	// All includes those that have landed or were discarded.
	All bool `json:"all,omitzero"`
	// SessionID keeps only that one, in any state.
	SessionID string `json:"session_id,omitzero"`
	Env       Env    `json:"env,omitzero"`
}

func (p *DraftListParams) validate() error { return p.Env.validate() }

// DraftsResult lists drafts.
type DraftsResult struct {
	Drafts []DraftSummary `json:"drafts"`
	// Kept are the folders with what only closed drafts had. They stay until a person removes them.
	Kept []string `json:"kept,omitzero"`
}

// DraftSummary is how a draft stands.
type DraftSummary struct {
	SessionID string     `json:"session_id"`
	State     DraftState `json:"state"`
	// Question is the first line of its first run's. RunID and Status are its latest run's.
	Question   string   `json:"question"`
	RunID      string   `json:"run_id"`
	Status     Status   `json:"status"`
	ActiveAtMS int64    `json:"active_at_ms"`
	Worktree   Worktree `json:"worktree"`
	// DraftSize is that of what has yet to land, or of what it held as it was closed.
	DraftSize
	// Checks is the worst standing of its checks, if it has begun any.
	Checks CheckStanding `json:"checks,omitzero"`
	// Conflicts counts the files that keep it from landing now.
	Conflicts int `json:"conflicts,omitzero"`
	// Problem says why its files cannot be read, if so.
	Problem string `json:"problem,omitzero"`
	// Summary is its session's. Its files are those that its runs changed, landed or not.
	Summary SessionSummary `json:"summary,omitzero"`
}

// DraftSize counts changed files, and the lines added and removed in them.
type DraftSize struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// DraftDiffParams asks what a draft has changed in its own copy, and has yet to land. Of a closed one it asks what it held.
type DraftDiffParams struct {
	SessionID string   `json:"session_id"`
	Paths     []string `json:"paths,omitzero"`
	Env       Env      `json:"env,omitzero"`
}

func (p *DraftDiffParams) validate() error { return p.Env.validate() }

// DraftChanges is a diff.
type DraftChanges struct {
	SessionID string      `json:"session_id"`
	Files     []DraftFile `json:"files"`
	// Unlisted counts the files beyond the 20,000 that one answer lists. Protected ones are listed before all others.
	Unlisted int `json:"unlisted,omitzero"`
}

// DraftFile is the change to one file.
type DraftFile struct {
	Path string `json:"path"`
	// Change, Diff and Texts are as in [FileDiff].
	Change  string `json:"change"`
	Diff    string `json:"diff"`
	Texts   *Texts `json:"texts,omitzero"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Protected says why the file needs a closer look: a write to it would ask even in autonomous mode.
	Protected string `json:"protected,omitzero"`
	// Merged is set if the file has changed in the workspace too, and the diff leads to a merge of both.
	Merged bool `json:"merged,omitzero"`
}

// DraftLandParams merges a draft into the workspace as it is now, all or nothing.
type DraftLandParams struct {
	SessionID string `json:"session_id"`
	// Paths land only those files and folders. The draft stays open if it holds more.
	Paths  []string `json:"paths,omitzero"`
	DryRun bool     `json:"dry_run,omitzero"`
	// Texts asks for the Texts of each [DraftFile].
	Texts bool `json:"texts,omitzero"`
	// Fingerprint is that of a dry run with the same params. The landing is refused unless it would do just what that showed.
	Fingerprint string `json:"fingerprint,omitzero"`
	// Branch lands the draft as a new branch of that name, and leaves the workspace's files alone.
	Branch string `json:"branch,omitzero"`
	// Message is for the commit of what the draft has not committed. By default it is the draft's question.
	Message string `json:"message,omitzero"`
	// Discarded lands what a draft held as it was last discarded, even if its session has gone on since.
	Discarded bool `json:"discarded,omitzero"`
	// ConfigPath and Env give the rules that hold for the files.
	ConfigPath string `json:"config_path,omitzero"`
	Env        Env    `json:"env,omitzero"`
}

func (p *DraftLandParams) validate() error {
	switch {
	case p.Branch != "" && (p.Paths != nil || p.Discarded):
		return errors.New(`member "branch" takes all of an open draft, so it goes with neither "paths" nor "discarded"`)
	case p.Branch == "" && p.Message != "":
		return errors.New(`member "message" goes only with "branch", since no other landing makes a commit`)
	case p.Paths != nil && len(p.Paths) == 0:
		return errors.New(`member "paths" is empty; leave it out to land all`)
	}
	return cmp.Or(atMost("branch", p.Branch, 200), atMost("message", p.Message, 64<<10), p.Env.validate())
}

// Landing is what a landing did or, after a dry run, would do.
type Landing struct {
	// DraftChanges leads from the workspace's files to what they become, or for a branch from where it starts to its tip.
	DraftChanges
	Fingerprint string `json:"fingerprint"`
	// Conflicts keep all of it from landing. Only a dry run returns any: a landing is refused with [CodeConflict].
	Conflicts []DraftConflict `json:"conflicts,omitzero"`
	// Left names what the draft changed and what never lands, such as an ignored folder of dependencies.
	Left []NotCovered `json:"left,omitzero"`
	// Checks are held against the draft's files as they are now.
	Checks []CheckState `json:"checks,omitzero"`
	// Moved counts the files in which the workspace differs from what the draft started from, or was last updated to. No check has seen those.
	Moved int `json:"moved,omitzero"`
	// Remaining counts the draft's changed files that the paths leave out. With none, the landing closes the draft.
	Remaining int           `json:"remaining,omitzero"`
	Branch    *LandedBranch `json:"branch,omitzero"`
	// Notes say in sentences what a person should know before a yes, beyond the files, the conflicts, what is left and the checks.
	Notes []string `json:"notes,omitzero"`
	// LandingID is set once files of the workspace have changed. It takes a run's place in run/diff, run/undo and run/redo.
	LandingID string `json:"landing_id,omitzero"`
	// Closed is set once the draft is.
	Closed bool `json:"closed,omitzero"`
}

// DraftConflict is a file that cannot land.
type DraftConflict struct {
	Path string       `json:"path"`
	Kind ConflictKind `json:"kind"`
	// Reason says it to people.
	Reason string `json:"reason"`
}

// ConflictKind says what resolves a conflict. The set grows.
type ConflictKind string

// The kinds of conflict.
const (
	ConflictBoth    ConflictKind = "both_changed" // draft/update has the draft's model resolve it
	ConflictMarkers ConflictKind = "markers"      // an update's markers are still in the file; draft/update has the model try again
	ConflictBlocked ConflictKind = "blocked"      // something in the workspace is in the way; move it, or land other paths
	ConflictDenied  ConflictKind = "denied"       // a rule forbids writing the file; land other paths
)

// LandedBranch is a draft as a branch.
type LandedBranch struct {
	Name string `json:"name"`
	// Commit is its tip, and is absent after a dry run. Commits counts those on top of where the draft began.
	Commit  string `json:"commit,omitzero"`
	Commits int    `json:"commits"`
	// Carried are the files whose commits hold the user's own uncommitted work, which the draft started from.
	Carried []string `json:"carried,omitzero"`
}

// DraftUpdateParams brings the workspace's changes into a draft. The options are for the run that may follow.
type DraftUpdateParams struct {
	SessionID string `json:"session_id"`
	RunOptions
}

func (p *DraftUpdateParams) validate() error { return p.RunOptions.validate() }

// DraftUpdateResult says what an update did.
type DraftUpdateResult struct {
	SessionID string `json:"session_id"`
	// Files counts those that changed in the draft.
	Files     int             `json:"files"`
	Conflicts []DraftConflict `json:"conflicts,omitzero"`
	// Run is started if there are conflicts to resolve, or checks to run on the new files.
	Run *RunResult `json:"run,omitzero"`
}

// DraftDiscardParams closes a draft without landing it.
type DraftDiscardParams struct {
	SessionID string `json:"session_id"`
	Env       Env    `json:"env,omitzero"`
}

func (p *DraftDiscardParams) validate() error { return p.Env.validate() }

// DraftDiscardResult says how much was dropped, which draft/diff still shows.
type DraftDiscardResult struct {
	SessionID string `json:"session_id"`
	DraftSize
	// Warning says what is kept of its folder, or why that stays for now.
	Warning string `json:"warning,omitzero"`
}
