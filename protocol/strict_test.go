package protocol_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"plato/protocol"
)

// shapes has the kinds of member that params can have, nested ones too.
type shapes struct {
	Name  string  `json:"name"`
	Count *uint64 `json:"count,omitzero"`
	protocol.Paging
	Items []struct {
		ID   int  `json:"id"`
		Done bool `json:"done,omitzero"`
	} `json:"items,omitzero"`
	Input jsontext.Value `json:"input,omitzero"`
}

var paramsCases = []struct {
	into    any
	raw     string
	refusal string // a part of the message, or empty if the params are sound
}{
	{protocol.Empty{}, ``, ""},
	{protocol.Empty{}, `null`, ""},
	{protocol.Empty{}, `{}`, ""},
	{protocol.Empty{}, `[]`, "object"},
	{protocol.Empty{}, `{"force":true}`, `unknown member "force"`},
	{protocol.RunStartParams{}, `null`, `missing member "question"`},
	{protocol.RunStartParams{}, `{"question":null}`, `"question" may not be null`},
	{protocol.RunStartParams{}, `{"question":1}`, `"question" must be a string`},
	{protocol.RunStartParams{}, `{"question":" \n\u00a0"}`, `"question" may not be blank`},
	{protocol.RunStartParams{}, `{"Question":"q"}`, `unknown member "Question"`},
	{protocol.RunStartParams{}, `{"question":"q","wiat":true}`, `the members are question, draft, config_path, wait`},
	{protocol.RunStartParams{}, `{"question":"q","wait":"yes"}`, `"wait" must be true or false`},
	{protocol.RunStartParams{}, `{"question":"q","config_path":null,"wait":null,"env":null,"key":null}`, ""},
	{protocol.RunStartParams{}, `{"question":"q","env":{"A":"b=c","=C:":""}}`, ""},
	{protocol.RunStartParams{}, `{"question":"q","env":{"A":null}}`, `"env.A" may not be null`},
	{protocol.RunStartParams{}, `{"question":"q","env":{"A":1}}`, `"env.A" must be a string`},
	{protocol.RunStartParams{}, `{"question":"q","env":{"A=B":""}}`, `"env"`},
	{protocol.RunStartParams{}, `{"question":"q","env":{"":""}}`, `"env"`},
	{protocol.RunResumeParams{}, `{"run_id":"r","env":{"A":"\u0000"}}`, `"env"`},
	{protocol.BlameParams{}, `{"path":"a.go","env":{"A=B":""}}`, `"env"`},
	{protocol.MessageAppendParams{}, `{"message":""}`, `"message" may not be blank`},
	{protocol.MessageAppendParams{}, `{"message":"m","key":"` + strings.Repeat("k", 256) + `"}`, ""},
	{protocol.MessageAppendParams{}, `{"message":"m","key":"` + strings.Repeat("k", 257) + `"}`, `"key" may be at most 256`},
	{protocol.HelloParams{}, `{"workspace_root":"/","workspace_id":"w","client":"` + strings.Repeat("c", 81) + `"}`, `"client" may be at most 80`},
	{protocol.EventsStreamParams{}, `{"run_id":"r","from_offset":18446744073709551615}`, ""},
	{protocol.EventsStreamParams{}, `{"run_id":"r","from_offset":18446744073709551616}`, `"from_offset" must be an unsigned 64-bit integer`},
	{protocol.EventsStreamParams{}, `{"run_id":"r","limit":-1}`, `"limit" must be an unsigned`},
	{protocol.EventsStreamParams{}, `{"run_id":"r","run_id":"r"}`, `repeated member "run_id"`},
	{protocol.ApprovalDecideParams{}, `{"run_id":"r","tool_call_id":"c","decision":"Grant"}`, `"decision" must be grant or deny`},
	{protocol.TranscriptParams{}, `{"run_id":null,"session_id":null}`, `"run_id" and "session_id"`},
	{shapes{}, `{"name":"","items":[{"id":1,"done":null}],"input":{"any":null}}`, ""},
	{shapes{}, `{"name":"","items":[{"id":1},{}]}`, `missing member "items.1.id"`},
	{shapes{}, `{"name":"","items":[null]}`, `"items.0" may not be null`},
	{shapes{}, `{"name":"","items":[{"id":1,"x":1}]}`, `unknown member "items.0.x"; the members are id, done`},
	{shapes{}, `{"name":"","items":{}}`, `"items" must be an array`},
}

func newLike(example any) any { return reflect.New(reflect.TypeOf(example)).Interface() }

func TestDecodeParams(t *testing.T) {
	for _, c := range paramsCases {
		refusal := protocol.DecodeParams(jsontext.Value(c.raw), newLike(c.into))
		if (refusal == nil) != (c.refusal == "") || refusal != nil && (refusal.Code != malformed || !strings.Contains(refusal.Message, c.refusal)) {
			t.Errorf("%.80s as %T: got %#v, want %q", c.raw, c.into, refusal, c.refusal)
		}
	}
}

func FuzzDecodeParams(f *testing.F) {
	for i, c := range paramsCases {
		f.Add(uint(i), []byte(c.raw))
	}
	f.Fuzz(func(t *testing.T, which uint, raw []byte) {
		into := paramsCases[which%uint(len(paramsCases))].into
		params, again := newLike(into), newLike(into)
		if refusal := protocol.DecodeParams(raw, params); refusal != nil {
			if refusal.Code != malformed || len(refusal.Message) > maxMessageBytes {
				t.Fatalf("the refusal is %#v", refusal)
			}
			return
		}
		written := marshal(t, params)
		if refusal := protocol.DecodeParams(written, again); refusal != nil || string(marshal(t, again)) != string(written) {
			t.Fatalf("%s reads back as %+v, %v", written, again, refusal)
		}
	})
}

func TestParamsReadBackUnlessSpoiled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sent, got shapes
		fill(t, reflect.ValueOf(&sent).Elem())
		raw := marshal(t, sent)
		if refusal := protocol.DecodeParams(raw, &got); refusal != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("%s reads back as %+v, %v", raw, got, refusal)
		}

		var members map[string]jsontext.Value
		if err := json.Unmarshal(raw, &members); err != nil {
			t.Fatal(err)
		}
		name := rapid.SampledFrom([]string{"name", "count", "limit", "cursor", "items", "Name", "other"}).Draw(t, "name")
		value := rapid.SampledFrom([]string{"", "null", "1.5", "{}"}).Draw(t, "value")
		if members[name] = jsontext.Value(value); value == "" {
			delete(members, name)
		}
		unknown := name == "Name" || name == "other"
		sound := name != "name" && (value == "" || value == "null" && !unknown)
		refusal := protocol.DecodeParams(marshal(t, members), new(shapes))
		if (refusal == nil) != sound || !sound && !strings.Contains(refusal.Message, `"`+name+`"`) {
			t.Fatalf("%s gave %v", marshal(t, members), refusal)
		}
	})
}
