package protocol

import (
	"errors"
	"io/fs"
)

// BlameParams asks who wrote the lines of a file, as it is now.
type BlameParams struct {
	// Path is relative to the workspace.
	Path string `json:"path"`
	// From and To are the first and the last line wanted, counted from 1. Absent, they are the file's own.
	From uint32 `json:"from,omitzero"`
	To   uint32 `json:"to,omitzero"`
	// SessionID asks for the file in that session's own folder, if it still has one.
	SessionID string `json:"session_id,omitzero"`
	Env       Env    `json:"env,omitzero"`
}

func (p *BlameParams) validate() error {
	switch {
	case !fs.ValidPath(p.Path):
		return errors.New(`member "path" must lead from the workspace's root to a file, as in src/main.go`)
	case p.To != 0 && p.To < p.From:
		return errors.New(`member "to" must not be less than "from"`)
	}
	return p.Env.validate()
}

// Blame says who wrote each line.
type Blame struct {
	Path string `json:"path"`
	// Worktree is the folder that the file is in, unless that is the workspace.
	Worktree string `json:"worktree,omitzero"`
	// Lines counts those of the whole file.
	Lines   int           `json:"lines"`
	Hunks   []BlameHunk   `json:"hunks"`
	Authors []BlameAuthor `json:"authors"`
}

// BlameHunk is lines in a row that have one author.
type BlameHunk struct {
	// Line is the number of the first, and Author an index into [Blame.Authors].
	Line   int `json:"line"`
	Author int `json:"author"`
	// Text has the lines without their endings.
	Text []string `json:"text"`
}

// AuthorKind says what is known of who wrote a line.
type AuthorKind string

// The kinds of author.
const (
	AuthorRun     AuthorKind = "run"     // a call of a run
	AuthorOutside AuthorKind = "outside" // not Plato
	AuthorUnknown AuthorKind = "unknown" // it cannot be known
)

// BlameAuthor is where some lines came from. An unknown one has a Reason, and only a run has the members after that.
type BlameAuthor struct {
	Kind   AuthorKind `json:"kind"`
	Reason string     `json:"reason,omitzero"`

	SessionID string `json:"session_id,omitzero"`
	RunID     string `json:"run_id,omitzero"`
	// ParentRunID is set for a subagent's run.
	ParentRunID string `json:"parent_run_id,omitzero"`
	CallID      string `json:"call_id,omitzero"`
	AtMS        int64  `json:"at_ms,omitzero"`
	// ItemID is the call's in the view.
	ItemID string `json:"item_id,omitzero"`
	// Question is the start of the run's.
	Question string `json:"question,omitzero"`
	// Model is absent for a call that no model made, such as a check.
	Model string `json:"model,omitzero"`
	Tool  string `json:"tool,omitzero"`
	// Inferred marks lines that were seen to change while a command ran. Command is the start of that.
	Inferred bool   `json:"inferred,omitzero"`
	Command  string `json:"command,omitzero"`
	// Approved is set if a person was asked, and otherwise Rule names the rule, grant or mode that allowed the call.
	Approved *Decider `json:"approved,omitzero"`
	Rule     string   `json:"rule,omitzero"`
	// Checks has the last result of each check that the run made after the call.
	Checks []BlameCheck `json:"checks,omitzero"`
	// Landed is set if the lines came from a draft.
	Landed *Decider `json:"landed,omitzero"`
}

// BlameCheck is how a check ended.
type BlameCheck struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
}
