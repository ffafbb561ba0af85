package daemon

import (
	"fmt"
	"testing"

	"plato/protocol"
)

func (f *fixture) goOn(run protocol.RunResult, message string) protocol.RunResult {
	f.t.Helper()
	return call(f, protocol.MessageAppend, protocol.MessageAppendParams{SessionID: &run.SessionID, Message: message, RunOptions: protocol.RunOptions{Wait: true}})
}

func TestAMessageAfterALandingGetsANewDraft(t *testing.T) {
	t.Parallel()
	f := drafting(t, "[draft]\nsetup = \"echo ran >>setup.txt\"")
	first := f.draft("echo eight >>poem.txt")
	fork := call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: first.SessionID})
	landed := f.land(first)
	f.write("mine.txt", "mine\n")

	second := f.goOn(first, "tail -n 1 poem.txt | cat - mine.txt >seen.txt")
	requests := f.model.Requests()
	contains(t, "the model is told", fmt.Sprint(requests[len(requests)-1].Messages), "The user landed your earlier changes")
	f.restart()
	equal(t, "listed again", f.drafts()[0].Worktree.Path, second.Worktree.Path)
	equal(t, "what waits", listed(f.preview(second).DraftChanges), "a seen.txt, m setup.txt")
	equal(t, "the first run's diff", call(f, protocol.RunDiff, protocol.RunDiffParams{RunID: first.RunID}).Worktree, first.Worktree.Path)
	again := f.land(second)
	equal(t, "it saw the workspace", f.read("seen.txt"), "eight\nmine\n")
	equal(t, "its folder", exists(second.Worktree.Path), false)
	f.takeBack(again)
	f.takeBack(landed)
	equal(t, "undone", f.read("poem.txt"), poem)

	forked := f.goOn(protocol.RunResult{SessionID: fork.SessionID}, "true")
	equal(t, "a fork's new folder", exists(forked.Worktree.Path), true)
}

func TestWhatWasDiscardedLandsBesideANewDraft(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("echo old >old.txt")
	call(f, protocol.DraftDiscard, protocol.DraftDiscardParams{SessionID: run.SessionID})
	f.goOn(run, "echo new >new.txt")
	equal(t, "closed", call(f, protocol.DraftLand, protocol.DraftLandParams{SessionID: run.SessionID, Discarded: true}).Closed, false)
	equal(t, "the new draft", listed(f.land(run).DraftChanges), "a new.txt")
	equal(t, "both", f.read("old.txt")+f.read("new.txt"), "old\nnew\n")
}

func TestATaskLandsBesideUncommittedWorkAndGoesOn(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.edit("one", "ONE")
	run := call(f, protocol.TaskStart, protocol.TaskStartParams{
		Task:       protocol.Task{Goal: "echo new >new.txt", Worktree: true, Risk: protocol.RiskHigh},
		RunOptions: protocol.RunOptions{Wait: true, Verify: []string{"true"}},
	})
	contains(t, "the note", f.land(run).Notes[0], "differs from that in 1 file, by uncommitted or later work")
	equal(t, "a draft follows", f.goOn(run, "head -n 1 poem.txt >>new.txt").Worktree.Draft, true)
	f.land(run)
	equal(t, "landed", f.read("new.txt"), "new\nONE\n")
}
