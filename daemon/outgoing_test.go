package daemon

import (
	"testing"

	"plato/protocol"
)

func TestAPageIsWrittenAsTheEncoderWouldWriteIt(t *testing.T) {
	t.Parallel()
	page := protocol.Page{RunID: "run_[]", FromOffset: 7, Status: protocol.StatusRunning}
	bodies := append(protocol.Bodies(),
		&protocol.AssistantDelta{Text: "<a>\n\u2028\x00\xff\"]é"},
		&protocol.ToolCallProposed{Call: protocol.ToolCall{Input: []byte("{ \"b\" : \"\\u0041\\/\u2029\",\n\"a\": [1.50] }")}})
	for i, body := range bodies {
		page.Events = append(page.Events, protocol.Item{Offset: uint64(i), Event: must(protocol.Event{RunID: page.RunID, Body: body}.Encode())})
	}
	for _, message := range []outgoing{{ID: new("]"), Result: page}, {Params: page}, {Result: protocol.Page{}}} {
		var got string
		if err := message.writeTo(func(line []byte) error { got = string(line); return nil }); err != nil {
			t.Fatal(err)
		}
		equal(t, "the line", got, string(must(protocol.Marshal(message)))+"\n")
	}
}
