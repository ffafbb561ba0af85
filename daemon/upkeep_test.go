package daemon

import (
	"crypto/rand"
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func TestAPersonSeesAndStopsAJobAndTheModelHearsOfIt(t *testing.T) {
	t.Parallel()
	f, run, id := runsCommands(t)
	job := run(`shell.exec {"command":"echo listening; sleep 600","background":true}`).Job.ID
	listed := call(f, protocol.JobsList, protocol.JobsListParams{})
	equal(t, "the job", listed.Jobs[0].JobID+" "+listed.Jobs[0].SessionID, job+" "+id)
	equal(t, "the status", len(call(f, protocol.DaemonStatus, protocol.Empty{}).Jobs), 1)
	equal(t, "its output", call(f, protocol.JobsShow, protocol.JobParams{JobID: job[4:9]}).Output, "listening\n")
	refused(f, protocol.JobsStop, protocol.JobParams{JobID: "job_0"}, protocol.CodeNotFound, "no job")
	contains(t, "why it is not pruned", call(f, protocol.LedgerPrune, everything(false)).Kept[0].Reason, "background command")

	news := make(chan protocol.JobsResult)
	go func() { news <- call(f, protocol.JobsList, protocol.JobsListParams{After: listed.Revision}) }()
	call(f, protocol.JobsStop, protocol.JobParams{JobID: job})
	contains(t, "the news", (<-news).Jobs[0].Outcome, "the user stopped it")
	f.followUp(id, "news?")
	contains(t, "what the model heard", toldIn(f.lastRequest()), "the user stopped it")
}

func everything(undoOnly bool) protocol.PruneParams {
	return protocol.PruneParams{BeforeMS: math.MaxInt32 * 1e4, UndoOnly: undoOnly, DryRun: true}
}

func agreed(would protocol.PruneResult, undoOnly bool) protocol.PruneParams {
	params := everything(undoOnly)
	params.DryRun, params.Fingerprint = false, would.Fingerprint
	return params
}

func TestDroppingUndoDataFreesTheDiskAndKeepsTheTranscript(t *testing.T) {
	t.Parallel()
	f, run, id := runsCommands(t)
	var bulk strings.Builder
	for bulk.Len() < 800_000 {
		bulk.WriteString(rand.Text() + "\n")
	}
	f.write("data.txt", bulk.String())
	run(`shell.exec {"command":"echo small >data.txt"}`)
	last := protocol.RunDiffParams{RunID: call(f, protocol.SessionsList, protocol.SessionsListParams{}).Sessions[0].RunID}
	f.restart()

	would := call(f, protocol.LedgerPrune, everything(true))
	done := call(f, protocol.LedgerPrune, agreed(would, true))
	if size := call(f, protocol.LedgerSize, protocol.Empty{}).LedgerBytes; would.Bytes < 800_000 || done.Bytes < 700_000 || size > 500_000 {
		t.Errorf("%d bytes were to go and %d went, which leaves %d: %v", would.Bytes, done.Bytes, size, done.Warnings)
	}
	file := call(f, protocol.RunDiff, last).Files[0]
	contains(t, "the diff", file.Diff, "plato prune")
	equal(t, "its standing", fmt.Sprint(file.Standing, " ", file.Pruned), "conflict true")
	refused(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: last}, protocol.CodeNotFound, "plato prune")
	equal(t, "the file", f.read("data.txt"), "small\n")
	equal(t, "the audit", call(f, protocol.LedgerAudit, protocol.AuditParams{}).OK, true)
	equal(t, "what is left to drop", len(call(f, protocol.LedgerPrune, everything(true)).Sessions), 0)
	equal(t, "a follow-up", f.followUp(id, "more").Status, protocol.StatusFinished)
}

func TestAPruneTakesOnlyWhatWasShownAndNothingThatWaits(t *testing.T) {
	t.Parallel()
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		if r.Question() == "write" {
			return calls(tool("file.write", `{"path":"a","content":"a"}`))
		}
		return says("done")
	})
	old, waiting := f.askAndWait("q"), call(f, protocol.RunStart, protocol.RunStartParams{Question: "write"})
	next[*protocol.ApprovalRequested](f, waiting.RunID, 1)
	equal(t, "what is old", len(call(f, protocol.LedgerPrune, protocol.PruneParams{BeforeMS: 1, DryRun: true}).Sessions), 0)
	refused(f, protocol.LedgerPrune, protocol.PruneParams{BeforeMS: 1}, protocol.CodeMalformedRequest, "fingerprint")
	shown := call(f, protocol.LedgerPrune, everything(false))
	f.askAndWait("another")
	refused(f, protocol.LedgerPrune, agreed(shown, false), protocol.CodeConflict, "nothing was pruned")

	done := call(f, protocol.LedgerPrune, agreed(call(f, protocol.LedgerPrune, everything(false)), false))
	equal(t, "the first to go", done.Sessions[0].SessionID, old.SessionID)
	left := call(f, protocol.SessionsList, protocol.SessionsListParams{}).Sessions
	equal(t, "the sessions left", len(left), 1)
	equal(t, "the one kept", done.Kept[0].SessionID, left[0].SessionID)
	equal(t, "the audit", call(f, protocol.LedgerAudit, protocol.AuditParams{}).OK, true)
}

