package exchange

import (
	"bytes"
	"io"
	"net"
	"net/http/httptrace"
	"slices"
	"sync"
	"sync/atomic"

	"plato/daemon/internal/host/network"
)

var payloadBuffers = sync.Pool{New: func() any { return new([network.WriteBuffer]byte) }}

// payload is a request's body. A small one is joined, since net/http sends the header on its own before any other kind of reader.
type payload struct {
	chunks [][]byte
	size   int
	joined *[network.WriteBuffer]byte
	// reading counts the readers that net/http may still use, as it can after an early reply.
	reading atomic.Int32
}

func newPayload(chunks [][]byte) *payload {
	p := &payload{chunks: chunks}
	for _, chunk := range chunks {
		p.size += len(chunk)
	}
	if p.size < network.WriteBuffer {
		p.joined = payloadBuffers.Get().(*[network.WriteBuffer]byte)
		rest := p.joined[:]
		for _, chunk := range chunks {
			rest = rest[copy(rest, chunk):]
		}
	}
	return p
}

func (p *payload) open() (io.ReadCloser, error) {
	if p.reading.Add(1); p.joined != nil {
		return io.NopCloser(bytes.NewReader(p.joined[:p.size])), nil
	}
	return io.NopCloser(new(net.Buffers(slices.Clone(p.chunks)))), nil
}

func (p *payload) written(httptrace.WroteRequestInfo) { p.reading.Add(-1) }

func (p *payload) release() {
	if p.joined != nil && p.reading.Load() == 0 {
		payloadBuffers.Put(p.joined)
	}
}
