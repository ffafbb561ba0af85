package daemon

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/daemon/internal/config"
	"plato/daemon/internal/tools/mcp/mcptest"
	"plato/protocol"
)

const storedKey = "sk-stored-0123456789abcdef"

// serveLogins keeps the system's key store out of a test. The fixture's own key is not set.
func serveLogins(t *testing.T, script scripted.Script, config ...string) *fixture {
	f := prepare(t, script, config...)
	f.options.Env["PLATO_KEY_STORE"] = "file"
	f.options.Env["OLLAMA_HOST"] = f.model.URL + "/none"
	delete(f.options.Env, "TEST_KEY")
	f.start()
	return f
}

func keyFor(name, key string) protocol.LoginKeyParams {
	return protocol.LoginKeyParams{LoginParams: protocol.LoginParams{Name: name}, Key: key}
}

func TestAKeyIsTriedKeptUsedAndForgotten(t *testing.T) {
	t.Parallel()
	f := serveLogins(t, func(request *scripted.Request) scripted.Reply {
		if key := request.Header.Get("X-Api-Key"); key != storedKey {
			return scripted.Reply{Status: 401, Body: `{"error":{"message":"no such key: ` + key + `"}}`}
		}
		return says("pong")
	})
	f.write("../home/.config/plato/config.toml", "")
	refused(f, protocol.RunStart, protocol.RunStartParams{Question: "Hi"}, protocol.CodeRunFailed, "plato login")

	wrong, right := keyFor("Anthropic", "sk-wrong-0123456789abcdef"), keyFor("anthropic", " \""+storedKey+"\"\r")
	wrong.URL, right.URL = f.model.URL, f.model.URL
	refused(f, protocol.LoginKey, wrong, protocol.CodeRunFailed, "not kept")
	refused(f, protocol.LoginKey, keyFor("ollama", storedKey), protocol.CodeRunFailed, "give one of openai")
	refused(f, protocol.LoginKey, keyFor("azure", storedKey), protocol.CodeRunFailed, "--url")
	refused(f, protocol.LoginForget, wrong.LoginParams, protocol.CodeNotFound, "no login")

	kept := call(f, protocol.LoginKey, right)
	equal(t, "the login", fmt.Sprint(kept.Name, " ", kept.Kept, kept.Warnings), "anthropic file[]")
	f.restart()
	f.finish(f.ask("Hi").RunID, protocol.StatusFinished)
	contains(t, "the config", fmt.Sprint(call(f, protocol.ConfigExplain, protocol.ConfigParams{}).Settings), `{provider.kind "anthropic" plato login}`)
	contains(t, "the list", fmt.Sprint(call(f, protocol.LoginList, protocol.ConfigParams{}).Logins), fmt.Sprint(kept.Login))
	equal(t, "a key in the workspace's state", f.stored(storedKey) || f.stored(wrong.Key), false)

	call(f, protocol.LoginForget, right.LoginParams)
	refused(f, protocol.RunStart, protocol.RunStartParams{Question: "Hi"}, protocol.CodeRunFailed, "no model found")
	equal(t, "the key in the file", strings.Contains(string(must(os.ReadFile(kept.File))), storedKey), false)
}

func TestAStoredKeyIsMaskedAndOutOfReach(t *testing.T) {
	t.Parallel()
	const file = "~/.local/state/plato-agent/logins/credentials.json"
	f := serveLogins(t, scripted.Sequence(says("pong"),
		calls(tool("file.read", `{"path":"notes.txt"}`), tool("file.read", `{"path":"`+file+`"}`), shell("cat "+file+"; echo copy=$COPY")), says("Done.")),
		"[policy]\nmode = 'autonomous'")
	f.needsSandbox()
	kept := call(f, protocol.LoginKey, keyFor("openai", storedKey))
	equal(t, "the file", kept.File, f.options.Env["HOME"]+file[1:])
	f.write("notes.txt", "key: "+storedKey)
	f.write("AGENTS.md", "Use "+storedKey)
	env := protocol.Env{"HOME": f.options.Env["HOME"], "PATH": f.options.Env["PATH"], "COPY": storedKey}
	f.finish(call(f, protocol.RunStart, protocol.RunStartParams{Question: "Look", RunOptions: protocol.RunOptions{Env: env}}).RunID, protocol.StatusFinished)
	equal(t, "the key sent", f.lastRequest().Header.Get("Authorization"), "Bearer "+storedKey)
	told := f.toldOfCalls()
	contains(t, "the results", told, "key: [masked secret]")
	contains(t, "the results", told, "copy=\n")
	equal(t, "the file was read: "+told, strings.Contains(told, `"address"`), false)
	equal(t, "the model was told the key", strings.Contains(string(f.lastRequest().Body), storedKey), false)
	// Not all of the state: undo has its copies of the user's own files.
	for _, file := range must(filepath.Glob(f.options.Workspace.LedgerPath() + "*")) {
		equal(t, "the key in "+file, strings.Contains(string(must(os.ReadFile(file))), storedKey), false)
	}
}

