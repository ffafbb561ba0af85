// Package ledger stores a workspace's events in SQLite.
//
// Every event belongs to one hash chain, a session's or the workspace's, and an
// event of a run also has an offset in that run. Nothing is readable until it is
// synced to disk, and an offset means the same event for ever.
//
// One process writes, which the caller ensures. Within it a Ledger is safe for
// concurrent use: appends that wait at the same time share one commit, and
// readers never hold up the writer.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
)

// The errors that callers tell apart.
var (
	ErrNotFound = errors.New("not found")
	ErrDamaged  = errors.New("the ledger is damaged")
)

// maxReaders bounds the page caches that readers hold.
const maxReaders = 4

// Ledger is an open ledger file.
type Ledger struct {
	pool    *sql.DB
	readers *statements
	writer  *writer // nil when read-only
	feeds   *feeds
	account func() string
	format  int // is an earlier one only when read-only

	// lastEnded spares a client that pages through an ended run a query for each page.
	lastEnded atomic.Pointer[sighting]

	searchMu sync.Mutex // held while a batch of events is indexed
	// searchSeen spares [Ledger.SearchIsBehind] a query, until the count of removals moves.
	searchSeen atomic.Pointer[searchSighting]
	removals   atomic.Uint64

	queueMu sync.Mutex
	queue   []*job // waiting for the next commit
}

// Open opens the ledger at path for writing, and creates it if there is none.
// A ledger of a newer format is refused untouched.
func Open(path string) (*Ledger, error) {
	// Exclusive, because closing a descriptor on a file that SQLite has open drops its locks.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create the ledger: %w", err)
	}
	if err := rollBackJournal(path); err != nil {
		return nil, fmt.Errorf("open the ledger %s: %w", path, err)
	}
	_, _ = sqlite.Fdatasync(true) // as durable as fsync and quicker; where it is missing, fsync stays
	l, err := openReaders(path)
	if err != nil {
		return nil, err
	}
	if l.writer, err = openWriter(path, l.format); err == nil {
		l.format = len(migrations)
		err = l.openFeeds()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s: %w", path, err), l.Close())
	}
	return l, nil
}

// rollBackJournal clears up after a kill that fell while a new or restored file
// turned to write-ahead logging. Until a writer has done so, no reader can open it.
func rollBackJournal(path string) error {
	if _, err := os.Stat(path + "-journal"); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	db, err := openDatabase(path, "rw")
	if err != nil {
		return err
	}
	return errors.Join(explain(db.QueryRow("PRAGMA user_version").Scan(new(int))), db.Close())
}

// OpenReadOnly opens a ledger without changing it, even while a daemon writes
// to it. It does not learn of that daemon's commits, so waiting is of no use.
func OpenReadOnly(path string) (*Ledger, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("open the ledger: %w", err)
	}
	l, err := openReaders(path)
	if err == nil && l.format == 0 {
		return nil, errors.Join(fmt.Errorf("the ledger %s is empty", path), l.Close())
	}
	return l, err
}

// IsEarlier reports whether the file has an earlier format, which [Open] would migrate.
func (l *Ledger) IsEarlier() bool { return l.format < len(migrations) }

func openReaders(path string) (*Ledger, error) {
	pool, err := openDatabase(path, "ro", "cache_size(-512)")
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(maxReaders)
	pool.SetMaxIdleConns(maxReaders)
	l := &Ledger{pool: pool, readers: &statements{source: pool}, feeds: newFeeds()}
	if l.format, err = readFormat(l.readers); err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s: %w", path, err), l.Close())
	}
	return l, nil
}

func (l *Ledger) openFeeds() error {
	running, err := l.Running()
	if err != nil {
		return err
	}
	for _, run := range running {
		l.feeds.byRun[run.ID] = newFeed(run)
	}
	return l.readers.scanOne("SELECT coalesce(max(position), 0) FROM events", nil, &l.feeds.position)
}

// Close folds the write-ahead log into the file and closes it.
func (l *Ledger) Close() error {
	l.readers.close()
	err := l.pool.Close()
	if l.writer != nil {
		// Last, since only the last connection to close may remove the log.
		err = errors.Join(err, l.writer.close())
	}
	return err
}

// await waits for a signal, or for the end of ctx.
func await(ctx context.Context, signal <-chan struct{}) error {
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
