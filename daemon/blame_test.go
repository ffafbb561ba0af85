package daemon

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

// blamed has each line of a file that is not someone else's, with the question of its run or else its kind.
func (f *fixture) blamed(params protocol.BlameParams) string {
	f.t.Helper()
	var lines []string
	blame := call(f, protocol.FileBlame, params)
	for _, hunk := range blame.Hunks {
		author := blame.Authors[hunk.Author]
		by := author.Question
		switch {
		case author.Kind == protocol.AuthorOutside:
			continue
		case author.Kind == protocol.AuthorUnknown:
			by = "unknown"
		case author.Landed != nil:
			by += " (landed)"
		}
		lines = append(lines, strings.Join(hunk.Text, " ")+": "+by)
	}
	return strings.Join(lines, "\n")
}

func TestBlameNamesTheModelTheApproverAndTheChecks(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Sequence(calls(tool("file.write", `{"path":"a.txt","content":"one\ntwo\n"}`)), says("Done.")), "[policy]\nallow = ['shell.exec']")
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "Write it", RunOptions: protocol.RunOptions{Verify: []string{"true"}}})
	f.decide(run.RunID, next[*protocol.ApprovalRequested](f, run.RunID, 1).ToolCallID, protocol.DecisionGrant, "")
	f.finish(run.RunID, protocol.StatusFinished)
	f.write("a.txt", "\ufeffmine\r\none\r\ntwo")

	blame := call(f, protocol.FileBlame, protocol.BlameParams{Path: "a.txt", To: 2})
	equal(t, "hunks", fmt.Sprint(blame.Lines, blame.Hunks), "3 [{1 0 [mine]} {2 1 [one]}]")
	author := blame.Authors[1]
	equal(t, "the author", fmt.Sprint(author.RunID, " ", author.Tool, " ", author.Checks), run.RunID+" file.write [{true true}]")
	equal(t, "the model", author.Model, next[*protocol.ModelRequested](f, run.RunID, 1).Model)
	equal(t, "the item", slices.ContainsFunc(call(f, protocol.SessionView, protocol.ViewParams{SessionID: run.SessionID}).Items, func(item protocol.ViewItem) bool {
		return item.ID == author.ItemID && item.Call != nil && item.Call.CallID == author.CallID
	}), true)
	equal(t, "the account", author.Approved.Account, must(user.Current()).Username)
}

func TestBlameFollowsCommandsRenamesUndosAndDeletions(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	first := f.askAndWait("sed -i s/two/TWO/ poem.txt")
	call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: first.SessionID})
	f.edit("five", "FIVE")
	second := f.askAndWait("sed -i s/TWO/2/ poem.txt")
	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: second.RunID}})
	equal(t, "after an undo", f.blamed(protocol.BlameParams{Path: "poem.txt"}), "TWO: sed -i s/two/TWO/ poem.txt")
	call(f, protocol.RunRedo, protocol.RunRedoParams{RunID: second.RunID})
	f.askAndWait("mv poem.txt ode.txt")
	f.git("add", "ode.txt")
	f.git("mv", "ode.txt", "song.txt")
	song := protocol.BlameParams{Path: "song.txt"}
	equal(t, "after a redo and two renames", f.blamed(song), "2: sed -i s/TWO/2/ poem.txt")
	contains(t, "the rule", call(f, protocol.FileBlame, song).Authors[1].Rule, "shell.exec")

	f.write("new.txt", "mine\n")
	third := f.askAndWait("echo theirs >> new.txt")
	f.askAndWait("echo more >> new.txt")
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: third.SessionID})
	equal(t, "after a deletion", f.blamed(protocol.BlameParams{Path: "new.txt"}), "mine theirs: unknown\nmore: echo more >> new.txt")
}

