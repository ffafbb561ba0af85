package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"plato/ledger"
	"plato/protocol"
)

const (
	blockBytes = 4 << 10
	// maxLitter spaces collections out, since each reads every listing.
	maxLitter = 64 << 20
)

// worth ranks snapshots for when there is no room for all.
type worth int

const (
	beforeMove    worth = iota // git's own reflog leads back
	beforeLoss                 // something was deleted
	beforeRemoval              // it may be the only copy of a repository, and is never given up for room
)

func worthOf(changes []protocol.RepositoryChange) (w worth) {
	for _, c := range changes {
		if c.Kind == protocol.RepositoryRemoved {
			return beforeRemoval
		}
		if c.After == "" && c.Kind != protocol.RepositoryCreated {
			w = beforeLoss
		}
	}
	return w
}

type hold struct {
	file, snapshot string
	worth          worth
	made           time.Time
}

func (v *Vault) hold(kept, snapshot string, w worth) error {
	return atomic.WriteFile(filepath.Join(v.dir, holdsFolder, kept), strings.NewReader(fmt.Sprintln(snapshot, int(w))))
}

func (v *Vault) readHold(kept string) (h hold, err error) {
	h.file = filepath.Join(v.dir, holdsFolder, filepath.Base(kept))
	info, err := os.Stat(h.file)
	if err != nil {
		return h, err
	}
	h.made = info.ModTime()
	text, err := os.ReadFile(h.file)
	if err != nil {
		return h, err
	}
	if _, err := fmt.Sscan(string(text), &h.snapshot, &h.worth); err != nil {
		return h, errDamaged
	}
	return h, nil
}

// Sweep erases all that neither matches the repositories, nor serves a command of this process,
// nor has a receipt that is still needed. It is for when a session has been deleted.
func (v *Vault) Sweep(ctx context.Context, needed func(kept string) bool) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, err := os.Stat(v.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := v.refresh(ctx, nil); err != nil {
		return err
	}
	return v.sweep(needed)
}

// SweepClosed is [Vault.Sweep] for a vault that is not in use, whose workspace may be gone. If nothing is held any more, it goes.
func SweepClosed(dir string, needed func(kept string) bool) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	v := New("", dir)
	if err := v.prepare(); err != nil {
		return err
	}
	return errors.Join(v.sweep(needed), v.Close(true))
}

func (v *Vault) sweep(needed func(kept string) bool) error {
	clear(v.inherited)
	onTheWay := map[string]bool{} // receipts that the ledger may not have yet
	for name, n := range v.own {
		onTheWay[ledger.BlobHash(n.receipt(name))] = true
	}
	return errors.Join(
		v.prune(notesFolder, func(name string) bool { return v.own[name] != nil }),
		v.prune(holdsFolder, func(kept string) bool { return onTheWay[kept] || needed(kept) }),
		v.collect())
}

func (v *Vault) prune(folder string, keep func(name string) bool) error {
	files, err := os.ReadDir(filepath.Join(v.dir, folder))
	for _, file := range files {
		if !keep(file.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(v.dir, folder, file.Name())))
		}
	}
	return err
}

// collect gives up the holds that there is no room for, and erases what no snapshot has.
func (v *Vault) collect() error {
	v.litter = 0
	holds, err := v.holds()
	if err != nil {
		return err
	}
	live := map[string]bool{}
	if _, err := v.mark(entry{Mode: fs.ModeDir, Key: v.latest}, nil, live); err != nil {
		return err
	}
	var spare int64
	for _, h := range holds {
		own := map[string]bool{}
		size, err := v.mark(entry{Mode: fs.ModeDir, Key: h.snapshot}, live, own)
		switch {
		case err != nil:
			return err
		case h.worth == beforeRemoval:
		case spare == 0 || spare+size <= v.spareBytes: // the first is kept whatever its size
			spare += size
		default:
			if err := os.Remove(h.file); err != nil {
				return err
			}
			continue
		}
		maps.Copy(live, own)
	}
	for _, n := range slices.AppendSeq(slices.Collect(maps.Values(v.own)), maps.Values(v.inherited)) {
		for _, snapshot := range []string{n.Before, n.After} {
			if _, err := v.mark(entry{Mode: fs.ModeDir, Key: snapshot}, nil, live); err != nil {
				return err
			}
		}
	}
	return v.prune(storeFolder, func(key string) bool { return live[key] })
}

// holds lists the holds, the worthiest and then the newest first.
func (v *Vault) holds() (holds []hold, err error) {
	files, err := os.ReadDir(filepath.Join(v.dir, holdsFolder))
	for _, file := range files {
		if h, err := v.readHold(file.Name()); err == nil {
			holds = append(holds, h)
		} else if !errors.Is(err, errDamaged) {
			return nil, err
		}
	}
	slices.SortFunc(holds, func(a, b hold) int { return cmp.Or(cmp.Compare(b.worth, a.worth), b.made.Compare(a.made)) })
	return holds, err
}

// mark adds the keys in and below e to found, but for those that are known, and returns the size of what it added.
func (v *Vault) mark(e entry, known, found map[string]bool) (size int64, err error) {
	if e.Key == "" || known[e.Key] || found[e.Key] {
		return 0, nil
	}
	found[e.Key] = true
	if !e.Mode.IsDir() {
		return max(e.Size, blockBytes), nil
	}
	entries, err := v.load(e.Key)
	if err != nil && !errors.Is(err, errDamaged) {
		return 0, err
	}
	for _, inside := range entries {
		more, err := v.mark(inside, known, found)
		if err != nil {
			return 0, err
		}
		size += more
	}
	return size + blockBytes, nil
}
