package engine

import (
	"sync"
	"time"

	"plato/daemon/internal/run/machine"
	"plato/protocol"
)

const (
	paceInterval  = time.Second / 30
	maxPieceBytes = 64 << 10
)

// pacer merges streamed text, so that its commits are few however fast it comes.
// It has a lock of its own, so that reading a stream does not wait for a commit.
type pacer struct {
	flush func() // commits what take returns

	mu     sync.Mutex
	pieces []piece
	taken  time.Time   // when text last went out
	timer  *time.Timer // set while held text waits for its turn
	// inBurst is set while more of a response is at hand. Text waits for that, which may be all the rest, to share its commit.
	inBurst bool
}

// piece is text from one source: the answer, the reasoning or a call.
type piece struct {
	source
	text []byte
}

type source struct {
	reasoning      bool
	callID, stream string
}

func (p piece) event(run *machine.Run) protocol.Body {
	if p.callID != "" {
		return &protocol.ToolOutput{CallID: p.callID, Text: string(p.text), Stream: p.stream}
	}
	return run.Delta(string(p.text), p.reasoning)
}

// add sends text out at once if none has gone lately, and otherwise holds it back.
func (p *pacer) add(from source, text string) {
	if text != "" && p.hold(from, text) {
		p.flush()
	}
}

func (p *pacer) hold(from source, text string) (due bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.pieces) - 1; last < 0 || p.pieces[last].source != from || len(p.pieces[last].text) >= maxPieceBytes {
		p.pieces = append(p.pieces, piece{source: from})
	}
	last := &p.pieces[len(p.pieces)-1]
	last.text = append(last.text, text...)
	return p.due()
}

// burst is for [model.WithBursts].
func (p *pacer) burst(begins bool) {
	p.mu.Lock()
	p.inBurst = begins
	due := p.due()
	p.mu.Unlock()
	if due {
		p.flush()
	}
}

// due reports whether held text is to go now, and sets the timer if it is too early. It needs the lock.
func (p *pacer) due() bool {
	if p.pieces == nil || p.inBurst || p.timer != nil {
		return false
	}
	wait := paceInterval - time.Since(p.taken)
	if wait > 0 {
		p.timer = time.AfterFunc(wait, p.flush)
	}
	return wait <= 0
}

func (p *pacer) take() []piece {
	p.mu.Lock()
	defer p.mu.Unlock()
	pieces := p.pieces
	if pieces != nil {
		p.pieces, p.taken = nil, time.Now()
	}
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
	return pieces
}

// restart says when text last went out. With the zero time, the next goes at once, as the first of a response should.
func (p *pacer) restart(taken time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken = taken
}

// endResponse ends the last burst, and leaves its text for the commit of what follows.
func (p *pacer) endResponse() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inBurst = false
}
