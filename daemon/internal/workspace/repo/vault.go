// Package repo keeps what a command could destroy in a workspace's git repositories, and brings it back.
//
// A vault holds snapshots of git folders as trees that share all that is the same: objects by
// hard link, the rest by content. The ledger gets only refs' names, ids and a snapshot's name,
// since a git folder can hold tokens. Git is never run, and no link is followed.
package repo

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/workspace/watch"
)

// The names in a vault's folder. Notes and holds are files that keep a snapshot from being collected.
const (
	storeFolder = "store"
	notesFolder = "notes" // by command
	holdsFolder = "holds" // by the name that the ledger has for it
	latestFile  = "latest"
)

// Vault keeps the repositories of one workspace. It is safe for concurrent use, and does nothing between calls.
type Vault struct {
	root, dir string
	// spareBytes is how much may be held that the repositories no longer have.
	spareBytes int64

	mu sync.Mutex
	store
	// latest is the last snapshot, and tops is what it lists. That is nil until the vault is opened.
	latest string
	tops   listing
	// followed holds the folders that the watchers follow, by path.
	followed map[string]fs.FileInfo
	// watchers are by root: the workspace, and a git folder outside it.
	watchers map[string]*watch.Watcher
	// own and inherited are the notes of this process's commands and of an earlier one's, by name.
	own, inherited map[string]*note
	undoing        bool
	// litter is roughly how many bytes have been replaced since the last collection.
	litter int64
}

// New returns the vault of the workspace at root. It owns the folder dir, which need not exist.
func New(root, dir string) *Vault {
	return &Vault{
		root: root, dir: dir, spareBytes: 2 << 30, store: store{dir: filepath.Join(dir, storeFolder)},
		followed: map[string]fs.FileInfo{}, watchers: map[string]*watch.Watcher{}, own: map[string]*note{}, inherited: map[string]*note{},
	}
}

// Close gives the watches back. The snapshots stay for the next process, but with discard only if something needs one.
func (v *Vault) Close(discard bool) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.unwatch()
	if discard && v.isEmpty(notesFolder) && v.isEmpty(holdsFolder) {
		v.tops, v.litter = nil, 0
		return os.RemoveAll(v.dir)
	}
	if v.litter == 0 {
		return nil
	}
	return v.collect()
}

func (v *Vault) isEmpty(folder string) bool {
	files, err := os.ReadDir(filepath.Join(v.dir, folder))
	return len(files) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist))
}

func (v *Vault) unwatch() {
	for _, watcher := range v.watchers {
		watcher.Close()
	}
	clear(v.watchers)
}

func (v *Vault) prepare() error {
	if v.tops != nil {
		return nil
	}
	for _, folder := range []string{storeFolder, notesFolder, holdsFolder} {
		if err := os.MkdirAll(filepath.Join(v.dir, folder), 0o700); err != nil {
			return err
		}
	}
	if err := v.inheritNotes(); err != nil {
		return err
	}
	v.latest, v.tops = "", listing{}
	key, _ := os.ReadFile(filepath.Join(v.dir, latestFile)) // without it, everything is read afresh
	if tops, err := v.load(string(key)); err == nil {
		v.latest = string(key)
		maps.Copy(v.tops, tops)
	}
	return nil
}

// refresh makes the latest snapshot true.
func (v *Vault) refresh(ctx context.Context, checkouts []string) (err error) {
	if err := v.prepare(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			v.unwatch() // their news is spent
		}
		if err != nil && ctx.Err() == nil {
			_ = v.collect() // half a snapshot may be what has filled the disk
		}
	}()
	tops := maps.Clone(v.tops)
	for _, checkout := range slices.Concat(checkouts, []string{""}) {
		tops[checkout+".git"] = v.tops[checkout+".git"]
	}
	news := map[string]*watch.Dirt{}
	for path, old := range tops {
		if tops[path], err = v.scanTop(ctx, path, old, news); err != nil {
			return err
		}
	}
	if common, _ := v.linkedTo(tops[".git"]); common != "" && !tops[common].exists() {
		if tops[common], err = v.scanTop(ctx, common, entry{}, news); err != nil {
			return err
		}
	}
	maps.DeleteFunc(tops, func(_ string, e entry) bool { return !e.exists() })
	if v.latest != "" && maps.Equal(tops, v.tops) {
		return nil
	}
	key, err := v.putListing(tops)
	if err != nil {
		return err
	}
	v.castDoubt(tops)
	v.latest, v.tops = key, tops
	return os.WriteFile(filepath.Join(v.dir, latestFile), []byte(key), 0o600)
}

// locate splits a top's path into a folder that nothing may lead out of, and the rest.
func (v *Vault) locate(path string) (base, rest string) {
	if filepath.IsAbs(path) {
		return filepath.Dir(path), filepath.Base(path)
	}
	return v.root, path
}

func (v *Vault) scanTop(ctx context.Context, path string, old entry, news map[string]*watch.Dirt) (entry, error) {
	base, rest := v.locate(path)
	info, err := os.Lstat(filepath.Join(base, rest))
	if absent(err) {
		delete(v.followed, path)
		return entry{}, nil
	}
	if v.watchers[base] == nil {
		v.watchers[base] = watch.New(base)
	}
	if news[base] == nil {
		news[base] = v.watchers[base].Changes()
	}
	dirt := news[base]
	for name := range strings.SplitSeq(rest, "/") {
		dirt = dirt.In(name)
	}
	// The folder above a top is not followed, so the top may have been swapped unheard.
	if err != nil || !info.IsDir() || info.Mode() != old.Mode || !os.SameFile(info, v.followed[path]) {
		dirt = watch.Everything()
	}
	if v.followed[path] = info; dirt == nil {
		return old, nil
	}
	within, err := os.OpenRoot(base)
	if err != nil {
		return old, err
	}
	defer within.Close()
	if _, err := within.Lstat(rest); err != nil && !errors.Is(err, fs.ErrPermission) {
		return entry{}, nil // a link now leads out of the workspace
	}
	return (&scan{Vault: v, ctx: ctx, watcher: v.watchers[base], top: rest + "/"}).entry(within, rest, "", old, dirt, false)
}

// linkedTo returns the git folder outside the workspace that its .git file names, and the name of its HEAD there.
// A command may have written the file, so the other end must agree.
func (v *Vault) linkedTo(file entry) (common, head string) {
	root := disk.Follow(v.root, ".")
	own, linked := disk.GitLink(root, v.read(file))
	if !linked || disk.Within(root, own) {
		return "", ""
	}
	if filepath.Base(filepath.Dir(own)) == "worktrees" && disk.Follow(own, disk.ReadSmall(filepath.Join(own, "gitdir"))) == filepath.Join(root, ".git") {
		return filepath.Dir(filepath.Dir(own)), "worktrees/" + filepath.Base(own) + "/HEAD"
	}
	if found := worktreeSetting().FindStringSubmatch(disk.ReadSmall(filepath.Join(own, "config"))); found != nil && disk.Follow(own, found[1]) == root {
		return own, "HEAD"
	}
	return "", ""
}

// worktreeSetting is how a submodule's git folder names its checkout.
var worktreeSetting = lazy.Regexp(`(?m)^\s*worktree = "?([^"\n]+)`)
