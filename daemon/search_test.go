package daemon

import (
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func TestHitsLeadToTheirItems(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(
		calls(tool("file.read", `{"path":"docs/walrus.md"}`), shell("echo narwhal > $(echo orca | tr o a).txt"),
			tool("shell.exec", `{"command":["echo","dugong"]}`)),
		scripted.Reply{Deltas: []string{"It is a ", "manatee."}},
	), "[policy]\nmode = 'autonomous'")
	run := f.askAndWait("Which seal?")
	items := map[string]protocol.ViewItem{}
	for _, item := range call(f, protocol.SessionView, protocol.ViewParams{SessionID: run.SessionID}).Items {
		items[item.ID] = item
	}
	for query, want := range map[string]string{
		"seal": "question User", "manatee": "answer Answer", "walrus.md": "path file.read", "narwhal": "command shell.exec", "arca.txt": "path shell.exec",
		"dugong": "command shell.exec",
	} {
		hits := call(f, protocol.SessionsSearch, protocol.SearchParams{Query: query}).Hits
		if len(hits) != 1 {
			t.Fatalf("%s: %v", query, hits)
		}
		contains(t, query, string(hits[0].Kind)+" "+items[hits[0].ItemID].Title, want)
		equal(t, "the run", hits[0].RunID, run.RunID)
	}
	refused(f, protocol.SessionsSearch, protocol.SearchParams{Query: "a", Paging: protocol.Paging{Cursor: "x"}}, protocol.CodeMalformedRequest, "cursor")
}

func TestTheModelRecallsWithinItsMemoryScope(t *testing.T) {
	t.Parallel()
	var report protocol.RunResult
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		if strings.Contains(r.Question(), "count them") {
			return says("There are nine walruses. " + strings.Repeat("Padding. ", 4000) + "That is all.")
		}
		return scripted.Steps(calls(
			tool("history.read", `{"query":"walrus"}`), tool("history.read", `{"run_id":"`+report.RunID+`","offset":30000}`),
			tool("history.read", `{"run_id":"`+report.SessionID+`"}`),
		), says("done"))(r)
	})
	report = f.askAndWait("count them")
	f.askAndWait("What about the walrus?")
	for _, want := range []string{report.RunID, "nine walruses", "That is all.", "(finished): count them"} {
		contains(t, "the results", f.toldOfCalls(), want)
	}
	equal(t, "its own question is a hit", strings.Contains(f.toldOfCalls(), "What about"), false)

	call(f, protocol.TaskStart, protocol.TaskStartParams{Task: protocol.Task{Goal: "go", MemoryScope: protocol.MemoryTask}, RunOptions: protocol.RunOptions{Wait: true}})
	contains(t, "a narrower scope", f.toldOfCalls(), `there is no tool "history.read"`)
}

func TestTheModelsListOfRunsMarksCallsThatNeverRan(t *testing.T) {
	t.Parallel()
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		if strings.Contains(r.Question(), "recall") {
			return scripted.Steps(calls(tool("history.read", `{}`)), says("done"))(r)
		}
		return scripted.Steps(calls(readHello, tool("file.read", `{"path":".env"}`)), says("done"))(r)
	})
	f.askAndWait("read them")
	f.askAndWait("recall")
	contains(t, "the list", f.toldOfCalls(), `  file.read {"path":"hello.txt"}`+"\n"+`  (not run) file.read {"path":".env"}`)
}
