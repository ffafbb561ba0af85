package daemon

import (
	"maps"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
)

func TestAPresetSpeaksItsModelsAPIAndKeepsACapWithoutPrices(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(says("done")), "[limits]", "max_cost_usd = 5")
	const config = "../home/.config/plato/config.toml"
	f.write(config, strings.Replace(f.read(config), "'open_ai'", "'xai'", 1))
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "q", RunOptions: protocol.RunOptions{Wait: true, Model: "grok-4.7", Effort: protocol.EffortMax}})
	equal(t, "status", run.Status, protocol.StatusFinished)
	for _, part := range []string{`"effort":"xhigh"`, `"max_output_tokens":125000`} {
		equal(t, part, strings.Contains(string(f.lastRequest().Body), part), true)
	}
	equal(t, "warned", strings.Contains(strings.Join(run.Warnings, ""), "so it gets xhigh"), true)
	state := call(f, protocol.SessionState, protocol.SessionStateParams{SessionID: run.SessionID})
	equal(t, "state", state.Provider+" "+string(state.Effort), "xai xhigh")
	equal(t, "priced", *state.Usage.CostUSD > 0, true)
	f.verifyRequests(run.SessionID)
}

func TestASessionKeepsItsProviderAndLeavesTheOldModelBehind(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Steps(says("done")))
	env := protocol.Env{"ANTHROPIC_BASE_URL": f.model.URL}
	maps.Copy(env, f.options.Env)
	run := call(f, protocol.RunStart, protocol.RunStartParams{Question: "q", RunOptions: protocol.RunOptions{Wait: true, Model: "small"}})
	for _, step := range [][3]string{
		{"Anthropic", "", "claude-opus-5-5"}, {"", "claude-haiku-4-5", "claude-haiku-4-5"}, {"anthropic", "", "claude-haiku-4-5"}, {"openai", "", "scripted"},
	} {
		options := protocol.RunOptions{Wait: true, Provider: step[0], Model: step[1], Env: env}
		next := call(f, protocol.MessageAppend, protocol.MessageAppendParams{Message: "more", SessionID: &run.SessionID, RunOptions: options})
		equal(t, "status", next.Status, protocol.StatusFinished)
		equal(t, "model", f.lastRequest().Model, step[2])
	}
	f.verifyRequests(run.SessionID)
}
