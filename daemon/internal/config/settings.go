package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2/unstable"

	"plato/protocol"
)

// The keys that the code names.
const (
	keyKind              = "provider.kind"
	keyModel             = "provider.model"
	keyBaseURL           = "provider.base_url"
	keyAPIKeyEnv         = "provider.api_key_env"
	keyAPIKeyCommand     = "provider.api_key_command"
	keyFirstTokenTimeout = "provider.first_token_timeout_ms"
	keyTimeout           = "provider.timeout_ms"
	keyTokenBudget       = "limits.token_budget"
	keyMaxOutputTokens   = "limits.max_output_tokens"
	keyFallbackModels    = "provider.fallback_models"
	keyMaxRetries        = "limits.max_retries"
	keyMaxCost           = "limits.max_cost_usd"
	keyMaxSubagentDepth  = "limits.max_subagent_depth"
	keyEnabled           = "tools.enabled"
	keyPassEnv           = "shell.pass_env"
	keyMaxRepairs        = "verify.max_repairs"
)

// setting is a key that a file may hold.
type setting struct {
	key string
	// field returns a *string, *int, *float64, **bool, *[]string or *map[string]string.
	field func(*layer) any
	// clean checks a string, or each of a list's, and returns its usual spelling. It may be nil.
	clean func(string) (string, error)
	// mayBeEmpty allows "", or for a count 0.
	mayBeEmpty bool
	// needsTrust is set for what a repository's own file may not set.
	needsTrust bool
	// ofKind is set for what only makes sense with the kind of provider that it was written for.
	ofKind bool
	// isRules is set for a list that adds to the other files' instead of replacing them.
	isRules bool
	// isScript is set for shell commands. A list of them may be written as one string.
	isScript bool
}

