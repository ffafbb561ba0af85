package daemon

import (
	"fmt"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
	"plato/protocol/client"
)

func healthyModel(request *scripted.Request) scripted.Reply {
	switch body := string(request.Body); {
	case strings.Contains(body, `"model":"gone"`):
		return scripted.Reply{Status: 404, Body: `{"error":{"message":"no such model"}}`}
	case strings.Contains(body, "ping tool") && !strings.Contains(body, `"model":"chatty"`):
		return calls(tool("ping", `{"word":"pong"}`))
	}
	return says("pong")
}

func outcomes(result protocol.DoctorResult) string {
	var all []string
	for _, check := range result.Checks {
		all = append(all, check.Name+" "+string(check.Outcome))
	}
	return strings.Join(all, ", ")
}

// sandboxCheck is what the doctor must say of this machine's sandbox.
func (f *fixture) sandboxCheck() string {
	if f.sandboxHolds() {
		return "sandbox ok"
	}
	return "sandbox warning"
}

func TestDoctorTriesEveryModelOnRecord(t *testing.T) {
	t.Parallel()
	f := serve(t, healthyModel, "fallback_models = ['chatty', 'gone']", "[[fallback]]", "model = 'm'", "api_key_env = 'UNSET'")
	result := call(f, protocol.DoctorRun, protocol.ConfigParams{})
	equal(t, "outcomes", outcomes(result), "config ok, key ok, model ok, tools ok, "+
		"fallback 1 key ok, fallback 1 model ok, fallback 1 tools failed, "+
		"fallback 2 key ok, fallback 2 model failed, fallback 2 tools skipped, "+
		"fallback 3 key failed, fallback 3 model skipped, fallback 3 tools skipped, "+f.sandboxCheck()+", ledger ok, storage ok")
	equal(t, "ok", result.OK, false)
	contains(t, "report", fmt.Sprint(result), "UNSET is not set")
	equal(t, "the key is shown", strings.Contains(fmt.Sprint(result), testKey), false)
	equal(t, "events", call(f, protocol.LedgerAudit, protocol.AuditParams{}).Events, len(f.model.Requests()))
}

func TestDoctorRecordsEachFormThatItTries(t *testing.T) {
	t.Parallel()
	f := serve(t, func(request *scripted.Request) scripted.Reply {
		if strings.Contains(string(request.Body), `"max_tokens"`) {
			return scripted.Reply{Status: 400, Body: `{"error":{"message":"Unsupported parameter: 'max_tokens'"}}`}
		}
		return healthyModel(request)
	})
	contains(t, "outcomes", outcomes(call(f, protocol.DoctorRun, protocol.ConfigParams{})), "model ok, tools ok")
	equal(t, "requests", len(f.model.Requests()), 4)
	equal(t, "events", call(f, protocol.LedgerAudit, protocol.AuditParams{}).Events, 4)
}

func TestDoctorKnowsThatACapNeedsPrices(t *testing.T) {
	t.Parallel()
	f := serve(t, healthyModel, "[limits]", "max_cost_usd = 1", "[prices.priced]", "input = 1", "output = 1")
	contains(t, "outcomes", outcomes(call(f, protocol.DoctorRun, protocol.ConfigParams{})), "prices failed")
	equal(t, "ok with prices", call(f, protocol.DoctorRun, protocol.ConfigParams{Model: "priced"}).OK, true)
}

func TestABadConfigIsExplainedAndTheRestStillChecked(t *testing.T) {
	t.Parallel()
	f := serve(t, healthyModel)
	contains(t, "settings", fmt.Sprint(call(f, protocol.ConfigExplain, protocol.ConfigParams{Model: "mine"})), `{provider.model "mine" session}`)
	equal(t, "a good config's check", call(f, protocol.ConfigCheck, protocol.ConfigParams{}), protocol.ConfigCheckResult{})
	f.write("plato.toml", "modl = 1")
	check := call(f, protocol.ConfigCheck, protocol.ConfigParams{})
	equal(t, "problem", check.Problem, protocol.ConfigInvalid)
	contains(t, "message", check.Message, "plato.toml:1")
	refused(f, protocol.ConfigExplain, protocol.ConfigParams{}, protocol.CodeRunFailed, "plato.toml:1")
	equal(t, "outcomes", outcomes(call(f, protocol.DoctorRun, protocol.ConfigParams{})),
		"config failed, key skipped, model skipped, tools skipped, "+f.sandboxCheck()+", ledger ok, storage ok")
}

func TestASilentModelHoldsUpNeitherTheConnectionNorAStop(t *testing.T) {
	t.Parallel()
	asked, failed := make(chan struct{}), make(chan error)
	f := serve(t, func(*scripted.Request) scripted.Reply {
		close(asked)
		return scripted.Reply{Hang: true}
	})
	go func() {
		_, err := client.Call(f.ctx, f.client, protocol.DoctorRun, protocol.ConfigParams{})
		failed <- err
	}()
	<-asked
	equal(t, "events before the answer", call(f, protocol.LedgerAudit, protocol.AuditParams{}).Events, 1)
	f.stop()
	contains(t, "error", fmt.Sprint(<-failed), "shutting down")
}
