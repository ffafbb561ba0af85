package ledger

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"plato/protocol"
)

// Write is events for one chain, and what goes with them, which are stored all together or not at all.
type Write struct {
	// SessionID is empty for the workspace's chain. A new session's first event is [protocol.SessionCreated].
	SessionID string
	// Events get their Seq here, and the present time unless they have one.
	Events []protocol.Event
	// Cause, if set, goes on the workspace's chain: the board message or the firing that the events come of.
	Cause protocol.Body
	// Blobs are kept under their [BlobHash] for as long as a session that stored them is.
	Blobs [][]byte
	// Shared are the hashes of blobs that another session has stored, and that this one is to keep too.
	Shared []string
	// Contexts, by run id, are kept until that run has ended for good. They are outside the chain, and outside exports.
	Contexts map[string][]byte
}

// Append stores a write and returns once it is synced. After an error nothing
// of it is readable, though a crash may yet bring all of it to light.
func (l *Ledger) Append(write Write) error {
	l.sign(write.Events)
	return l.commit(func(w *writer) error { return w.append(write) })
}

// link returns the hash of an event that follows previous, which is empty at a chain's start.
func link(previous, body []byte) []byte {
	hash := sha256.New()
	hash.Write(previous)
	hash.Write(body)
	return hash.Sum(nil)
}

type chainTip struct {
	id      int64
	length  uint64
	head    []byte
	summary *summary // nil until it is needed
	arrears arrears
}

type runTip struct {
	Run
	records uint64
}

// appended is a stored event, and its run as that event left it.
type appended struct {
	position int64
	about    string // the session that it belongs to or deletes, if any
	run      Run    // zero outside a run
	raw      protocol.RawEvent
	notable  bool
}

func (w *writer) append(write Write) error {
	if w.position == 0 {
		if err := w.db.scanOne("SELECT coalesce(max(position), 0) FROM events", nil, &w.position); err != nil {
			return err
		}
	}
	if write.Cause != nil {
		if err := w.append(Write{Events: []protocol.Event{{Body: write.Cause}}}); err != nil {
			return err
		}
	}
	chain, err := w.chainTip(write)
	if err != nil {
		return err
	}
	var run *runTip
	for _, event := range write.Events {
		if run, err = w.runTip(write.SessionID, event); err != nil {
			return err
		}
		if err := w.insert(write.SessionID, chain, run, event); err != nil {
			return err
		}
	}
	if run != nil && run.Status == protocol.StatusRunning {
		w.chains[write.SessionID], err = chain, w.noteArrears(chain)
	} else {
		delete(w.chains, write.SessionID)
		err = w.settleArrears(chain)
	}
	if err != nil {
		return err
	}
	for _, data := range write.Blobs {
		if err := w.insertBlob(chain.id, data); err != nil {
			return err
		}
	}
	for _, hash := range write.Shared {
		if _, err := w.share(chain.id, hash); err != nil {
			return err
		}
	}
	for runID, data := range write.Contexts {
		if err := w.db.exec("INSERT OR REPLACE INTO run_contexts SELECT id, ? FROM runs WHERE run_id = ? AND status = 'running'", data, runID); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) insert(sessionID string, chain *chainTip, run *runTip, event protocol.Event) error {
	if event.OccurredAtMS == 0 {
		event.OccurredAtMS = time.Now().UnixMilli()
	}
	event.Seq = chain.length
	var runRow, offset sql.NullInt64
	if run != nil {
		event.Seq = run.records
		runRow, offset = sql.NullInt64{Int64: run.row, Valid: true}, sql.NullInt64{Int64: int64(run.Length), Valid: true}
	}
	raw, err := event.Encode()
	if err != nil {
		return err
	}
	w.position++
	chain.head = link(chain.head, raw)
	name := event.Body.EventName()
	if err := w.db.exec("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT))",
		w.position, chain.id, int64(chain.length), runRow, offset, name, chain.head, []byte(raw)); err != nil {
		return err
	}
	chain.length++

	if deleted, ok := event.Body.(*protocol.SessionDeleted); ok {
		sessionID = deleted.SessionID
	}
	stored := appended{position: w.position, about: sessionID, raw: raw, notable: isNotable(name, run != nil)}
	if run != nil {
		run.Length++
		if protocol.IsRecord(event.Body) {
			run.records++
		}
		if status, changed := protocol.StatusAfter(event.Body); changed {
			run.Status = status
		}
		if run.Status.Ended() {
			delete(w.runs, run.ID)
		}
		stored.run = run.Run
	}
	w.unpublished = append(w.unpublished, stored)
	if err := w.sumUp(chain, event); err != nil {
		return err
	}
	return w.index(w.position, chain.id, stored.run, event)
}

func (w *writer) chainTip(write Write) (*chainTip, error) {
	if tip := w.chains[write.SessionID]; tip != nil {
		return tip, nil
	}
	if len(write.Events) > 0 {
		if _, first := write.Events[0].Body.(*protocol.SessionCreated); first {
			return &chainTip{id: w.position + 1}, nil
		}
	}
	id, err := findChain(w.db, write.SessionID)
	if err != nil {
		return nil, err
	}
	tip := &chainTip{id: id}
	err = w.db.scanOne("SELECT chain_position + 1, hash FROM events WHERE chain = ? ORDER BY chain_position DESC LIMIT 1",
		[]any{id}, &tip.length, &tip.head)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return tip, err
}

// runTip returns the tip of the event's run, or nil outside a run.
func (w *writer) runTip(sessionID string, event protocol.Event) (*runTip, error) {
	if event.RunID == "" {
		return nil, nil
	}
	if tip := w.runs[event.RunID]; tip != nil {
		return tip, nil
	}
	tip := &runTip{Run: Run{ID: event.RunID, SessionID: sessionID, row: w.position + 1}}
	if _, first := event.Body.(*protocol.RunStarted); !first {
		var err error
		if tip.Run, err = findRun(w.db, event.RunID); err != nil {
			return nil, err
		}
		_, resuming := event.Body.(*protocol.RunResumed)
		if tip.Status.Ended() && (!resuming || tip.Status != protocol.StatusInterrupted) {
			return nil, fmt.Errorf("run %s is %s and takes no more events", tip.ID, tip.Status)
		}
		if err := w.db.scanOne(`SELECT count(*) FROM events WHERE run = ? AND substr(body, 1, 16) = '{"kind":"ledger"'`,
			[]any{tip.row}, &tip.records); err != nil {
			return nil, err
		}
	}
	w.runs[event.RunID] = tip
	return tip, nil
}
