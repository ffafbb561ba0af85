package web

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"plato/conformance/internal/harness"
	"plato/conformance/scripted"
	"plato/protocol"
)

func TestCodesHaveTheirStatuses(t *testing.T) {
	g := serve(t, newSite(t, scripted.Steps(scripted.Reply{Hang: true})))
	busy := call(g, protocol.RunStart, protocol.RunStartParams{Question: "wait"})
	for _, test := range []struct {
		body   string
		status int
		code   protocol.Code
	}{
		{"{\r\n  \"v\": 1,\n  \"kind\": \"request\",\n  \"method\": \"sessions.list\"\n}\n", 200, ""},
		{"", 400, protocol.CodeMalformedRequest},
		{request(protocol.DaemonStatus, protocol.Empty{}) + "\n" + request(protocol.DaemonShutdown, protocol.Empty{}), 400, protocol.CodeMalformedRequest},
		{`{"v":1,"kind":"request","method":"run/start","params":{"question":"a","question":"b"}}`, 400, protocol.CodeMalformedRequest},
		{`{"v":1,"kind":"request","method":"run/start","params":[]}`, 400, protocol.CodeMalformedRequest},
		{`{"v":2,"kind":"request","method":"hello"}`, 400, protocol.CodeUnsupportedVersion},
		{`{"v":1,"kind":"request","method":"nothing"}`, 400, protocol.CodeUnsupportedMethod},
		{request(protocol.SessionFollow, protocol.ViewParams{SessionID: busy.SessionID}), 400, protocol.CodeUnsupportedMethod},
		{request(protocol.WorkspaceWatch, protocol.Empty{}), 400, protocol.CodeUnsupportedMethod},
		{`{"v":1,"id":"a","kind":"request","method":"messages/subscribe"}`, 400, protocol.CodeUnsupportedMethod},
		{request(protocol.RunCancel, protocol.RunParams{RunID: "run_none"}), 404, protocol.CodeNotFound},
		{request(protocol.MessageAppend, protocol.MessageAppendParams{Message: "more", SessionID: &busy.SessionID}), 409, protocol.CodeOverload},
		{request(protocol.Hello, protocol.HelloParams{WorkspaceRoot: "/", WorkspaceID: "other"}), 409, protocol.CodeWorkspaceMismatch},
	} {
		g.expect(g.post(test.body), test.status, test.code)
	}
	for _, path := range []string{"/v1/call", "/v1/nothing", "/state/", "/state"} {
		g.expect(g.send("GET", path, nil), 404, protocol.CodeNotFound)
	}
}

func TestBodiesAreBounded(t *testing.T) {
	g := serve(t, newSite(t, scripted.Echo))
	status := request(protocol.DaemonStatus, protocol.Empty{})
	longest := status + strings.Repeat(" ", 15<<20-len(status))
	g.expect(g.post(longest), http.StatusOK, "")
	g.expect(g.post(longest+" ", "Expect", "100-continue"), http.StatusRequestEntityTooLarge, "too_large")
	ofUnknownLength := io.MultiReader(strings.NewReader(longest + " "))
	g.expect(g.send(http.MethodPost, "/v1/call", ofUnknownLength), http.StatusRequestEntityTooLarge, "too_large")
}

func TestACallStartsTheDaemonOrSaysWhyNot(t *testing.T) {
	g := serve(t, newSite(t, scripted.Echo))
	first := call(g, protocol.DaemonStatus, protocol.Empty{})
	g.site.Run("plato", "stop")
	if next := call(g, protocol.DaemonStatus, protocol.Empty{}); next.PID == first.PID {
		t.Errorf("want a new daemon, got pid %d again", next.PID)
	}

	g.site.Run("plato", "stop")
	must(t, os.WriteFile(first.LedgerPath, []byte(strings.Repeat("no ledger\n", 1000)), 0o600))
	for _, route := range routes {
		got := g.send(route[0], route[1], strings.NewReader(request(protocol.DaemonStatus, protocol.Empty{})))
		if refusal := g.expect(got, http.StatusServiceUnavailable, "daemon_unavailable").Error; !strings.Contains(refusal.Message, "daemon.log") {
			t.Errorf("want the log to be named, got: %v", refusal)
		}
	}
}

func TestARunHasTheGatewaysEnvironmentAndOutlivesIt(t *testing.T) {
	site := newSite(t, scripted.Steps(scripted.Reply{Calls: []scripted.Call{harness.Call("file.write", "path", "a", "content", "b")}}))
	must(t, site.Configure(`api_key_env = "LATE_KEY"`))
	_, err := site.Start()
	must(t, err)
	site.Env["LATE_KEY"] = "only-the-gateway-has-it"
	g := serve(t, site)

	withOwn := protocol.RunStartParams{Question: "write", RunOptions: protocol.RunOptions{Env: protocol.Env{"PLATO_CONFIG": site.ConfigPath}}}
	g.expect(g.post(request(protocol.RunStart, withOwn)), http.StatusConflict, protocol.CodeRunFailed)
	run := call(g, protocol.RunStart, protocol.RunStartParams{Question: "write"})
	g.follow(run.RunID).until("approval_requested")
	g.interrupt()
	if waiting := site.Run("plato", "approvals", "--json"); !strings.Contains(waiting.Stdout, run.RunID) {
		t.Errorf("want the run to wait still, got %+v", waiting)
	}
}

func TestAFarDaemonIsServedThroughVia(t *testing.T) {
	site := newSite(t, scripted.Echo)
	g := serve(t, site, "--via", site.Command("plato").Path+" proxy")
	run := call(g, protocol.RunStart, protocol.RunStartParams{Question: "far away"})
	g.follow(run.RunID).until("You asked: far away")
}
