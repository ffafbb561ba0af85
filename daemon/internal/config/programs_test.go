package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

const programs = `
[MCP.GitHub]
Command = "npx"
args = ["-y", "server", "--token", "${GH}"]
timeout_ms = 5
[mcp.github.env]
Mixed_Case = "x"
[mcp]
docs = {url = "https://docs.test/mcp", headers.Authorization = "Bearer ${DOCS}"}
old.command = "old"
[hooks]
run_ended = "notify-send done"
approval_requested = ["one", "two"]
[agents.codex]
preset = "Codex"
[agents.mine]
command = "agent"
pass_env = ["MY_TOKEN"]
`

func TestProgramsAreReadHoweverTheyAreWritten(t *testing.T) {
	loaded := setup{user: programs, named: "mcp.old.enabled = false\nlimits.max_subagent_depth = 0", env: bothKeys}.load(t)
	want := loaded.Config
	want.MCP = []MCPServer{
		{Name: "docs", URL: "https://docs.test/mcp", Headers: env{"Authorization": "Bearer ${DOCS}"}},
		{Name: "github", Command: "npx", Args: []string{"-y", "server", "--token", "${GH}"}, Env: env{"Mixed_Case": "x"}, TimeoutMS: 5},
	}
	want.Hooks = Hooks{ApprovalRequested: []string{"one", "two"}, RunEnded: []string{"notify-send done"}}
	want.Agents = map[string]Agent{"codex": {Preset: PresetCodex}, "mine": {Preset: PresetCommand, Command: "agent", PassEnv: []string{"MY_TOKEN"}}}
	want.Limits.MaxSubagentDepth = 0
	var stored Config
	if err := json.Unmarshal(must(json.Marshal(loaded.Config)), &stored); err != nil || !reflect.DeepEqual(stored, want) {
		t.Errorf("got %+v, %v\nwant %+v", stored, err, want)
	}
	wantParts(t, loaded.Settings(), `mcp.github.env {Mixed_Case = "x"}`, "mcp.old.enabled false", `["notify-send …"]`, "agents.mine.command")
}

func TestARepositoryNamesNoProgram(t *testing.T) {
	loaded := setup{user: "mcp.old.command = 'mine'", found: programs, env: bothKeys}.load(t)
	if len(loaded.MCP) != 1 || loaded.MCP[0].Command != "mine" || loaded.Agents != nil || !reflect.DeepEqual(loaded.Hooks, Hooks{}) {
		t.Errorf("config = %+v", loaded.Config)
	}
	wantParts(t, loaded.Warnings, "plato.toml:2: ignored [mcp.github]", "[agents.mine]", "hooks.run_ended", "plato trust")
}

func TestABadProgramIsExplainedWithoutItsSecret(t *testing.T) {
	const stored = "would be stored with every run"
	for text, want := range map[string]string{
		"[mcp.a]":                               "needs either a command or a url",
		"mcp.a = {command='x', url='http://h'}": "needs either a command or a url",
		"mcp.a = {url='http://h', args=['x']}":  "takes headers",
		"[[mcp]]":                               "write [mcp.NAME]",
		"mcp.command = 'x'":                     "write [mcp.NAME]",
		"[mcp.'a b']":                           "1 to 32 letters",
		"[mcp.a.args]":                          "is not a table",
		"mcp.a.comand = 'x'":                    "the keys are command, args",
		"mcp.a.env = ['A=b']":                   "must be a table",
		"mcp.a.env.PORT = 1":                    "must be a string",
		"mcp.a.env = {A='1', A='2'}":            "already set",
		"mcp.a.url = 'localhost:1'":             "http or https",
		"mcp.a.url = 'http://u:s3cret-1@h'":     "may not hold a user",
		"mcp.a.url = 'http://h?token=s3cret-1'": stored,
		"mcp.a = {url='http://h', headers={X-Api-Key='s3cret-1'}}": stored,
		"mcp.a = {command='x', env={GH_TOKEN='s3cret-1'}}":         stored,
		"mcp.a = {command='x', args=['--api-key', 's3cret-1']}":    stored,
		"agents.a.args = []":    "needs a command",
		"agents.a.preset = 'x'": "must be command or codex",
		"[mcp_servers.a]":       "write [mcp.NAME]",
		"[mcpServers.a]":        "write [mcp.NAME]",
	} {
		_, err := Load(t.Context(), setup{user: text, env: bothKeys}.sources(t))
		if wantParts(t, err, "config.toml:1: ", want); strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%v repeats the secret", err)
		}
	}
}

func TestAServersCredentialIsKeptFromCommands(t *testing.T) {
	scrubbed, secrets := setup{user: programs, env: bothKeys}.load(t).CommandEnv(env{"GH": "github-1", "DOCS": "docs-key-2", "LANG": "C"})
	if !slices.Equal(scrubbed, []string{"LANG=C"}) || !slices.Equal(secrets, []string{"docs-key-2", "github-1"}) {
		t.Errorf("got %q and %q", scrubbed, secrets)
	}
}

func TestExpand(t *testing.T) {
	if got, err := Expand("${A}/${B:-b}/${B:-}/$A/${#x}/${A", env{"A": "${B}"}); got != "${B}/b//$A/${#x}/${A" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := Expand("${B}", env{"B": " "})
	wantParts(t, err, "B is not set")
}

func TestToolsOfServersAndClientsMayBeNamed(t *testing.T) {
	loaded := setup{
		user:  "tools.enabled = ['mcp.git.*', 'client.x.y']\npolicy.allow = ['mcp.git.get_*']\npolicy.deny = ['client.*']",
		found: "tools.enabled = ['mcp.git.getIssue', 'mcp.*']", env: bothKeys,
	}.load(t)
	if tools := loaded.Tools; !tools.Allows("mcp.git.getIssue") || tools.Allows("mcp.git.push") || tools.Allows("mcp.other.x") || len(loaded.Policy.Rules) != 2 {
		t.Errorf("config = %+v", loaded.Config)
	}
}
