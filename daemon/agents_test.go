package daemon

import (
	"fmt"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

// withAgent serves a workspace whose agent "sh" is a shell script.
func withAgent(t *testing.T, script string, config ...string) *fixture {
	return serve(t, scripted.Echo, append(config, fmt.Sprintf("[agents.sh]\ncommand = 'sh'\nargs = ['-c', '''%s''']", script))...)
}

func streamed(events []protocol.Body, stream string) (text string) {
	for _, output := range only[*protocol.ToolOutput](events) {
		if output.Stream == stream {
			text += output.Text
		}
	}
	return text
}

func TestAnOutsideAgentIsARunLikeAnyOther(t *testing.T) {
	t.Parallel()
	f := withAgent(t, `cat > brief.txt; printf '\303'; echo working >&2; printf '\251 %s\n' "key:$TEST_KEY"`)
	f.write("web/keep", "")
	run := call(f, protocol.TaskStart, protocol.TaskStartParams{
		Task: protocol.Task{Goal: "Tidy $(up).", Agent: "sh", Workdir: "web", Purpose: "Order."}, RunOptions: protocol.RunOptions{Wait: true},
	})
	equal(t, "the result", fmt.Sprintf("%s%s%d", *run.FinalAnswer, run.Agent.Output, run.Agent.ExitCode), "é key:\né key:\n0")
	events := f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "streams", streamed(events, "")+"|"+streamed(events, protocol.StreamErrors), "é key:\n|working\n")
	contains(t, "its stdin", f.read("web/brief.txt"), "Goal: Tidy $(up).")
	contains(t, "its stdin", f.read("web/brief.txt"), "Purpose: Order.")
	equal(t, "model calls", len(f.model.Requests()), 0)

	call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: run.RunID}})
	equal(t, "after an undo", f.read("web/brief.txt"), "<absent>")
	f.followUp(run.SessionID, "What did it say?")
	contains(t, "what Plato's model is told later", told(f.lastRequest()), "<tool_data>\né key:")
}

func TestAnOutsideAgentStreamsMoreThanACommand(t *testing.T) {
	t.Parallel()
	f := withAgent(t, `yes 漢字 | head -n 100000`)
	run := call(f, protocol.TaskStart, protocol.TaskStartParams{Task: protocol.Task{Goal: "Talk.", Agent: "sh"}})
	if got := streamed(f.finish(run.RunID, protocol.StatusFinished), ""); got != strings.Repeat("漢字\n", 100000) {
		t.Errorf("%d bytes were streamed, ending in %q", len(got), got[max(0, len(got)-80):])
	}
}

func TestAnOutsideAgentThatFails(t *testing.T) {
	t.Parallel()
	f := withAgent(t, `echo half; exit 3`)
	run := f.task(protocol.Task{Goal: "go", Agent: "sh"})
	f.finish(run.RunID, protocol.StatusFailed)
	read := call(f, protocol.TranscriptRead, protocol.TranscriptParams{RunID: run.RunID})
	equal(t, "its end", fmt.Sprint(read.Reason, "; ", read.Agent.Output, read.Agent.ExitCode, read.FinalAnswer), "the agent sh exited with code 3; half\n3 <nil>")
}

func TestAnOutsideAgentIsAskedToEnd(t *testing.T) {
	t.Parallel()
	const script = `trap 'echo bye > bye.txt; exit' TERM; echo ready; sleep 600 & wait`
	for status, end := range map[protocol.Status]func(f *fixture, runID string){
		protocol.StatusCanceled:    func(f *fixture, runID string) { call(f, protocol.RunCancel, protocol.RunParams{RunID: runID}) },
		protocol.StatusInterrupted: func(f *fixture, _ string) { f.restart() },
	} {
		f := withAgent(t, script)
		run := f.task(protocol.Task{Goal: "go", Agent: "sh"})
		next[*protocol.ToolOutput](f, run.RunID, 1)
		refused(f, protocol.TaskStart, protocol.TaskStartParams{Task: protocol.Task{Goal: "go", Agent: "sh"}}, protocol.CodeOverload, run.RunID)
		end(f, run.RunID)
		f.finish(run.RunID, status)
		equal(t, "its last act", f.read("bye.txt"), "bye\n")
		equal(t, "its diff", len(call(f, protocol.RunDiff, protocol.RunDiffParams{RunID: run.RunID}).Files), 1)
		if status == protocol.StatusInterrupted {
			call(f, protocol.RunResume, protocol.RunResumeParams{RunID: run.RunID})
			equal(t, "times that it was started", len(only[*protocol.ToolStarted](f.finish(run.RunID, protocol.StatusFailed))), 1)
		}
	}
}

