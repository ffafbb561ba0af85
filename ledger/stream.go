package ledger

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"plato/protocol"
)

// A running run's latest events stay in memory, within these bounds, so that
// cursors at its tip share them instead of each asking SQLite.
const (
	tailEvents = 128
	tailBytes  = 128 << 10
)

// feeds tells readers what has been committed.
type feeds struct {
	mu        sync.RWMutex
	byRun     map[string]*feed           // running runs only
	bySession map[string]*sessionSignals // those that somebody has waited for
	position  int64                      // of the last event committed
	notable   chan struct{}              // closed and replaced at each notable event
}

type feed struct {
	run   Run
	tail  []protocol.Item // ends at run.Length; items are never changed in place
	bytes int
	grown chan struct{} // closed and replaced at each commit
	ended chan struct{}
}

func newFeed(run Run) *feed {
	return &feed{run: run, grown: make(chan struct{}), ended: make(chan struct{})}
}

func newFeeds() *feeds {
	return &feeds{byRun: map[string]*feed{}, bySession: map[string]*sessionSignals{}, notable: make(chan struct{})}
}

func (f *feeds) publish(events []appended) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, event := range events {
		f.position = event.position
		if f.signal(event.about, event.notable); event.notable {
			wake(&f.notable)
		}
		if event.run.ID == "" {
			continue
		}
		current := f.byRun[event.run.ID]
		if current == nil {
			current = newFeed(event.run)
			f.byRun[event.run.ID] = current
		}
		current.add(event)
		if event.run.Status.Ended() {
			delete(f.byRun, event.run.ID)
			close(current.ended)
		}
	}
}

func (f *feed) add(event appended) {
	f.run = event.run
	f.tail = append(f.tail, protocol.Item{Offset: event.run.Length - 1, Event: event.raw})
	f.bytes += len(event.raw)
	for len(f.tail) > tailEvents || f.bytes > tailBytes {
		f.bytes -= len(f.tail[0].Event)
		f.tail = f.tail[1:]
	}
	wake(&f.grown)
}

func wake(signal *chan struct{}) {
	close(*signal)
	*signal = make(chan struct{})
}

// sighting is a run as it stood when the ledger ended at a position.
type sighting struct {
	Run
	position int64
}

// snapshot returns a run as it stands now. Its signal fires at the run's next event, if not before.
func (l *Ledger) snapshot(runID string) (feed, error) {
	l.feeds.mu.RLock()
	current, notable, position := l.feeds.byRun[runID], l.feeds.notable, l.feeds.position
	if current != nil {
		defer l.feeds.mu.RUnlock()
		return *current, nil
	}
	l.feeds.mu.RUnlock()
	if last := l.lastEnded.Load(); last != nil && last.ID == runID && last.position == position {
		return feed{run: last.Run, grown: notable}, nil
	}
	run, err := l.Run(runID)
	if err == nil && l.writer != nil { // a reader does not learn of commits
		l.lastEnded.Store(&sighting{run, position})
	}
	return feed{run: run, grown: notable}, err
}

// Page returns up to limit of a run's events, starting at from, or at the tip
// if that is nil. The status is from the same moment, so once it is an end
// state, every event is there to read. The events must not be changed.
func (l *Ledger) Page(runID string, from *uint64, limit int) (protocol.Page, error) {
	now, err := l.snapshot(runID)
	if err != nil {
		return protocol.Page{}, err
	}
	start := now.run.Length
	if from != nil {
		start = *from
	}
	page := protocol.Page{RunID: runID, FromOffset: start, NextOffset: start, Status: now.run.Status}
	if start >= now.run.Length {
		return page, nil
	}
	page.NextOffset = min(start+uint64(limit), now.run.Length)
	if cached := now.run.Length - uint64(len(now.tail)); start >= cached {
		page.Events = now.tail[start-cached : page.NextOffset-cached : page.NextOffset-cached]
		return page, nil
	}
	page.Events, err = l.readItems(now.run, start, page.NextOffset, "CAST(body AS BLOB)")
	if i := slices.IndexFunc(page.Events, isGarbled); i >= 0 {
		return protocol.Page{}, fmt.Errorf("%w: the event at offset %d of run %s is not one line of JSON", ErrDamaged, page.Events[i].Offset, runID)
	}
	return page, err
}

// isGarbled is what lets a page's events go on the wire unparsed.
func isGarbled(item protocol.Item) bool {
	return bytes.IndexByte(item.Event, '\n') >= 0 || !jsontext.Value(item.Event).IsValid(jsontext.AllowDuplicateNames(true))
}

// Wait returns once a run has an event at offset, or has ended.
func (l *Ledger) Wait(ctx context.Context, runID string, offset uint64) error {
	for {
		now, err := l.snapshot(runID)
		if err != nil || now.run.Length > offset || now.run.Status.Ended() {
			return err
		}
		if offset == math.MaxUint64 && now.ended != nil { // only the end can come, so no commit before it wakes the caller
			return await(ctx, now.ended)
		}
		if err := await(ctx, now.grown); err != nil {
			return err
		}
	}
}