func TestAPruneKeepsADraftUntilItsWorkHasLanded(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("echo more >>poem.txt")
	for _, undoOnly := range []bool{true, false} {
		done := call(f, protocol.LedgerPrune, agreed(call(f, protocol.LedgerPrune, everything(undoOnly)), undoOnly))
		equal(t, "the one kept", done.Kept[0].SessionID, run.SessionID)
	}
	f.land(run)
	done := call(f, protocol.LedgerPrune, agreed(call(f, protocol.LedgerPrune, everything(false)), false))
	equal(t, "the one that went", done.Sessions[0].SessionID, run.SessionID)
	contains(t, "the work", f.read("poem.txt"), "more")
}

func TestAPruneNamesTheFolderThatADraftLeft(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	run := f.draft("echo more >>poem.txt; echo made >new.log")
	f.land(run)
	would := call(f, protocol.LedgerPrune, everything(false))
	for _, result := range []protocol.PruneResult{would, call(f, protocol.LedgerPrune, agreed(would, false))} {
		contains(t, "the warnings", strings.Join(result.Warnings, " "), run.Worktree.Path+".kept")
	}
	equal(t, "kept", keptOf(run), "new.log")
}

var bulkFiles = flag.Int("bulk", 20, "how many files of 100 kB the run replaces that is then pruned")

func TestAPruneGivesBackTheMirrorTheVaultAndTheOutput(t *testing.T) {
	t.Parallel()
	for _, undoOnly := range []bool{false, true} {
		t.Run(fmt.Sprint("undo only ", undoOnly), func(t *testing.T) {
			f := drafting(t)
			for i := range *bulkFiles {
				noise := make([]byte, 100_000)
				rand.Read(noise)
				f.write(fmt.Sprint("bulk/", i), string(noise))
			}
			f.git("checkout", "-qb", "side")
			f.git("add", "bulk")
			f.git("commit", "-qm", "bulk")
			f.git("checkout", "-qb", "rest", "HEAD~")
			f.git("restore", "--source=side", "bulk")
			f.askAndWait(`for file in bulk/*; do echo small >$file; done; git branch -qD side; seq 100000`)
			f.git("reflog", "expire", "--expire=now", "--all")
			f.git("gc", "-q", "--prune=now")

			bulk, before := int64(*bulkFiles)*100_000, call(f, protocol.LedgerSize, protocol.Empty{})
			done := call(f, protocol.LedgerPrune, agreed(call(f, protocol.LedgerPrune, everything(undoOnly)), undoOnly))
			after := call(f, protocol.LedgerSize, protocol.Empty{})
			t.Logf("from %+v to %+v", before, after)
			if before.UndoBytes < 2*bulk || before.OutputBytes == 0 || after.UndoBytes > bulk/10 || after.LedgerBytes > bulk/2 || (after.OutputBytes > 0) != undoOnly {
				t.Errorf("the room was not given back: %v", done.Warnings)
			}

			// The copies that were moved still serve, in this daemon and in the next.
			for _, between := range []func(){func() {}, f.restart} {
				between()
				run := f.askAndWait("rm poem.txt bulk/0")
				call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: run.RunID}})
				equal(t, "the files", f.read("poem.txt")+f.read("bulk/0"), poem+"small\n")
			}
		})
	}
}

func TestAJobInADraftIsListedShownAndStopped(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(tool("shell.exec", `{"command":"echo listening; sleep 600","background":true}`)), says("done")), allowCommands)
	f.commitAll()
	run := f.draft("serve")
	job := call(f, protocol.JobsList, protocol.JobsListParams{}).Jobs[0]
	equal(t, "the job", fmt.Sprint(job.SessionID, job.Worktree, job.Running), fmt.Sprint(run.SessionID, run.Worktree.Path, true))
	equal(t, "the status", len(call(f, protocol.DaemonStatus, protocol.Empty{}).Jobs), 1)
	contains(t, "why it is not pruned", call(f, protocol.LedgerPrune, agreed(call(f, protocol.LedgerPrune, everything(false)), false)).Kept[0].Reason, "background command")
	equal(t, "its output", call(f, protocol.JobsShow, protocol.JobParams{JobID: job.JobID}).Output, "listening\n")
	contains(t, "its end", call(f, protocol.JobsStop, protocol.JobParams{JobID: job.JobID}).Outcome, "the user stopped it")
	equal(t, "what runs", len(call(f, protocol.DaemonStatus, protocol.Empty{}).Jobs), 0)
	f.followUp(run.SessionID, "news?")
	contains(t, "what the model heard", toldIn(f.lastRequest()), "the user stopped it")
}