func TestAnOutsideAgentTimesOut(t *testing.T) {
	t.Parallel()
	f := withAgent(t, `sleep 600`)
	refused(f, protocol.TaskStart, protocol.TaskStartParams{
		Task: protocol.Task{Goal: "go", Agent: "sh", TimeoutMS: new(uint32(100))}, RunOptions: protocol.RunOptions{Wait: true},
	}, protocol.CodeRunFailed, "timed out")
}

func TestAnOutsideAgentAtLowRiskOnlyReads(t *testing.T) {
	t.Parallel()
	f := withAgent(t, `head -n 1; cat hello.txt; echo x > new.txt; true`)
	f.needsSandbox()
	equal(t, "its output", f.answer(f.task(protocol.Task{Goal: "go", Agent: "sh", RoleScope: protocol.RolePublic}).RunID), "Goal: go\nhello\n")
	equal(t, "its file", f.read("new.txt"), "<absent>")
}

func TestRulesHoldForOutsideAgents(t *testing.T) {
	t.Parallel()
	f := withAgent(t, `echo ran`, "[policy]\nask = ['agent.run']")
	run := f.task(protocol.Task{Goal: "go", Agent: "sh"})
	equal(t, "the preview", next[*protocol.ApprovalRequested](f, run.RunID, 1).ApprovalPreview, "sh -c echo ran")
	f.restart()
	f.decide(run.RunID, "call_1", protocol.DecisionGrant, "")
	equal(t, "its output", strings.TrimSpace(f.answer(run.RunID)), "ran")
}

func TestASandboxedAgentKeepsToItsFolder(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo, "[agents.sh]\ncommand = 'sh'\nargs = ['-c', 'echo x > in.txt; echo x > ../out.txt; true']\nsandboxed = true")
	f.needsSandbox()
	f.write("web/keep", "")
	run := f.task(protocol.Task{Goal: "go", Agent: "sh", Workdir: "web"})
	f.finish(run.RunID, protocol.StatusFinished)
	equal(t, "files and warnings", fmt.Sprint(f.read("web/in.txt"), f.read("out.txt"), run.Warnings), "x\n<absent>[]")
}

func TestTasksSideBySideKeepTheirChangesApart(t *testing.T) {
	t.Parallel()
	for _, sandboxed := range []string{"", "\nsandboxed = true"} {
		const script = `echo x > mine.txt; echo ready; [ -e keep ] || until [ -e ../done ]; do sleep 0.01; done`
		f := serve(t, scripted.Echo, fmt.Sprintf("[agents.sh]\ncommand = 'sh'\nargs = ['-c', '%s']%s", script, sandboxed))
		if sandboxed != "" {
			f.needsSandbox()
		}
		f.write("web/slow", "")
		f.write("api/keep", "")
		slow := f.task(protocol.Task{Goal: "go", Agent: "sh", Workdir: "web"})
		equal(t, "it is warned of", strings.Contains(fmt.Sprint(slow.Warnings), "only told its envelope"), sandboxed == "")
		next[*protocol.ToolOutput](f, slow.RunID, 1)
		f.finish(f.task(protocol.Task{Goal: "go", Agent: "sh", Workdir: "api"}).RunID, protocol.StatusFinished)
		f.write("done", "")
		f.finish(slow.RunID, protocol.StatusFinished)
		call(f, protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: slow.RunID}})
		equal(t, "after an undo", f.read("web/mine.txt")+f.read("api/mine.txt"), "<absent>x\n")
		equal(t, "a file in nobody's folder stays", f.read("done") == "", sandboxed != "")
	}
}
