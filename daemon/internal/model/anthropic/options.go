package anthropic

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"plato/daemon/internal/model"
	"plato/daemon/internal/model/exchange"
)

const (
	// defaultMaxTokens is for a request that sets no limit, since the API needs one.
	defaultMaxTokens = 8192
	minBudget        = 1024
	breakpoint       = `{"type":"ephemeral"}`
)

// form is a way to ask for thinking.
type form string

const (
	adaptive form = "adaptive" // with output_config.effort: Claude 4.6 and later
	budgeted form = "budgeted" // with budget_tokens: Claude 4.6 and earlier
)

// refusedKind is the kind of adaptation that rules the form out, at a request's effort.
func (f form) refusedKind(request *model.Request) string {
	return exchange.AtEffort(request, "no_"+string(f)+"_thinking")
}

var budgets = map[string]int{"minimal": minBudget, "low": 2048, "medium": 8192, "high": 24576, "xhigh": 32768, "max": 49152}

// formsFor puts the likelier form first. A name is only a hint, since a gateway may use any.
func formsFor(version int) []form {
	if version > 0 && version < 46 {
		return []form{budgeted, adaptive}
	}
	return []form{adaptive, budgeted}
}

// form returns the likeliest form that the server has not refused, or "".
func (c *client) form(request *model.Request) form {
	for _, f := range formsFor(c.transcript.dialect.Claude) {
		if !exchange.InForce(request, f.refusedKind(request)) {
			return f
		}
	}
	return ""
}

type options struct {
	Model        string    `json:"model"`
	MaxTokens    int       `json:"max_tokens"`
	Stream       bool      `json:"stream"`
	Thinking     *thinking `json:"thinking,omitzero"`
	OutputConfig struct {
		Effort string  `json:"effort,omitzero"`
		Format *format `json:"format,omitzero"`
	} `json:"output_config,omitzero"`
	System []block `json:"system,omitzero"`
}

type format struct {
	Type   string         `json:"type"`
	Schema jsontext.Value `json:"schema"`
}

type thinking struct {
	Type         string `json:"type"`
	Display      string `json:"display,omitzero"`
	BudgetTokens int    `json:"budget_tokens,omitzero"`
}

type tool struct {
	Name         string         `json:"name"`
	Description  string         `json:"description,omitzero"`
	InputSchema  jsontext.Value `json:"input_schema"`
	CacheControl jsontext.Value `json:"cache_control,omitzero"`
}

// encode returns the chunks of a request's body.
func (c *client) encode(request *model.Request) ([][]byte, error) {
	if err := c.transcript.extend(request); err != nil {
		return nil, err
	}
	o, cached := c.options(request), !exchange.InForce(request, noCaching)
	// The cache reads tools and then system, so one breakpoint covers both.
	tools := func() any { return c.tools(cached && len(o.System) == 0) }
	return c.transcript.history.Body(o, tools, "messages", c.transcript.chunks(cached)...)
}

func (c *client) options(request *model.Request) options {
	o := options{Model: c.endpoint.Model, Stream: true, MaxTokens: cmp.Or(request.MaxOutputTokens, defaultMaxTokens)}
	if limit := exchange.Latest(request, exchange.OutputLimit).Limit; limit > 0 {
		o.MaxTokens = min(o.MaxTokens, limit)
	}
	c.askForThinking(&o, request)
	if request.Answer != nil {
		o.OutputConfig.Format = &format{"json_schema", request.Answer.Schema}
	}
	if o.System = appendText(nil, request.System); len(o.System) > 0 && !exchange.InForce(request, noCaching) {
		o.System[0].CacheControl = jsontext.Value(breakpoint)
	}
	return o
}

func (c *client) tools(marked bool) (all []tool) {
	for _, t := range c.transcript.history.Tools {
		all = append(all, tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema})
	}
	if marked {
		all[len(all)-1].CacheControl = jsontext.Value(breakpoint)
	}
	return all
}

func (c *client) askForThinking(o *options, request *model.Request) {
	if request.Effort == "none" && c.form(request) != "" {
		o.Thinking = &thinking{Type: "disabled"}
		return
	}
	switch effort := request.Effort; c.form(request) {
	case adaptive:
		// Claude 5 thinks unasked, but shows it only if asked.
		if effort != "" || c.transcript.dialect.Claude >= 50 {
			o.Thinking, o.OutputConfig.Effort = &thinking{Type: "adaptive", Display: "summarized"}, effort
		}
	case budgeted:
		// The budget comes out of max_tokens, and cannot be switched on in the middle of a turn.
		if budget := min(budgets[effort], o.MaxTokens/2); budget >= minBudget && !c.transcript.inTurnWithoutThinking() {
			o.Thinking = &thinking{Type: "enabled", BudgetTokens: budget}
		}
	}
}
