package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"plato/protocol"
)

// maxMessageBytes leaves room in the daemon's longest line for the environment.
const maxMessageBytes = protocol.MaxRequestBytes - 1<<20

// lasting are the methods that are of use only while their connection stays open.
var lasting = []string{
	string(protocol.EventsSubscribe), string(protocol.SessionFollow), string(protocol.WorkspaceWatch),
	string(protocol.MessagesSubscribe), string(protocol.BindingsRegister),
}

var errTooLarge = protocol.Errorf(codeTooLarge,
	"a request may have %d MiB; send less, or put the text in a file and name that", maxMessageBytes>>20)

// serveCall answers one envelope with one.
func (g *Gateway) serveCall(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength > maxMessageBytes {
		refuse(w, errTooLarge)
		return
	}
	var (
		request, answer protocol.Envelope
		daemon          *upstream
		failure         error
	)
	// A read that fails also ends the request's context, and so its connection to the daemon.
	interrupt := func() { _ = http.NewResponseController(w).SetReadDeadline(time.Now()) }
	err := g.room.relay(r.Context(), http.MaxBytesReader(w, r.Body, maxMessageBytes), interrupt, func(body []byte) {
		request, daemon, failure = g.forward(r.Context(), body)
		request.Params = nil // the answer may be long in coming
	})
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		failure = errTooLarge
	} else if err != nil {
		failure = protocol.Errorf(protocol.CodeMalformedRequest, "cannot read the body: %v", err)
	}
	if failure == nil {
		answer, failure = daemon.answer()
	}
	if failure != nil {
		answer = refusalOf(request, refusalFor(failure))
	}
	reply(w, answer)
}

// forward sends a request to the daemon, on a connection of its own.
func (g *Gateway) forward(ctx context.Context, body []byte) (protocol.Envelope, *upstream, error) {
	request, refusal := protocol.DecodeRequest(body)
	if refusal != nil {
		return request, nil, refusal
	}
	if slices.Contains(lasting, request.Method) {
		return request, nil, protocol.Errorf(protocol.CodeUnsupportedMethod,
			"a POST has one answer; send %s over the WebSocket at /v1/socket", request.Method)
	}
	daemon, err := g.dial(ctx)
	if err == nil {
		_ = daemon.send(withEnv(body, request, g.link.Env())) // a daemon that has hung up may have said why
	}
	return request, daemon, err
}
