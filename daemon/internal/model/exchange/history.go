package exchange

import (
	"reflect"
	"slices"

	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/model"
	"plato/protocol"
)

// History holds a conversation as one API encodes it, so that each message is encoded once.
type History struct {
	// PlainIDs is for an API that takes no '.' or ':' in a call's id.
	PlainIDs bool
	Names    Names
	// Tools are those on offer, with the names and schemas that are sent.
	Tools []model.Tool
	// CallIDs are the ids of the last assistant message's calls, in order.
	CallIDs []string

	ids         IDs
	encoded     []byte
	count       int // of the messages encoded
	epoch       int
	tools       []model.Tool
	system      string
	adaptations []protocol.Adaptation
	options     any
	members     []byte // options, encoded
	offered     []byte // the member for the tools; nil until it is encoded
}

// Unencoded returns the messages that are new since the last request. If anything
// else that their encoding depends on has changed, all are, and fresh is set.
func (h *History) Unencoded(request *model.Request) (messages []model.Message, fresh bool) {
	sameTools := slices.EqualFunc(h.tools, request.Tools, func(a, b model.Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && slices.Equal(a.Schema, b.Schema)
	})
	same := sameTools && h.epoch == request.Epoch && h.system == request.System && slices.Equal(h.adaptations, request.Adaptations)
	if fresh = h.count == 0 || h.count > len(request.Messages) || !same; fresh {
		h.Names, h.epoch, h.tools = NewNames(request.Tools), request.Epoch, request.Tools
		h.system, h.adaptations = request.System, slices.Clone(request.Adaptations)
		h.ids, h.encoded, h.count, h.offered = IDs{plain: h.PlainIDs}, nil, 0, nil
		h.offer(request)
	}
	messages = slices.Clone(request.Messages[h.count:])
	for i := range min(len(messages), Latest(request, noOldImages).Before-h.count) {
		messages[i] = withoutImages(messages[i])
	}
	h.count = len(request.Messages)
	return messages, fresh
}

func (h *History) offer(request *model.Request) {
	rewrite := commonSchema
	if InForce(request, bareSchemas) {
		rewrite = bareSchema
	}
	h.Tools = nil
	for _, tool := range request.Tools {
		h.Tools = append(h.Tools, model.Tool{Name: h.Names.Sent(tool.Name), Description: tool.Description, Schema: rewrite(tool.Schema)})
	}
}

// NameCalls gives an assistant message's calls their ids, in [History.CallIDs].
func (h *History) NameCalls(message model.Message, own bool) {
	h.CallIDs = nil
	for _, part := range message.Parts {
		if part.Call != nil {
			h.CallIDs = append(h.CallIDs, h.ids.Next(part.Call, own))
		}
	}
}

// Add appends an element of the API's list.
func (h *History) Add(element any) error {
	encoded, err := protocol.Marshal(element)
	if err != nil {
		h.count = 0 // so that the next request is encoded from its start
		return err
	}
	if len(h.encoded) > 0 {
		h.encoded = append(h.encoded, ',')
	}
	h.encoded = append(h.encoded, encoded...)
	return nil
}

// Encoded returns the elements so far, with commas between them.
func (h *History) Encoded() []byte { return h.encoded }

// lastOffered spares each run the encoding of the same tools.
var lastOffered lazy.Latest[any, []byte]

// Body returns the chunks of a JSON object: the members of options, [History.Tools] as tools gives them, and then a list under the given name.
// The options seldom differ from the last ones, so they are kept, and must not be changed afterwards.
func (h *History) Body(options any, tools func() any, name string, list ...[]byte) ([][]byte, error) {
	if h.offered == nil && len(h.Tools) > 0 {
		offered := tools()
		h.offered = lastOffered.Get(offered, func() []byte {
			encoded, _ := protocol.Marshal(offered) // each schema was made here, or parsed when it came
			return append([]byte(`,"tools":`), encoded...)
		})
	}
	if !reflect.DeepEqual(options, h.options) {
		object, err := protocol.Marshal(options)
		if err != nil {
			return nil, err
		}
		h.options, h.members = options, object[:len(object)-1]
	}
	return slices.Concat([][]byte{h.members, h.offered, []byte(`,"` + name + `":[`)}, list, [][]byte{[]byte("]}")}), nil
}
