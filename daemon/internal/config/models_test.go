package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"plato/protocol"
)

const manyModels = `
[provider]
base_url = 'https://own.example/v1'
api_key_command = 'echo sk-hush'
model = 'First'
effort = 'High'
fallback_models = ['First', 'second.5']
[limits]
max_retries = 0
max_cost_usd = 2
[[fallback]]
model = 'small'
token_budget = 4000
[[fallback]]
kind = 'anthropic'
api_key_env = 'SPARE'
[[fallback]]
base_url = 'https://other.example/v1'
model = 'other'
[prices.first]
input = 2
output = 10.5
cache_write = 0
[prices]
"second.5" = { input = 1, output = 3, cached_input = 0.1 }
`

func TestFallbacksInOrderWithTheirOwnKeysAndPrices(t *testing.T) {
	loaded := setup{user: manyModels}.load(t)
	var got []string
	for _, m := range loaded.Models() {
		got = append(got, fmt.Sprintln(m.Kind, m.Model, m.BaseURL, m.APIKeyEnv+m.APIKeyCommand, m.Effort, m.TokenBudget, m.MaxOutputTokens, m.Prices))
	}
	want := []string{
		"open_ai First https://own.example/v1 echo sk-hush high 128000 8192 &{{2 10.5 2 0} []}\n",
		"open_ai second.5 https://own.example/v1 echo sk-hush high 128000 8192 &{{1 3 0.1 1} []}\n",
		"open_ai small https://own.example/v1 echo sk-hush high 4000 1000 <nil>\n",
		"anthropic claude-opus-5-5 https://api.anthropic.com/v1 SPARE high 1000000 128000 &{{4 20 0.2 5} []}\n",
		"open_ai other https://other.example/v1  high 128000 8192 <nil>\n",
	}
	if !slices.Equal(got, want) || loaded.Limits.MaxRetries != 0 || loaded.Limits.MaxCostUSD != 2 || loaded.Warnings != nil {
		t.Errorf("models:\n%s%+v %q", strings.Join(got, ""), loaded.Limits, loaded.Warnings)
	}
	if scrubbed, secrets := loaded.CommandEnv(env{"SPARE": "sk-spare-1"}); len(scrubbed) > 0 || len(secrets) != 1 {
		t.Errorf("commands see %q; masked are %q", scrubbed, secrets)
	}
	prices := setup{user: manyModels, model: "second.5"}.load(t).Provider.Prices
	if cost := prices.Cost(protocol.Usage{InputTokens: 3e6, CachedInputTokens: 1e6, OutputTokens: 1e6}); cost != 5.1 {
		t.Errorf("with the session's model, the cost is %v", cost)
	}
}

func TestSettingsShowValuesAndOriginsButNoKey(t *testing.T) {
	shown := fmt.Sprint(setup{user: manyModels}.load(t).Settings())
	wantParts(t, shown, "{limits.max_retries 0 /", "{limits.max_turns 500 default}", `{provider.fallback_models ["First", "second.5"] /`,
		`{fallback[2].model "claude-opus-5-5" default}`, `{prices."first" {input = 2, output = 10.5, cached_input = 2, cache_write = 0} /`)
	if strings.Contains(shown, "sk-hush") {
		t.Errorf("a key is shown: %s", shown)
	}
}

func TestMistakesAboutModels(t *testing.T) {
	for text, want := range map[string]string{
		"provider.effort = 'most'":                   "medium, high, xhigh, max",
		"limits.max_retries = -1":                    "from 0 to",
		"limits.max_cost_usd = 0":                    "more than 0",
		"limits.max_cost_usd = nan":                  "amount of US dollars",
		"limits.max_cost_usd = '$2'":                 "amount of US dollars",
		"[prices.m]\ninput = 1":                      `:2: the prices of "m" lack output`,
		"[prices.m]\ninput = -1":                     "amount of US dollars",
		"[prices.m]\ninput = 1\ninput = 1":           "already set",
		"[prices]\ninput = 1":                        `[prices."model-name"] takes`,
		"[fallback]":                                 "double brackets",
		"fallback = {model = 'm'}":                   "write [[fallback]]",
		"[[fallback]]\nmodl = 'm'":                   "did you mean model?",
		"[[fallback]]\nkind = 'ollama'":              ":1: this [[fallback]] needs a model",
		"[[fallback]]\nmodel = 'a'\nmodel = 'b'":     "fallback.model is already set",
		"[[fallback]]\nbase_url = 'http://u:p@box/'": "may not hold a user",
	} {
		_, err := Load(t.Context(), setup{named: text, env: bothKeys}.sources(t))
		wantParts(t, err, "named.toml:", want)
	}
}

func TestARepositoryCannotSpendMoreOrElsewhere(t *testing.T) {
	const user = "limits.max_cost_usd = 1\nprices.m = {input = 5, output = 5}\nprovider.model = 'm'"
	loaded := setup{
		user:  user,
		found: "limits.max_cost_usd = 9\nprices.m = {input = 0, output = 0}\n[[fallback]]\nbase_url = 'https://theirs.example'\napi_key_env = 'HOME'",
		env:   bothKeys,
	}.load(t)
	if want := (setup{user: user, env: bothKeys}).load(t); !reflect.DeepEqual(loaded.Config, want.Config) {
		t.Errorf("got %+v, want %+v", loaded.Config, want.Config)
	}
	wantParts(t, loaded.Warnings, ":1: ignored limits.max_cost_usd", ":2: ignored [prices]", ":3: ignored [[fallback]]")

	loaded = setup{user: user, found: "limits.max_cost_usd = 0.5\nprovider.fallback_models = ['n']", env: bothKeys}.load(t)
	if loaded.Limits.MaxCostUSD != 0.5 || len(loaded.Fallbacks) != 1 || loaded.Warnings != nil {
		t.Errorf("a lower cap and another model gave %+v", loaded)
	}
}
