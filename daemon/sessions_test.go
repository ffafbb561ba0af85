package daemon

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/ledger"
	"plato/protocol"
)

func TestSessionsPageByActivity(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	first := f.askAndWait("a")
	f.askAndWait("b")
	f.askAndWait("c")
	empty := call(f, protocol.SessionNew, protocol.Empty{})
	f.followUp(first.SessionID, "d")
	var questions []string
	for params := (protocol.SessionsListParams{Paging: protocol.Paging{Limit: 2}}); ; {
		page := call(f, protocol.SessionsList, params)
		for _, session := range page.Sessions {
			questions = append(questions, session.LatestQuestion)
		}
		if params.Cursor = page.NextCursor; params.Cursor == "" {
			break
		}
	}
	equal(t, "order", strings.Join(questions, ""), "dcb")
	equal(t, "with the empty one", call(f, protocol.SessionsList, protocol.SessionsListParams{All: true}).Sessions[1].SessionID, empty.SessionID)
	equal(t, "by an earlier run's prefix", call(f, protocol.SessionsList, protocol.SessionsListParams{Prefix: first.RunID[4:12]}).Sessions[0].RunID, first.RunID)
	refused(f, protocol.SessionsList, protocol.SessionsListParams{Paging: protocol.Paging{Cursor: "x"}}, protocol.CodeMalformedRequest, "cursor")
}

func TestTranscriptPagesAddUpToTheWhole(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(readHello), says("done")))
	session := f.askAndWait("one").SessionID
	f.followUp(session, "two")
	entries := func(result protocol.TranscriptResult) (all []string) {
		for _, run := range result.Typed.Runs {
			for _, entry := range run.Entries {
				all = append(all, fmt.Sprint(run.SessionIndex, string(must(protocol.Marshal(entry)))))
			}
		}
		return all
	}
	whole := entries(call(f, protocol.TranscriptRead, protocol.TranscriptParams{SessionID: session}))
	equal(t, "entries", len(whole), 10)
	for limit := range uint32(11) {
		var paged []string
		for params := (protocol.TranscriptParams{SessionID: session, Paging: protocol.Paging{Limit: limit + 1}}); ; {
			page := call(f, protocol.TranscriptRead, params)
			paged = append(entries(page), paged...)
			if params.Cursor = page.NextCursor; params.Cursor == "" {
				break
			}
		}
		if !slices.Equal(paged, whole) {
			t.Errorf("pages of %d give %v", limit+1, paged)
		}
	}
}

func TestForkGoesItsOwnWayAndOutlivesItsParent(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(calls(readHello), says("done")))
	first := f.askAndWait("one")
	f.followUp(first.SessionID, "a secret")
	fork := call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: first.SessionID, AtRun: first.RunID})
	call(f, protocol.SessionDelete, protocol.SessionRef{SessionID: first.SessionID})
	refused(f, protocol.EventsStream, protocol.EventsStreamParams{RunID: first.RunID}, protocol.CodeNotFound, first.RunID)
	f.followUp(fork.SessionID, "two")
	equal(t, "questions", f.lastRequest().Messages[0].Text+f.lastRequest().Messages[4].Text, "onetwo")

	audit := call(f, protocol.LedgerAudit, protocol.AuditParams{})
	equal(t, "audit", fmt.Sprint(audit.OK, audit.Chains, len(audit.Changes)), "true 2 1")
	l := must(ledger.OpenReadOnly(f.options.Workspace.LedgerPath()))
	defer l.Close()
	matched, anomaly := VerifyRequests(l, fork.SessionID)
	equal(t, "requests rebuilt", fmt.Sprint(matched, anomaly), "4 <nil>")
}

func TestActiveSessionIsNeitherDeletedNorForkedMidRun(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(scripted.Reply{Hang: true}))
	run := f.ask("go")
	refused(f, protocol.SessionDelete, protocol.SessionRef{SessionID: run.SessionID}, protocol.CodeOverload, run.RunID)
	refused(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: run.SessionID}, protocol.CodeOverload, run.RunID)
	refused(f, protocol.SessionDelete, protocol.SessionRef{}, protocol.CodeNotFound, "session")
}

func TestForkKeepsALockAndIsOneChangeToWatchers(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	run := f.askAutonomously()
	f.finish(run.RunID, protocol.StatusFinished)
	f.followUp(run.SessionID, "more")
	call(f, protocol.SessionMode, protocol.SessionModeParams{SessionID: run.SessionID, Mode: protocol.ModeLocked})
	var seen []string
	for update, err := range f.client.Watch(f.ctx) {
		if err != nil {
			t.Fatal(err)
		}
		if update.Snapshot != nil {
			call(f, protocol.SessionFork, protocol.SessionForkParams{SessionID: run.SessionID, AtRun: run.RunID})
			continue
		}
		equal(t, "mode", update.Change.Session.Mode, protocol.ModeLocked)
		if seen = append(seen, must(update.Change.Event.Decode()).Body.EventName()); len(seen) == 2 {
			break
		}
	}
	equal(t, "changes", strings.Join(seen, " "), "session_created session_configured")
}
