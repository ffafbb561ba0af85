package runview

import (
	"fmt"
	"strings"

	"plato/cmd/internal/safetext"
	"plato/cmd/internal/terminal"
	"plato/protocol"
	"plato/transcript"
)

// Summarize writes the steps, tokens and cost of a run.
func (v *View) Summarize(runID string, totals protocol.Totals) {
	if totals.Steps > 0 {
		v.line(terminal.Dim, runID+" · "+Count(totals.Steps, "step")+" · "+Usage(totals.Usage))
	}
}

// Check says on one safe line how a check stands.
func Check(check protocol.CheckState) string {
	return safetext.Line(string(check.Standing) + ": " + check.Command)
}

// OfferLanding says what can be done with a draft whose run has ended.
func (v *View) OfferLanding(sessionID string, empty, usedGit bool) {
	first, more := "Read it and land it with: plato land "+sessionID, "Or ask"
	if empty {
		first, more = "The draft has no changes to land.", "Ask"
	}
	if v.line(terminal.Plain, first); usedGit && !empty {
		v.line(terminal.Plain, "That brings its files. For its commits instead: plato land "+sessionID+" --branch NAME")
	}
	v.line(terminal.Dim, fmt.Sprintf(`%s for more: plato -s %s "MESSAGE" · drop it: plato discard %[2]s`, more, sessionID))
}

// OfferUndo says what a run changed and where, how to see and take that back, how its checks stood, and what has been taken back.
func (v *View) OfferUndo(runID string, totals protocol.Totals, undos []protocol.ViewItem) {
	if totals.Repository != "" && totals.Worktree != nil && totals.Worktree.Draft {
		v.line(terminal.Dim, "In the draft's repository: "+safetext.Line(totals.Repository))
	} else if totals.Repository != "" {
		v.line(terminal.Yellow, safetext.Line(totals.Repository))
	}
	var what []string
	if totals.Files > 0 {
		what = append(what, Count(totals.Files, "file"))
	} else if totals.Folders > 0 {
		what = append(what, Count(totals.Folders, "folder"))
	}
	if totals.Ignored > 0 {
		what = append(what, Count(totals.Ignored, "ignored path"))
	}
	if what == nil && totals.Repository != "" {
		what = append(what, "the repository")
	}
	if what != nil {
		v.line(terminal.Dim, fmt.Sprintf("Changed %s · plato diff %s · plato undo %[2]s", strings.Join(what, " and "), runID))
	}
	if totals.Doubtful > 0 {
		v.line(terminal.Yellow, fmt.Sprintf("It is not known who changed %s · plato diff %s", Count(totals.Doubtful, "path"), runID))
	}
	if totals.NotCovered > 0 {
		v.line(terminal.Yellow, fmt.Sprintf("Undo does not cover changes to %s · plato diff %s", Count(totals.NotCovered, "path"), runID))
	}
	if at := totals.Worktree; at != nil && (what != nil || totals.Doubtful+totals.NotCovered > 0) {
		v.line(terminal.Dim, Verbatim(transcript.Whereabouts(*at)))
	}
	if totals.Checks == protocol.CheckPassed {
		v.line(terminal.Dim, transcript.Checks(totals))
	} else if totals.Checks != "" {
		v.line(terminal.Yellow, transcript.Checks(totals))
	}
	for _, undo := range undos {
		paths := safetext.Line(strings.ReplaceAll(undo.Text, "\n", ", "))
		v.line(terminal.Yellow, "Since then, "+safetext.Line(undo.Title)+": "+safetext.Clip(paths, longestLine))
	}
}
