package engine

import (
	"context"
	"math/rand/v2"
	"time"

	"plato/daemon/internal/model"
	"plato/daemon/internal/run/conversation"
	"plato/daemon/internal/run/machine"
)

// pause shows clients why the run waits.
func (r *run) pause(ctx context.Context, action machine.Pause) {
	r.hand.Paused = action.Attempt
	r.effect(func() {
		select {
		case <-time.After(action.Delay):
		case <-ctx.Done():
		}
	})
}

func (r *run) request(action machine.Request) {
	asking := r.state.Request(r.rules())
	r.keep(asking.Blobs...)
	r.stage(asking.Record)
	r.hand.unsent, r.hand.Requested = &asking, action.Attempt
}

func (r *run) send(ctx context.Context) {
	request, client, images := r.hand.unsent.Request, r.client(), r.state.Conversation.Images
	r.hand.unsent, r.hand.Requested = nil, 0
	var response *model.Response
	var err error
	if !r.effect(func() {
		if request.Messages, err = r.withImages(request.Messages, images); err != nil {
			return
		}
		r.pacer.restart(time.Time{})
		defer r.pacer.endResponse()
		response, err = client.Stream(model.WithBursts(ctx, r.pacer.burst), request, func(delta model.Delta) {
			r.pacer.add(source{reasoning: delta.Reasoning}, delta.Text)
		})
	}) {
		return
	}
	r.stage() // the text held back, which decides whether there is any to discard
	if err == nil {
		r.stage(r.state.Responded(r.rules(), response)...)
	} else if ctx.Err() == nil {
		r.stage(r.state.ModelFailed(r.rules(), err, rand.Float64())...)
	}
}

func (r *run) client() model.Client { return r.outfit.Keys.Clients[r.state.ModelIndex()] }

// withImages holds on to the data of these images, and of no others. It is for the driver's goroutine alone.
func (r *run) withImages(messages []model.Message, images []*model.Image) (_ []model.Message, err error) {
	held := r.hand.images
	if r.hand.images = nil; len(images) == 0 {
		return messages, nil
	}
	r.hand.images = map[string][]byte{}
	for _, image := range images {
		data := held[image.Hash]
		if data == nil {
			if data, err = r.ledger.Blob(image.Hash); err != nil {
				return nil, err
			}
		}
		r.hand.images[image.Hash] = data
	}
	return conversation.WithImages(messages, r.hand.images), nil
}

func (r *run) summarize(ctx context.Context, compact machine.Summarize) {
	asking, client := r.state.SummaryRequest(r.rules(), compact), r.client()
	r.keep(asking.Blobs...)
	r.stage(asking.Record)
	var response *model.Response
	var err error
	if r.effect(func() { response, err = client.Stream(ctx, asking.Request, func(model.Delta) {}) }) && ctx.Err() == nil {
		r.stage(r.state.Summarized(r.rules(), compact, response, err)...)
		r.hand.Oriented = 0 // the summary may have taken the place of what it was told for this attempt
	}
}