// settings are the keys of the fixed tables. The comment on each is its entry in docs/config-reference.md.
var settings = []setting{
	// The provider's API: `open_ai` (Chat Completions, at OpenAI or any other server), `open_ai_responses` (the Responses API),
	// `open_router`, `anthropic`, `ollama` or a [preset](configuration.md#presets). Without it, OpenAI and Azure are asked through Responses,
	// and a server that Plato does not know through Chat Completions.
	// Default: from `base_url` or `api_key_env`, else the first provider found.
	{key: keyKind, field: func(c *layer) any { return &c.Provider.Kind }, clean: cleanKind, ofKind: true},
	// The provider's name for the model.
	// Default: the provider's usual one.
	{key: keyModel, field: func(c *layer) any { return &c.Provider.Model }, clean: cleanLine, ofKind: true},
	// Other models of this provider to fall back on, in order.
	{key: keyFallbackModels, field: func(c *layer) any { return &c.fallbackModels }, clean: cleanLine, ofKind: true},
	// How hard the model reasons: `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. `--effort` overrides it for a session. A
	// model in the catalogue that does not take the level gets the next above, or else its highest, with a warning.
	// Default: the provider's.
	{key: "provider.effort", field: func(c *layer) any { return &c.Provider.Effort }, clean: cleanEffort},
	// Requests go to `<base_url>/chat/completions`, `/responses` or `/messages`. For `anthropic` and `ollama`, a missing `/v1` is added. It
	// may not hold a password or a query.
	// Default: `$OPENAI_BASE_URL`, `$ANTHROPIC_BASE_URL` or `$OLLAMA_HOST`, by kind; else the provider's own.
	{key: keyBaseURL, field: func(c *layer) any { return &c.Provider.BaseURL }, clean: cleanBaseURL, ofKind: true, needsTrust: true},
	// The name of the variable that holds the key.
	// Default: see [keys](configuration.md#keys).
	{key: keyAPIKeyEnv, field: func(c *layer) any { return &c.Provider.APIKeyEnv }, clean: cleanVariable, ofKind: true, needsTrust: true},
	// A shell command whose first line of output is the key, in place of `api_key_env`. It runs in `/`, without a terminal, for at most a
	// minute.
	{key: keyAPIKeyCommand, field: func(c *layer) any { return &c.Provider.APIKeyCommand }, ofKind: true, needsTrust: true, isScript: true},
	// The longest wait for a connection.
	{key: "provider.connect_timeout_ms", field: func(c *layer) any { return &c.Provider.ConnectTimeoutMS }},
	// The longest wait for an answer to begin. If you set only `timeout_ms`, that holds here too.
	{key: keyFirstTokenTimeout, field: func(c *layer) any { return &c.Provider.FirstTokenTimeoutMS }},
	// The longest silence within an answer.
	{key: keyTimeout, field: func(c *layer) any { return &c.Provider.TimeoutMS }},
	// The site to which OpenRouter attributes your requests.
	{key: "provider.http_referer", field: func(c *layer) any { return &c.Provider.HTTPReferer }, clean: cleanLine, mayBeEmpty: true},
	// The title under which OpenRouter attributes them.
	{key: "provider.app_title", field: func(c *layer) any { return &c.Provider.AppTitle }, clean: cleanLine, mayBeEmpty: true},
	// The headers that a [gateway](providers.md#company-networks) wants with each request, with `${NAME}` for secrets. They need a `kind` or
	// a `base_url`.
	{key: keyHeaders, field: func(c *layer) any { return &c.Provider.Headers }, clean: cleanLine, ofKind: true, needsTrust: true},
	// The same, for query parameters.
	{key: keyQuery, field: func(c *layer) any { return &c.Provider.Query }, clean: cleanLine, mayBeEmpty: true, ofKind: true, needsTrust: true},
	// The model's context window. It does not change the server's own.
	// Default: the catalogue's; else 200,000 for OpenAI, OpenRouter and Anthropic; for Ollama the loaded model's window, else
	// `$OLLAMA_CONTEXT_LENGTH`, else 32,768; 128,000 for other servers.
	{key: keyTokenBudget, field: func(c *layer) any { return &c.Limits.TokenBudget }},
	// The longest answer in one step.
	// Default: the catalogue's; else 32,000 for `open_ai_responses` and `anthropic`; 16,384 for `open_ai` and `open_router`; 8,192 for Ollama
	// and other servers; at most a quarter of `token_budget`.
	{key: keyMaxOutputTokens, field: func(c *layer) any { return &c.Limits.MaxOutputTokens }},
	// The most steps in one run.
	{key: "limits.max_turns", field: func(c *layer) any { return &c.Limits.MaxTurns }},
	// How often a step is asked for again after a passing failure, for each model. 0 means never.
	{key: keyMaxRetries, field: func(c *layer) any { return &c.Limits.MaxRetries }, mayBeEmpty: true},
	// A run ends before its next step once it has cost this much. A model that the catalogue lacks needs prices, unless the provider reports
	// costs.
	{key: keyMaxCost, field: func(c *layer) any { return &c.Limits.MaxCostUSD }},
	// How deep subagents may nest. 0 turns them off.
	{key: keyMaxSubagentDepth, field: func(c *layer) any { return &c.Limits.MaxSubagentDepth }, mayBeEmpty: true},
	// The most subagents that one run may start.
	{key: "limits.max_subagents", field: func(c *layer) any { return &c.Limits.MaxSubagents }},
	// The tools that the model gets, such as `["file.read", "file.search"]`. `[]` means none. In a name that begins with `mcp.` or `client.`,
	// `*` stands for anything, as in `mcp.github.*`.
	// Default: all.
	{key: keyEnabled, field: func(c *layer) any { return &c.Tools.Enabled }},
	// Whether the model gets [`apply_patch`](tools.md#patches).
	// Default: by the catalogue, else by the model's name.
	{key: "tools.apply_patch", field: func(c *layer) any { return &c.Tools.ApplyPatch }},
	// The variables that commands see although they look like credentials, such as `["GH_TOKEN"]`.
	{key: keyPassEnv, field: func(c *layer) any { return &c.Shell.PassEnv }, clean: cleanVariable, needsTrust: true},
	// The mode of a session that has not chosen one: `locked`, `suggesting` or `autonomous`.
	// Default: `suggesting`.
	{key: keyMode, field: func(c *layer) any { return &c.Policy.Mode }, clean: cleanMode},
	// The highest mode. The lowest that any file sets holds.
	// Default: `autonomous`.
	{key: keyMaxMode, field: func(c *layer) any { return &c.Policy.MaxMode }, clean: cleanMode},
	// The rules for calls that go ahead, such as `["shell.exec go test", "file.write docs/**"]`. The rules of all files add up.
	{key: keyAllow, field: func(c *layer) any { return &c.allow }, needsTrust: true, isRules: true},
	// The rules for calls that always ask.
	{key: keyAsk, field: func(c *layer) any { return &c.ask }, isRules: true},
	// The rules for calls that are refused.
	{key: keyDeny, field: func(c *layer) any { return &c.deny }, isRules: true},
	// With `false`, commands run unconfined, and ask in every mode unless a rule allows them.
	// Default: `true`.
	{key: "sandbox.enabled", field: func(c *layer) any { return &c.Sandbox.Enabled }, needsTrust: true},
	// With `true`, [the machine is the sandbox](sandbox.md#containers-and-ci): commands run unconfined, and `autonomous` does not ask. It
	// counts only in your own `config.toml`.
	// Default: `false`.
	{key: keyExternal, field: func(c *layer) any { return &c.Sandbox.External }},
	// More folders that commands may write, absolute or under `~/`.
	{key: "sandbox.writable", field: func(c *layer) any { return &c.Sandbox.Writable }, clean: cleanFolder, needsTrust: true},
	// The [hosts](network.md) that commands reach without a question, such as `["registries", "*.example.com"]`.
	{key: "sandbox.allow_hosts", field: func(c *layer) any { return &c.Sandbox.AllowHosts }, clean: cleanHost, needsTrust: true},
	// The shell commands that must pass before a run that changed files may finish. One may be written as a string.
	{key: "verify.commands", field: func(c *layer) any { return &c.Verify.Commands }, needsTrust: true, isScript: true},
	// How often a failure goes back to the model before the run fails. It may be 0.
	{key: keyMaxRepairs, field: func(c *layer) any { return &c.Verify.MaxRepairs }, needsTrust: true, mayBeEmpty: true},
	// The time that each check has, those of `--verify` too.
	{key: "verify.timeout_seconds", field: func(c *layer) any { return &c.Verify.TimeoutSeconds }, needsTrust: true},
	// A shell command that [prepares](drafts.md#the-set-up-command) each new draft and task's worktree.
	{key: "draft.setup", field: func(c *layer) any { return &c.Draft.Setup }, needsTrust: true, mayBeEmpty: true, isScript: true},
	// A session is erased this many days after its last use.
	// Default: never.
	{key: keyKeepDays, field: func(c *layer) any { return &c.history.KeepDays }},
	// A session's undo data is dropped this many days after its last use.
	// Default: never.
	{key: keyKeepUndoDays, field: func(c *layer) any { return &c.history.KeepUndoDays }},
	// The shell commands to run when an approval waits. One may be written as a string.
	{key: "hooks.approval_requested", field: func(c *layer) any { return &c.Hooks.ApprovalRequested }, needsTrust: true, isScript: true},
	// The same, for when a run ends.
	{key: "hooks.run_ended", field: func(c *layer) any { return &c.Hooks.RunEnded }, needsTrust: true, isScript: true},
}

