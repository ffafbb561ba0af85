// Package completions speaks streaming Chat Completions, as OpenAI, OpenRouter,
// Ollama, llama.cpp, vLLM, LM Studio and Gemini's compatible endpoint do.
package completions

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"plato/daemon/internal/model"
	"plato/daemon/internal/model/exchange"
)

const (
	kindOpenRouter = "open_router"
	kindOllama     = "ollama"
)

type client struct {
	endpoint model.Endpoint
	dialect  exchange.Dialect
	header   http.Header
	history  exchange.History
	// lastRole ends the history.
	lastRole model.Role
	// window is what Ollama said of the model, once it has been asked.
	window *int
	// last is the previous request to Ollama, in this epoch.
	last struct{ epoch, bytes, tokens int }
}

// New returns a client for one run.
func New(endpoint model.Endpoint) model.Client {
	return &client{endpoint: endpoint, dialect: exchange.DialectOf(endpoint), header: exchange.BearerHeader(endpoint)}
}

func (c *client) Stream(ctx context.Context, request *model.Request, onDelta func(model.Delta)) (*model.Response, error) {
	request = c.dialect.SuitAnswer(request, true)
	body, err := c.encode(request)
	if err != nil {
		return nil, &model.Error{Message: "cannot encode the request: " + err.Error()}
	}
	a := &assembler{endpoint: c.endpoint, names: c.history.Names, onDelta: onDelta}
	err = exchange.Post(ctx, c.endpoint, "/chat/completions", c.header, body, a.take)
	if err != nil {
		return nil, exchange.Offer(err, request, a.begun(), c.adapt)
	}
	response, err := a.response()
	if err == nil && c.endpoint.Kind == kindOllama && response.Usage != nil {
		err = c.checkWholePromptWasRead(ctx, request, int(response.Usage.InputTokens))
	}
	return response, err
}

type options struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	MaxTokens           int            `json:"max_tokens,omitzero"`
	MaxCompletionTokens int            `json:"max_completion_tokens,omitzero"`
	ReasoningEffort     string         `json:"reasoning_effort,omitzero"`
	Reasoning           *reasoning     `json:"reasoning,omitzero"`
	CacheControl        jsontext.Value `json:"cache_control,omitzero"`
	CacheKey            string         `json:"prompt_cache_key,omitzero"`
	SessionID           string         `json:"session_id,omitzero"`
	ResponseFormat      responseFormat `json:"response_format,omitzero"`
}

type responseFormat struct {
	Type   string               `json:"type"`
	Schema exchange.NamedSchema `json:"json_schema"`
}

type reasoning struct {
	Effort string `json:"effort"`
}

type tool struct {
	Type     string     `json:"type"`
	Function definition `json:"function"`
}

type definition struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"`
}

func (c *client) options(request *model.Request) options {
	o := options{Model: c.endpoint.Model, Stream: true, MaxTokens: exchange.OutputTokens(request)}
	o.StreamOptions.IncludeUsage = !exchange.InForce(request, noStreamOptions)
	if !exchange.InForce(request, exchange.AtEffort(request, noEffort)) {
		o.ReasoningEffort = request.Effort
	}
	if c.dialect.OpenAI {
		o.CacheKey = exchange.CacheKey(request)
	} else if c.endpoint.Kind == kindOpenRouter {
		o.SessionID = request.Session
	}
	if c.limitField(request) == maxCompletionTokens {
		o.MaxTokens, o.MaxCompletionTokens = 0, o.MaxTokens
	}
	if c.endpoint.Kind == kindOpenRouter && request.Effort != "" {
		o.ReasoningEffort, o.Reasoning = "", &reasoning{request.Effort}
	}
	// Claude caches only if asked. OpenRouter moves the breakpoint to the end of each request.
	if c.endpoint.Kind == kindOpenRouter && exchange.Says(c.endpoint.Model)("anthropic/") {
		o.CacheControl = jsontext.Value(`{"type":"ephemeral"}`)
	}
	if request.Answer != nil {
		o.ResponseFormat = responseFormat{"json_schema", exchange.AnswerSchema(request)}
	}
	return o
}

func (c *client) tools() any {
	var all []tool
	for _, t := range c.history.Tools {
		all = append(all, tool{"function", definition{t.Name, t.Description, t.Schema}})
	}
	return all
}