func TestBlameLeadsThroughAnUpdateAndAPartialLanding(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	const first, second, own = "sed -i s/one/ONE/ poem.txt; echo x > other.txt", "sed -i s/four/FOUR/ poem.txt", "sed -i s/seven/SEVEN/ poem.txt"
	draft := call(f, protocol.RunStart, protocol.RunStartParams{Draft: true, Question: first, RunOptions: protocol.RunOptions{Wait: true}})
	f.askAndWait(own)
	f.edit("six", "SIX")
	f.update(draft)
	f.followUp(draft.SessionID, second)
	poem := protocol.BlameParams{Path: "poem.txt"}
	equal(t, "in the draft", f.blamed(protocol.BlameParams{Path: "poem.txt", SessionID: draft.SessionID}), "ONE: "+first+"\nFOUR: "+second+"\nSEVEN: "+own)
	landed := f.land(draft, "poem.txt")
	equal(t, "landed", f.blamed(poem), "ONE: "+first+" (landed)\nFOUR: "+second+" (landed)\nSEVEN: "+own)
	f.takeBack(landed)
	equal(t, "taken back", f.blamed(poem), "SEVEN: "+own)
	f.land(draft)
	equal(t, "the rest", f.blamed(protocol.BlameParams{Path: "other.txt"}), "x: "+first+" (landed)")
}

func TestBlameRefusesWhatHasNoLinesToShow(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.write(".env", "A=b\n")
	f.write("binary", "a\x00b")
	f.write("huge", strings.Repeat("line\n", 1<<19))
	if err := os.Symlink(".env", filepath.Join(f.options.Workspace.Root, "link")); err != nil {
		t.Skip(err)
	}
	for path, why := range map[string]string{".env": "secret", "binary": "binary", "huge": "too large", "link": "is a link", "../x": "path"} {
		refused(f, protocol.FileBlame, protocol.BlameParams{Path: path}, protocol.CodeMalformedRequest, why)
	}
	refused(f, protocol.FileBlame, protocol.BlameParams{Path: "none"}, protocol.CodeNotFound, "no file")
	refused(f, protocol.FileBlame, protocol.BlameParams{Path: "poem.txt", From: 8}, protocol.CodeNotFound, "its last is 7")
}

func TestBlameDoesNotGuessOnceUndoDataHasGone(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.write("new.txt", "mine\n")
	f.askAndWait("echo theirs >> new.txt")
	call(f, protocol.LedgerPrune, agreed(call(f, protocol.LedgerPrune, everything(true)), true))
	f.askAndWait("echo more >> new.txt")
	equal(t, "lines", f.blamed(protocol.BlameParams{Path: "new.txt"}), "mine theirs: unknown\nmore: echo more >> new.txt")
	contains(t, "the reason", call(f, protocol.FileBlame, protocol.BlameParams{Path: "new.txt"}).Authors[0].Reason, "plato prune has dropped")
}

func TestBlameNamesASubagentAndFollowsABranch(t *testing.T) {
	t.Parallel()
	f := serve(t, func(request *scripted.Request) scripted.Reply {
		if request.Step() > 0 {
			return says("Done.")
		} else if request.Question() == "Delegate" {
			return calls(tool("task", `{"goal":"Add a line"}`))
		}
		return calls(shell("echo theirs >> poem.txt"))
	}, allowCommands)
	f.write("poem.txt", poem)
	f.commitAll()
	f.git("config", "user.name", "Ada")
	f.git("config", "user.email", "ada@example.com")
	draft := call(f, protocol.RunStart, protocol.RunStartParams{Draft: true, Question: "Delegate", RunOptions: protocol.RunOptions{Wait: true, Verify: []string{"true"}}})
	params := protocol.DraftLandParams{SessionID: draft.SessionID, Branch: "theirs", DryRun: true}
	params.Fingerprint, params.DryRun = call(f, protocol.DraftLand, params).Fingerprint, false
	call(f, protocol.DraftLand, params)
	f.git("merge", "theirs")
	equal(t, "lines", f.blamed(protocol.BlameParams{Path: "poem.txt"}), "theirs: Add a line (landed)")
	author := call(f, protocol.FileBlame, protocol.BlameParams{Path: "poem.txt", From: 8}).Authors[0]
	equal(t, "its parent", fmt.Sprint(author.ParentRunID, author.Checks), draft.RunID+"[{true true}]")
}
