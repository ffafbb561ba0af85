package responses

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plato/daemon/internal/model"
	"plato/daemon/internal/model/exchange"
)

// minOutputTokens is the lowest limit that the API takes.
const minOutputTokens = 16

type options struct {
	Model           string    `json:"model"`
	Stream          bool      `json:"stream"`
	Store           bool      `json:"store"`
	Include         []string  `json:"include,omitzero"`
	Reasoning       reasoning `json:"reasoning,omitzero"`
	MaxOutputTokens int       `json:"max_output_tokens,omitzero"`
	CacheKey        string    `json:"prompt_cache_key,omitzero"`
	Instructions    string    `json:"instructions,omitzero"`
	Text            struct {
		Format format `json:"format"`
	} `json:"text,omitzero"`
}

type format struct {
	Type string `json:"type"`
	exchange.NamedSchema
}

type reasoning struct {
	Effort  string `json:"effort,omitzero"`
	Summary string `json:"summary,omitzero"`
}

type tool struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"`
	// Strict is sent although false, since a strict schema has no optional members.
	Strict bool `json:"strict"`
}

// label is what the API wants back of a message or a call, besides its content. It is
// stored as an opaque part just before the text or the call. A reasoning item is stored whole.
type label struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitzero"`
	Phase     string `json:"phase,omitzero"`
	Namespace string `json:"namespace,omitzero"`
}

type message struct {
	label
	Role    string        `json:"role"`
	Status  string        `json:"status,omitzero"`
	Content []contentPart `json:"content"`
}

type contentPart struct {
	Type        string     `json:"type"`
	Text        *string    `json:"text,omitzero"`
	Annotations []struct{} `json:"annotations,omitzero"`
	ImageURL    string     `json:"image_url,omitzero"`
	Detail      string     `json:"detail,omitzero"`
}

type functionCall struct {
	label
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type functionCallOutput struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	// Output is a string, or a list of contentPart.
	Output any `json:"output"`
}

func (c *client) encode(request *model.Request) ([][]byte, error) {
	unencoded, fresh := c.history.Unencoded(request)
	c.replaying = c.replaying && !fresh
	var items []any
	for i, m := range unencoded {
		switch m.Role {
		case model.User:
			items = append(items, userMessage(m))
		case model.Assistant:
			position := len(request.Messages) - len(unencoded) + i
			items = append(items, c.assistantItems(m, position < exchange.Stale(request))...)
		case model.Results:
			for n, part := range m.Parts {
				items = append(items, functionCallOutput{"function_call_output", c.history.CallIDs[n], callOutput(part.Result)})
			}
		}
	}
	for _, each := range items {
		if err := c.history.Add(each); err != nil {
			return nil, err
		}
	}
	return c.history.Body(c.options(request), c.tools, "input", c.history.Encoded())
}

func (c *client) options(request *model.Request) options {
	o := options{Model: c.endpoint.Model, Stream: true, CacheKey: exchange.CacheKey(request), Instructions: request.System}
	if request.Answer != nil {
		o.Text.Format = format{"json_schema", exchange.AnswerSchema(request)}
	}
	if !exchange.InForce(request, exchange.AtEffort(request, noReasoning)) {
		o.Include, o.Reasoning.Effort = []string{"reasoning.encrypted_content"}, request.Effort
		if !exchange.InForce(request, noSummary) {
			o.Reasoning.Summary = "auto"
		}
	}
	if request.MaxOutputTokens > 0 && !exchange.InForce(request, noOutputLimit) {
		o.MaxOutputTokens = max(exchange.OutputTokens(request), minOutputTokens)
	}
	return o
}

func (c *client) tools() any {
	var all []tool
	for _, t := range c.history.Tools {
		all = append(all, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	return all
}

func userMessage(m model.Message) message {
	encoded := message{label: label{Type: typeMessage}, Role: "user"}
	for _, part := range m.Parts {
		content := contentPart{Type: "input_text", Text: &part.Text}
		if part.Image != nil {
			content = imagePart(part.Image)
		}
		encoded.Content = append(encoded.Content, content)
	}
	return encoded
}

func imagePart(image *model.Image) contentPart {
	return contentPart{Type: "input_image", ImageURL: exchange.DataURL(image), Detail: "auto"}
}

func callOutput(result *model.Result) any {
	if len(result.Images) == 0 {
		return result.Text
	}
	parts := []contentPart{{Type: "input_text", Text: &result.Text}}
	for _, image := range result.Images {
		parts = append(parts, imagePart(image))
	}
	return parts
}

// assistantItems keeps the API's two rules on reasoning: it must be followed by the
// item that it led to, and that item may have its id only if the reasoning is there.
func (c *client) assistantItems(m model.Message, stale bool) (items []any) {
	own := m.Origin == c.endpoint.Origin()
	c.history.NameCalls(m, own)
	callIDs := c.history.CallIDs
	var thoughts []any
	var stored label
	reasoned := false
	begin := func(itemType string) label {
		if len(thoughts) > 0 {
			items, thoughts, reasoned, c.replaying = append(items, thoughts...), nil, true, true
		}
		next := label{Type: itemType}
		if stored.Type == itemType {
			next = stored
		}
		if !reasoned {
			next.ID = ""
		}
		stored = label{}
		return next
	}
	for _, part := range m.Parts {
		switch {
		case part.Call != nil:
			call := functionCall{begin(typeCall), callIDs[0], c.history.Names.Sent(part.Call.Tool), string(part.Call.Input)}
			items, callIDs = append(items, call), callIDs[1:]
		case strings.TrimSpace(part.Text) != "":
			said := message{begin(typeMessage), "assistant", "completed", []contentPart{{Type: "output_text", Text: &part.Text, Annotations: []struct{}{}}}}
			items = append(items, said)
		case part.Opaque != nil && own:
			// Data that cannot be read is left out, rather than let it ruin the session.
			var data item
			if json.Unmarshal(part.Opaque, &data) != nil {
				continue
			}
			// With nothing stored on the server, a reasoning item that is only an id refers to nothing.
			if stored = data.label; data.Type == typeReasoning && !stale && (data.EncryptedContent != "" || data.Content.Said != "") {
				thoughts = append(thoughts, part.Opaque)
			}
		}
	}
	return items
}
