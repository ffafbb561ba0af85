package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"plato/ledger"
	"plato/protocol"
)

// Why a change may not be a command's.
const (
	doubtShared = "another session's command or an undo was at work at the same time"
	doubtDeath  = "git may have been used after the daemon and the command had died"
)

// note is what is known of a command from its start until the ledger has it. It is a file too, named by the hash of the command's key.
type note struct {
	// Before and After are snapshots. After is empty while it runs.
	Before, After string
	Doubt         string

	family string
	// failure is why there is no snapshot from before.
	failure error
}

func nameOf(key string) string { return ledger.BlobHash([]byte(key)) }

// receipt stands in the ledger for the snapshot from before a command. Its hash names the hold.
func (n *note) receipt(name string) []byte {
	return fmt.Appendf(nil, "git snapshot %s before %s\n", n.Before, name)
}

func (v *Vault) writeNote(name string, n *note) error {
	text, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(v.dir, notesFolder, name), text, 0o600)
}

// inheritNotes reads what earlier processes left.
func (v *Vault) inheritNotes() error {
	files, err := os.ReadDir(filepath.Join(v.dir, notesFolder))
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(v.dir, notesFolder, file.Name()))
		if err != nil {
			return err
		}
		n := new(note)
		if json.Unmarshal(text, n) != nil {
			n.failure = errDamaged
		}
		v.inherited[file.Name()] = n
	}
	return err
}

// Before takes a snapshot for the command that key names, which outlives the process until [Vault.Forget]. If that fails, [Vault.After] says so.
// Commands of one family, unless that is empty, count as one.
// Checkouts are the folders below the root that hold a .git, each with a final slash. One need be named only once.
func (v *Vault) Before(ctx context.Context, key, family string, checkouts []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	name, n := nameOf(key), &note{family: family}
	if n.failure = v.refresh(ctx, checkouts); n.failure == nil {
		n.Before = v.latest
		n.failure = v.writeNote(name, n)
	} else if ctx.Err() != nil {
		return // the command will not start
	}
	delete(v.inherited, name)
	v.own[name] = n
}

// Died ends the commands of an earlier process. The time of its death, in nanoseconds, is 0 if nobody saw it.
func (v *Vault) Died(at int64, checkouts []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.refresh(context.Background(), checkouts) != nil {
		return // After tries again, and is in doubt
	}
	for name, n := range v.inherited {
		if n.After != "" || n.failure != nil {
			continue
		}
		if before, err := v.load(n.Before); err != nil || v.lastChange(before) > at || v.failed() != nil {
			n.Doubt = doubtDeath
		}
		n.After = v.latest
		_ = v.writeNote(name, n) // or the next process is in doubt
	}
}

// lastChange returns when the repositories last departed from a snapshot, by the files' own times.
func (v *Vault) lastChange(before listing) (last int64) {
	for _, path := range sortedKeys(before, v.tops) {
		last = max(last, v.lastChangeIn(before[path], v.tops[path]))
		if v.tops[path].exists() {
			continue
		}
		base, rest := v.locate(path)
		for above := filepath.Join(base, rest); above != filepath.Dir(above); above = filepath.Dir(above) {
			if info, err := os.Lstat(above); err == nil {
				last = max(last, info.ModTime().UnixNano())
				break
			}
		}
	}
	return last
}

func (s *store) lastChangeIn(before, after entry) (last int64) {
	if before.sameContent(after) {
		return 0
	} else if !after.Mode.IsDir() {
		return after.Modified
	}
	was, is := s.list(before), s.list(after)
	for _, name := range sortedKeys(was, is) {
		if !is[name].exists() {
			last = max(last, after.Modified)
		} else if name != "index" { // which even `git status` writes
			last = max(last, s.lastChangeIn(was[name], is[name]))
		}
	}
	return last
}

// castDoubt is for when the latest snapshot is about to be replaced. It marks the running commands if more than one party can have made the difference.
func (v *Vault) castDoubt(next listing) {
	var running []*note
	parties := map[string]bool{}
	for name, n := range v.own {
		if n.After == "" {
			running, parties[cmp.Or(n.family, name)] = append(running, n), true
		}
	}
	if len(parties) > 1 || len(parties) == 1 && v.undoing {
		if changes := v.compare(v.tops, next); v.failed() != nil || len(changes) > 0 {
			for _, n := range running {
				n.Doubt = doubtShared
			}
		}
	}
}

// After returns what has happened since [Vault.Before] was called with key, in this process or an earlier one.
// What that needs is held until a [Vault.Sweep] finds no use for the receipt, whose SHA-256 is a change's Kept.
func (v *Vault) After(key string, checkouts []string) (changes []protocol.RepositoryChange, receipt []byte, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	name := nameOf(key)
	if v.own[name] == nil {
		if _, err := os.Stat(v.dir); errors.Is(err, fs.ErrNotExist) {
			return nil, nil, nil
		} else if err := v.prepare(); err != nil {
			return nil, nil, err
		}
	}
	n := cmp.Or(v.own[name], v.inherited[name])
	if n == nil {
		return nil, nil, nil
	}
	if n.After == "" {
		n.failure = cmp.Or(n.failure, v.refresh(context.Background(), checkouts))
		if n.After = v.latest; v.own[name] == nil {
			n.Doubt = doubtDeath
		}
	}
	if n.failure != nil || n.Before == n.After {
		return nil, nil, n.failure
	}
	before, errBefore := v.load(n.Before)
	after, errAfter := v.load(n.After)
	changes = v.compare(before, after)
	if err := cmp.Or(errBefore, errAfter, v.failed()); err != nil || len(changes) == 0 {
		return nil, nil, err
	}
	for i, c := range changes {
		changes[i].Doubt = n.Doubt
		if onlyAdds := c.Kind == protocol.RepositoryCreated || c.Before == "" && c.After != ""; !onlyAdds {
			receipt = n.receipt(name)
			changes[i].Kept = ledger.BlobHash(receipt)
		}
	}
	if receipt != nil {
		err = v.hold(ledger.BlobHash(receipt), n.Before, worthOf(changes))
	}
	return changes, receipt, errors.Join(err, v.writeNote(name, n))
}

// Forget lets go of the snapshots of that key, unless [Vault.After] had a use for one.
func (v *Vault) Forget(key string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	name := nameOf(key)
	delete(v.own, name)
	delete(v.inherited, name)
	_ = os.Remove(filepath.Join(v.dir, notesFolder, name)) // what is left over goes at a sweep
	if v.litter > maxLitter {
		_ = v.collect()
	}
}
