package daemon

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"plato/conformance/scripted"
	"plato/protocol"
	"plato/protocol/client"
)

func offers(request *scripted.Request, tool string) bool { return slices.Contains(request.Tools, tool) }

func TestAClientsToolIsThereWhileItIs(t *testing.T) {
	t.Parallel()
	notify := func(message string) scripted.Call {
		return tool("client_plato_notify", fmt.Sprintf(`{"message":%q}`, message))
	}
	f := serve(t, scripted.Steps(calls(notify(""), notify(strings.Repeat("é", 501)), notify("hello")), says("done")))
	editor := must(client.Dial(f.ctx, f.options.Socket))
	defer editor.Close()
	shown := make(chan string, 3)
	must(editor.Offer(f.ctx, "editor", client.Notify(func(message string) { shown <- message })))

	events := f.finish(f.ask("go").RunID, protocol.StatusFinished)
	equal(t, "shown", fmt.Sprint(<-shown, len(shown)), "hello0")
	equal(t, "inputs refused", len(only[*protocol.ToolFailed](events)), 2)
	equal(t, "the result", only[*protocol.ToolFinished](events)[0].Result.Data.Text, `{"displayed":true}`)
	equal(t, "offered", offers(f.lastRequest(), "client_plato_notify"), true)

	must(editor.Offer(f.ctx, "editor"))
	f.askAndWait("go")
	equal(t, "offered afterwards", offers(f.lastRequest(), "client_plato_notify"), false)
}

func TestWhatGoesWrongWithAClientFailsTheCall(t *testing.T) {
	t.Parallel()
	reply := func(rest string) func(*rawConn, string) {
		return func(c *rawConn, id string) { fmt.Fprintf(c, `{"v":1,"id":%q,%s}`+"\n", id, rest) }
	}
	for want, test := range map[string]struct {
		timeoutMS int
		act       func(c *rawConn, id string)
	}{
		"does not fit":        {0, reply(`"kind":"response","result":{"output":"four"}`)},
		"bad reply":           {0, reply(`"kind":"response","result":{"output":4,"more":1}`)},
		"out of fingers":      {0, reply(`"kind":"error","error":{"code":"internal_error","message":"out of fingers"}`)},
		"disconnected":        {0, func(c *rawConn, _ string) { c.Close() }},
		"did not answer with": {1, func(*rawConn, string) {}},
	} {
		t.Run(want, func(t *testing.T) {
			f := serve(t, scripted.Steps(calls(tool("client_count", `{}`)), says("done")))
			c := f.dialRaw()
			c.request("1", "bindings/register", `{"client_id":"c","bindings":[{"id":"count","version":1,"timeout_ms":%d,`+
				`"input_schema":{"type":"object"},"output_schema":{"type":"integer"}}]}`, test.timeoutMS)
			equal(t, "registered", string(c.receive().Result), `{"tools":["client.count"]}`)
			run := f.ask("go")
			f.decide(run.RunID, next[*protocol.ApprovalRequested](f, run.RunID, 1).ToolCallID, protocol.DecisionGrant, "")
			request := c.receive()
			test.act(c, *request.ID)
			contains(t, "the failure", only[*protocol.ToolFailed](f.finish(run.RunID, protocol.StatusFinished))[0].Reason, want)
			if test.timeoutMS > 0 {
				reply(`"kind":"response","result":{"output":4}`)(c, *request.ID)
				reply(`"kind":"response","result":{}`)(c, "invoke_99")
				equal(t, "the only one refused", *c.receive().ID, "invoke_99")
			}
		})
	}
}

func TestBadRegistrationsAreRefused(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	object := []byte(`{"type":"object"}`)
	good := protocol.Binding{ID: "a", Version: 1, InputSchema: object, OutputSchema: object}
	for mention, bindings := range map[string][]protocol.Binding{
		`0.version" must be 1`:      {{ID: protocol.NotifyID, Version: 2}},
		`0.version" counts from 1`:  {{ID: "a"}},
		`0.id" must have`:           {{ID: strings.Repeat("a", 101), Version: 1}},
		`1.id" is given twice`:      {good, good},
		`0.input_schema" is missi`:  {{ID: "a", Version: 1}},
		`0.input_schema" must have`: {{ID: "a", Version: 1, InputSchema: []byte(`{"type":"string"}`)}},
		`or draft 7`:                {{ID: "a", Version: 1, InputSchema: []byte(`{"$schema":"https://json-schema.org/draft/2019-09/schema"}`)}},
		`the type "strng"`:          {{ID: "a", Version: 1, InputSchema: []byte(`{"type":"object","properties":{"a":{"type":"strng"}}}`)}},
		`0.output_schema" is not`:   {{ID: "a", Version: 1, InputSchema: object, OutputSchema: []byte(`{"$ref":"other.json"}`)}},
	} {
		refused(f, protocol.BindingsRegister, protocol.RegisterParams{ClientID: "c", Bindings: bindings}, protocol.CodeMalformedRequest, mention)
	}
	refused(f, protocol.BindingsRegister, protocol.RegisterParams{ClientID: "a b"}, protocol.CodeMalformedRequest, "client_id")
}