func findSetting(key string) (setting, bool) {
	i := slices.IndexFunc(settings, func(s setting) bool { return s.key == key })
	if i < 0 {
		return setting{}, false
	}
	return settings[i], true
}

func (s setting) in(c *layer) reflect.Value { return reflect.ValueOf(s.field(c)).Elem() }

// read stores a file's value. Its error goes on from the key's name.
func (s setting) read(value *unstable.Node, c *layer) (err error) {
	switch field := s.field(c).(type) {
	case *string:
		*field, err = s.readString(value)
	case *int:
		*field, err = s.readCount(value)
	case *float64:
		if *field, err = readDollars(value); err == nil && *field == 0 {
			err = errors.New("must be more than 0; remove it to have no cap")
		}
	case **bool:
		if *field = new(string(value.Data) == "true"); value.Kind != unstable.Bool {
			err = errors.New("must be true or false, without quotes")
		}
	case *[]string:
		*field, err = s.readList(value)
	case *map[string]string:
		err = s.readPairs(value, field)
	}
	return err
}

func (s setting) readString(value *unstable.Node) (string, error) {
	text := strings.TrimSpace(string(value.Data))
	switch {
	case value.Kind != unstable.String:
		return "", errors.New("must be a string, in quotes")
	case text == "" && !s.mayBeEmpty:
		return "", errors.New("is empty; give it a value or remove it")
	case strings.ContainsRune(text, utf8.RuneError):
		return "", errors.New("holds bytes that are not UTF-8; save the file as UTF-8")
	case s.clean == nil:
		return text, nil
	}
	return s.clean(text)
}