// guardedFixture has a model that calls the server "test" once in each run.
func guardedFixture(t *testing.T, lifetime int) (*fixture, *mcptest.Guarded) {
	server := mcptest.NewGuarded(lifetime)
	t.Cleanup(server.Close)
	f := serveLogins(t, scripted.Steps(mcpCall("whoami", ""), says("Done.")), allowMCP, fmt.Sprintf("[mcp.test]\nurl = '%s/mcp'", server.URL))
	untried := keyFor("openai", storedKey)
	untried.Untried = true
	call(f, protocol.LoginKey, untried)
	return f, server
}

var toTest = protocol.LoginStartParams{LoginParams: protocol.LoginParams{Name: "mcp.test"}}

// visit is a browser that follows no redirect.
func visit(address string) (status int, next string) {
	request := must(http.NewRequest(http.MethodGet, address, nil))
	response := must((&http.Transport{DisableKeepAlives: true}).RoundTrip(request)) //nolint:bodyclose // on the next line
	response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

func TestAServersLoginIsRenewedUntilItEnds(t *testing.T) {
	t.Parallel()
	f, server := guardedFixture(t, 1)
	run := func() string {
		events := f.finish(f.ask("Go").RunID, protocol.StatusFinished)
		for _, notice := range only[*protocol.ToolsUnavailable](events) {
			return notice.Reason
		}
		return f.toldOfCalls()
	}
	contains(t, "before the login", run(), "run `plato login mcp.test`")

	started := call(f, protocol.LoginStart, toTest)
	_, redirect := visit(started.URL)
	stray, _ := visit(strings.Replace(redirect, "state=", "state=x", 1))
	answered, _ := visit(redirect)
	equal(t, "the callback's statuses", fmt.Sprint(stray, answered), "400 200")
	equal(t, "the place", call(f, protocol.LoginFinish, protocol.LoginFinishParams{LoginID: started.LoginID}).Kept, protocol.KeptInFile)

	contains(t, "with a token about to expire", run(), "you are Bearer [")
	equal(t, "tokens issued", len(server.Issued()), 4)
	f.restart()
	server.Revoke(false)
	contains(t, "with a token that is refused", run(), "you are Bearer [")
	equal(t, "tokens issued", len(server.Issued()), 6)
	server.Revoke(true)
	contains(t, "with no way to renew", run(), "its login has ended (invalid_grant); run `plato login mcp.test`")
	for _, token := range server.Issued() {
		equal(t, "a token in the workspace's state", f.stored(token), false)
	}
}

func TestAServersLoginIsBoundToItsAddress(t *testing.T) {
	t.Parallel()
	f, server := guardedFixture(t, 3600)
	refused(f, protocol.LoginStart, protocol.LoginStartParams{LoginParams: protocol.LoginParams{Name: "mcp.other"}}, protocol.CodeNotFound, "plato trust")

	denied := call(f, protocol.LoginStart, toTest)
	no := "http://127.0.0.1/callback?error=access_denied&state=" + must(url.Parse(denied.URL)).Query().Get("state")
	refused(f, protocol.LoginFinish, protocol.LoginFinishParams{LoginID: denied.LoginID, Redirect: no}, protocol.CodeRunFailed, "access_denied")

	// A browser on another machine cannot reach the callback, so its address is pasted.
	started := call(f, protocol.LoginStart, toTest)
	_, redirect := visit(started.URL)
	refused(f, protocol.LoginFinish, protocol.LoginFinishParams{LoginID: started.LoginID, Redirect: no}, protocol.CodeRunFailed, "not the answer")
	call(f, protocol.LoginFinish, protocol.LoginFinishParams{LoginID: started.LoginID, Redirect: redirect})

	check := func(address string) string {
		f.write("../other.toml", fmt.Sprintf("[mcp.test]\nurl = '%s'", address))
		return fmt.Sprint(call(f, protocol.DoctorRun, protocol.ConfigParams{ConfigPath: "../other.toml"}).Checks)
	}
	contains(t, "the same address", check(server.URL+"/mcp"), "mcp.test ok")
	contains(t, "the same name at another address", check(server.URL+"/mcp?other"), "401 Unauthorized; run `plato login mcp.test`")

	call(f, protocol.LoginForget, toTest.LoginParams)
	equal(t, "secrets left", fmt.Sprint(config.Logins(f.options.Env).Secrets()), "["+storedKey+"]")
}
