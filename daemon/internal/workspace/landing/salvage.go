package landing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plato/daemon/internal/workspace/undo"
	"plato/daemon/internal/workspace/worktree"
	"plato/protocol"
)

const (
	bundleName = "plato-commits.bundle"
	// bundleTime is limited, since git reads files that a command wrote, and would wait on a pipe for ever.
	bundleTime = time.Minute
)

// Salvage moves what a draft has made, and what neither the ledger nor the workspace has, out of its folder, which may then be removed.
// It goes by the files as they are now, so it may be repeated, and it saves what a job or an editor wrote after the draft was closed.
// The note says where they are, or is "".
func Salvage(ctx context.Context, source Source) (note string, err error) {
	if source.IsGone() {
		return "", nil
	}
	s := &salvage{Draft: &Draft{Source: source, folder: source.Repository.Folder(source.Worktree)}}
	defer s.Release()
	if err := s.look(ctx); err != nil {
		return "", err
	}
	// Commits that cannot be bundled, as with refs in a reftable, are kept as their objects.
	s.bundled = s.Worktree.Draft && s.bundle(ctx) == nil
	err = s.moveFrom(s.Worktree.Path, ".", s.isOnlyCopy)
	for _, layer := range s.folder.Layers() {
		if _, absent := os.Lstat(layer.Changes()); absent == nil && !s.isRebuilt(layer) {
			err = errors.Join(err, s.moveFrom(layer.Changes(), layer.Path, func(string, fs.DirEntry) bool { return true }))
		}
	}
	if s.kept != nil {
		note = fmt.Sprintf("What only the draft had is kept in %s until you remove it: %s.", s.folder.Kept(), names(s.kept))
	}
	if slices.Contains(s.kept, bundleName) && s.Worktree.Branch != "" {
		note += fmt.Sprintf(" For its commits, run git fetch with that bundle's path and %q.", s.Worktree.Branch+":from-draft")
	}
	return note, err
}

func (d *Draft) isRebuilt(layer worktree.Layer) bool {
	return undo.IsRebuilt(os.DirFS(d.Repository.Root), layer.Path)
}

type salvage struct {
	*Draft
	workspace *side
	// sources says of each file in the snapshot, and of each folder above one, whether it is a file that differs from the base.
	sources map[string]bool
	// recorded are the draft's files that the ledger has.
	recorded map[string]*protocol.FileState
	bundled  bool
	kept     []string
}

func (s *salvage) look(ctx context.Context) (err error) {
	if s.own, err = s.scan(ctx, ownLabel, s.Copy, s.folder.Snapshot); err != nil {
		return err
	}
	if s.workspace, err = s.open(workspaceLabel, s.Workspace); err != nil {
		return err
	}
	listed, err := s.store(ctx).list(s.own.tree)
	s.sources, s.recorded = map[string]bool{}, map[string]*protocol.FileState{}
	for file := range listed {
		for ; file != "."; file = path.Dir(file) {
			s.sources[file] = false
		}
	}
	for _, e := range s.own.entries {
		if e.after.exists() {
			s.sources[e.path] = true
		}
	}
	maps.Copy(s.recorded, s.landed)
	for _, c := range s.held {
		s.recorded[c.Path] = c.After
	}
	return err
}

// isOnlyCopy takes a file that cannot be read for one.
func (s *salvage) isOnlyCopy(file string, entry fs.DirEntry) bool {
	if checkout, inGit, found := strings.Cut("/"+file+"/", "/.git/"); found {
		if strings.HasPrefix(inGit, lfsObjects+"/") { // the commits that are kept only point to these
			_, absent := os.Lstat(filepath.Join(s.Repository.Root, file))
			return absent != nil && (checkout != "" || !s.bundled || slices.Contains(s.kept, bundleName))
		}
		if checkout == "" && s.bundled || !strings.HasPrefix(inGit, "objects/") || strings.HasPrefix(inGit, "objects/info/") {
			return false
		}
	}
	changed, isSource := s.sources[file]
	if isSource && !changed {
		return false
	}
	if info, err := entry.Info(); err == nil && !isSource && info.ModTime().Before(s.folder.MadeAt()) {
		if _, err := os.Lstat(filepath.Join(s.Repository.Root, file)); err == nil {
			return false // it is still the copy that the draft was given
		}
	}
	own, _ := s.own.folder.File(file)
	if sameContent(own, undo.File{State: s.recorded[file]}) {
		return false
	}
	theirs, _ := s.workspace.folder.File(file)
	return !sameContent(own, theirs)
}

// moveFrom keeps the wanted files and links of a folder that commands see at a path of the draft's. It follows no link.
func (s *salvage) moveFrom(dir, seenAt string, wanted func(string, fs.DirEntry) bool) error {
	tree := os.DirFS(dir)
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		file := path.Join(seenAt, name)
		_, isSource := s.sources[file]
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && !isSource && undo.IsRebuilt(tree, name):
			return fs.SkipDir
		case entry.IsDir():
			_ = os.Chmod(filepath.Join(dir, name), 0o700) // a command may have closed it; what then fails says so
			return nil
		case entry.Type()&^fs.ModeSymlink != 0 || !wanted(file, entry):
			return nil
		}
		return s.move(filepath.Join(dir, name), file)
	})
}

func (s *salvage) move(from, file string) error {
	parent, err := os.OpenRoot(filepath.Dir(s.Worktree.Path))
	if err != nil {
		return err
	}
	defer parent.Close()
	to := filepath.Join(filepath.Base(s.folder.Kept()), file)
	if from, err = filepath.Rel(parent.Name(), from); err == nil {
		err = parent.MkdirAll(filepath.Dir(to), 0o700)
	}
	if err == nil {
		err = parent.Rename(from, to)
	}
	if err == nil {
		s.kept = append(s.kept, strings.ToValidUTF8(file, "\ufffd"))
	}
	return err
}

// bundle keeps the commits that only the draft's repository has, under the names of its refs.
func (s *salvage) bundle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bundleTime)
	defer cancel()
	refs, err := s.ownRefs()
	if err != nil || len(refs) == 0 {
		return err
	}
	store, ids := s.store(ctx), slices.Collect(maps.Values(refs))
	borrowed, err := store.has(ids)
	if err != nil {
		return err
	}
	delivered, err := s.repository(ctx).has(ids)
	if err != nil {
		return err
	}
	var updates, wanted strings.Builder
	for name, id := range refs {
		if borrowed[id] {
			fmt.Fprintf(&wanted, "^%s\n", id)
		} else if !delivered[id] {
			fmt.Fprintf(&updates, "update %s %s\n", name, id)
		}
	}
	if updates.Len() == 0 {
		return nil
	}
	if began, err := store.commit(s.Worktree.Base + "^"); err == nil && began != "" { // without it the bundle is only larger
		fmt.Fprintf(&wanted, "^%s\n", began)
	}
	store = store.with(alternates(s.ownObjects()))
	if _, err := store.feed(strings.NewReader(updates.String()), "update-ref", "--stdin"); err != nil {
		return err
	}
	made := filepath.Join(s.folder.Borrowed(), bundleName)
	if _, err := store.feed(strings.NewReader(wanted.String()), "bundle", "create", "--quiet", made, "--glob=refs/*", "--stdin"); err != nil {
		return err
	}
	return s.move(made, bundleName)
}
