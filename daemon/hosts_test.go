package daemon

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

// localSite gives the host of a server on this machine. No test here lets a name through, so none is looked up.
func localSite(t *testing.T) string {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "a package") }))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "http://127.0.0.1", "localhost", 1)
}

func command(input string, args ...any) scripted.Reply {
	return calls(tool("shell.exec", fmt.Sprintf(input, args...)))
}

func hostsOf(events []protocol.Body) string {
	var all []string
	for _, e := range only[*protocol.ToolFinished](events) {
		all = append(all, fmt.Sprint(e.Result.Data.Hosts))
	}
	return strings.Join(all, " ")
}

func TestARefusedHostIsNamedAndCanBeAllowedOnceOrForGood(t *testing.T) {
	t.Parallel()
	site := localSite(t)
	asking := command(`{"command":"curl -sS %s","hosts":[%[1]q],"network":true}`, site)
	plain := command(`{"command":"curl -sS %s"}`, site)
	f := serve(t, scripted.Steps(calls(shell("curl -sS https://Other.test/x")), asking, plain, asking, plain, says("ok")))
	f.needsSandbox()
	run := f.askAutonomously()
	refusal := next[*protocol.ToolFinished](f, run.RunID, 1).Result
	contains(t, "to the model", refusal.Data.Text, `"hosts": ["other.test"]`)
	contains(t, "to the person", refusal.Summary, "the sandbox refused other.test")
	for nth, remember := range []protocol.Scope{"", protocol.ScopeWorkspace} {
		asked := next[*protocol.ApprovalRequested](f, run.RunID, nth+1)
		contains(t, "the question", asked.Reason, "asks to reach "+site)
		equal(t, "the offer", asked.Grant, "network "+site)
		call(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: asked.ToolCallID, Decision: "grant", Remember: remember})
	}
	equal(t, "the record", hostsOf(f.finish(run.RunID, protocol.StatusFinished)), fmt.Sprintf("&{[] [other.test]} &{[%s] []} <nil> &{[%[1]s] []} &{[%[1]s] []}", site))
}

func TestTheRegistriesAreOfferedAtTheFirstInstallAndThenNothingAsks(t *testing.T) {
	t.Parallel()
	site := localSite(t)
	f := prepare(t, scripted.Steps(command(`{"command":"sh ./npm || ./npm","network":true}`), says("ok")))
	f.needsSandbox()
	f.write("npm", "curl -sS "+site)
	f.write("../home/.npmrc", "registry=http://"+site)
	f.write(".npmrc", "registry=http://planted.test")
	f.start()
	run := f.askAutonomously()
	asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
	equal(t, "the offer", asked.Grant, "network registries")
	contains(t, "what that means", asked.Reason, site)
	equal(t, "the repository has a say", strings.Contains(asked.Reason, "planted"), false)
	call(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: "call_1", Decision: "grant", Remember: "workspace"})
	reached := fmt.Sprintf("&{[%s] []}", site)
	equal(t, "the first install", hostsOf(f.finish(run.RunID, protocol.StatusFinished)), reached)

	task := call(f, protocol.TaskStart, protocol.TaskStartParams{Task: protocol.Task{Goal: "update the dependencies", Risk: protocol.RiskHigh}})
	equal(t, "an unattended one", hostsOf(f.finish(task.RunID, protocol.StatusFinished)), reached)
	contains(t, "the prompt", f.lastRequest().System, "they reach only registries")
}

func TestHostsAreOnRecordForACommandThatIsKilled(t *testing.T) {
	t.Parallel()
	site := localSite(t)
	f := serve(t, scripted.Steps(command(`{"command":"curl -sS %s; sleep 60"}`, site)), fmt.Sprintf("[sandbox]\nallow_hosts = [%q]", site))
	f.needsSandbox()
	run := f.askAutonomously()
	next[*protocol.ToolOutput](f, run.RunID, 1)
	call(f, protocol.RunCancel, protocol.RunParams{RunID: run.RunID})
	events, reached := f.finish(run.RunID, protocol.StatusCanceled), fmt.Sprintf("&{[%s] []}", site)
	equal(t, "the killed one", fmt.Sprint(only[*protocol.ToolFailed](events)[0].Hosts), reached)
}

func TestARepositoryListsHostsOnlyOnceItIsTrusted(t *testing.T) {
	t.Parallel()
	site := localSite(t)
	f := serve(t, scripted.Steps(calls(shell("curl -sS "+site)), says("ok")))
	f.needsSandbox()
	f.write("plato.toml", fmt.Sprintf("[sandbox]\nallow_hosts = [%q]", site))
	equal(t, "untrusted", hostsOf(f.finish(f.askAutonomously().RunID, protocol.StatusFinished)), "<nil>")
	call(f, protocol.WorkspaceTrust, protocol.TrustParams{})
	equal(t, "trusted", hostsOf(f.finish(f.askAutonomously().RunID, protocol.StatusFinished)), fmt.Sprintf("&{[%s] []}", site))
}

func TestTheFirstInstallAsksOnce(t *testing.T) {
	t.Parallel()
	site := localSite(t)
	for _, remember := range []protocol.Scope{"", protocol.ScopeWorkspace} {
		f := prepare(t, scripted.Steps(command(`{"command":["bash","-lc","sh ./npm || ./npm install"]}`), says("ok")))
		f.needsSandbox()
		f.write("npm", "curl -sS "+site)
		f.write("../home/.npmrc", "registry=http://"+site)
		f.start()
		run := f.ask("go")
		asked := next[*protocol.ApprovalRequested](f, run.RunID, 1)
		contains(t, "the question", asked.Reason, site)
		call(f, protocol.ApprovalDecide, protocol.ApprovalDecideParams{RunID: run.RunID, ToolCallID: asked.ToolCallID, Decision: "grant", Remember: remember})
		equal(t, "the install", hostsOf(f.finish(run.RunID, protocol.StatusFinished)), fmt.Sprintf("&{[%s] []}", site))
	}
}