func (s setting) readList(value *unstable.Node) ([]string, error) {
	notList := errors.New(`must be a list of strings, like ["one", "two"]`)
	if s.isScript && value.Kind == unstable.String {
		only, err := s.readString(value)
		return []string{only}, err
	}
	if value.Kind != unstable.Array {
		return nil, notList
	}
	list := []string{}
	for items := value.Children(); items.Next(); {
		if items.Node().Kind != unstable.String {
			return nil, notList
		}
		item, err := s.readString(items.Node())
		if err != nil {
			return nil, fmt.Errorf("has an item that %w", err)
		}
		list = append(list, item)
	}
	return list, nil
}

func (s setting) readCount(value *unstable.Node) (int, error) {
	if value.Kind != unstable.Integer {
		return 0, errors.New("must be a whole number, without quotes")
	}
	least := int64(1)
	if s.mayBeEmpty {
		least = 0
	}
	count, err := strconv.ParseInt(string(value.Data), 0, 32)
	if err != nil || count < least {
		return 0, fmt.Errorf("must be from %d to %d, not %.30s", least, math.MaxInt32, value.Data)
	}
	return int(count), nil
}

func readDollars(value *unstable.Node) (float64, error) {
	amount, err := strconv.ParseFloat(strings.ReplaceAll(string(value.Data), "_", ""), 64)
	if value.Kind != unstable.Integer && value.Kind != unstable.Float || err != nil || amount < 0 || amount > math.MaxInt32 || math.IsNaN(amount) {
		return 0, errors.New("must be an amount of US dollars, like 2.50, without quotes or a sign")
	}
	return amount, nil
}

func cleanEffort(text string) (string, error) {
	effort := protocol.Effort(strings.ToLower(text))
	if !slices.Contains(protocol.Efforts(), effort) {
		return "", fmt.Errorf("must be one of %s, not %.40q", effortNames(protocol.Efforts()), text)
	}
	return string(effort), nil
}

// cleanLine checks text that goes into a header or a message.
func cleanLine(text string) (string, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("may not hold a line break or another control character")
	}
	return text, nil
}

// cleanVariable never repeats the text, which may be a key that was pasted in by mistake.
func cleanVariable(text string) (string, error) {
	name := strings.TrimPrefix(text, "$")
	strange := func(r rune) bool {
		return r != '_' && (r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r))
	}
	likeKey := len(name) >= 32 && strings.ContainsFunc(name, unicode.IsLower) && strings.ContainsFunc(name, unicode.IsDigit)
	if name == "" || strings.ContainsFunc(name, strange) || likeKey {
		return "", errors.New(`must be the name of an environment variable, like "MY_API_KEY", and not its value`)
	}
	return name, nil
}

// nearest returns the candidate with the least distance.
func nearest(candidates []string, distance func(string) int) string {
	return slices.MinFunc(candidates, func(a, b string) int { return distance(a) - distance(b) })
}

func editDistance(typed, valid string) int {
	return levenshtein.ComputeDistance(typed[:min(len(typed), 80)], valid)
}

// nearestKey goes by the last name first, so that a key in the wrong table finds its own.
func nearestKey(typed string) string {
	name := typed[strings.LastIndexByte(typed, '.')+1:]
	keys := make([]string, len(settings))
	for i, s := range settings {
		keys[i] = s.key
	}
	return nearest(keys, func(key string) int {
		_, valid, _ := strings.Cut(key, ".")
		distance := editDistance(name, valid)
		// A key that has all of the typed words is near, however many more it has.
		if !slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return !strings.Contains(valid, word) }) {
			distance = min(distance, 1)
		}
		return 4*distance + editDistance(typed, key)
	})
}

var tableNames = sync.OnceValue(func() []string {
	var names []string
	for _, s := range settings {
		table, _, _ := strings.Cut(s.key, ".")
		names = append(names, table)
	}
	return append(slices.Compact(names), pricesTable, fallbackTable, mcpTable, agentsTable)
})
