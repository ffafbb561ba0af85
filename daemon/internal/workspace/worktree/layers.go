package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"

	"plato/daemon/internal/host/disk"
)

// Layer is a large ignored folder that is not copied. The sandbox shows the workspace's own in its place, and keeps all changes apart.
type Layer struct {
	// Path is relative to the folder, where it is an empty one.
	Path string
	// Dir is where the changes are kept.
	Dir string
}

// Layers gives those that the folder has now.
func (f Folder) Layers() (layers []Layer) {
	if f.SeenAt == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(f.store(), "layers")) // most have none
	for _, entry := range entries {
		dir := filepath.Join(f.store(), "layers", entry.Name())
		if file := disk.ReadSmall(filepath.Join(dir, "path")); file != "" {
			layers = append(layers, Layer{file, dir})
		}
	}
	return layers
}

// Changes is the folder that takes what is written in the layer.
func (l Layer) Changes() string { return filepath.Join(l.Dir, "changes") }

// Retire leaves an ordinary folder in a layer's place. Its changes stay until the folder goes, since a job may still use them.
func (l Layer) Retire() error { return os.Remove(filepath.Join(l.Dir, "path")) }

// IsHuge reports whether the workspace has too much in a layer for a copy that may not be needed.
func (f Folder) IsHuge(l Layer) bool {
	workspace, err := os.OpenRoot(f.repository.Root)
	if err != nil {
		return false
	}
	defer workspace.Close()
	return exceeds(workspace, l.Path, math.MaxInt64, maxFolderBytes)
}

// Fill replaces a layer by a copy of what it shows, which needs no mount. leaveOut is as in [Options].
func (f Folder) Fill(ctx context.Context, l Layer, leaveOut func(string) bool) error {
	place := filepath.Join(f.Path, l.Path)
	if resolved, _ := filepath.EvalSymlinks(place); resolved != place { // it has gone, or a link leads to other files
		return l.Retire()
	}
	_, err := between(f.repository.Root, f.Path, func(workspace, to *os.Root) ([]string, error) {
		if err := f.keepBeneath(l); err != nil {
			return nil, err
		}
		if err := l.copyChanges(ctx, to); err != nil {
			return nil, err
		}
		takes := ignoredTaker(leaveOut)
		return copyPaths(ctx, workspace, to, []string{l.Path}, func(file string, entry fs.DirEntry) bool {
			return takes(file, entry) && l.showsThrough(file, entry)
		})
	})
	if err != nil {
		return fmt.Errorf("copy %s into %s: %w", l.Path, f.Path, err)
	}
	return l.Retire()
}

// keepBeneath moves away what a person has put in a layer's place from outside the sandbox. Once a copy has begun, what is there is ours.
func (f Folder) keepBeneath(l Layer) error {
	begun := filepath.Join(l.Dir, "filling")
	if _, err := os.Lstat(begun); err == nil {
		return nil
	}
	place, kept := filepath.Join(f.Path, l.Path), filepath.Join(f.Kept(), l.Path+".from-outside")
	entries, err := os.ReadDir(place)
	for _, entry := range entries {
		err = errors.Join(err, os.MkdirAll(kept, 0o700), os.Rename(filepath.Join(place, entry.Name()), filepath.Join(kept, entry.Name())))
	}
	if err != nil {
		return err
	}
	return writeFile(begun, "")
}

// copyChanges puts them in the place of what a copy that was cut short has left. The mark of a removal is a device, and so is left out.
func (l Layer) copyChanges(ctx context.Context, folder *os.Root) error {
	place, err := folder.OpenRoot(l.Path)
	if err != nil {
		return err
	}
	defer place.Close()
	left, err := fs.ReadDir(place.FS(), ".")
	for _, entry := range left {
		err = errors.Join(err, place.RemoveAll(entry.Name()))
	}
	if err = errors.Join(err, os.MkdirAll(l.Changes(), 0o777)); err != nil {
		return err
	}
	changes, err := os.OpenRoot(l.Changes())
	if err != nil {
		return err
	}
	defer changes.Close()
	unreadable, err := copyPaths(ctx, changes, place, []string{"."}, func(string, fs.DirEntry) bool { return true })
	if err == nil && unreadable != nil {
		return fmt.Errorf("%s cannot be read; open it with chmod in the sandbox", path.Join(l.Path, unreadable[0]))
	}
	return err
}

// showsThrough reports whether the changes leave one of the workspace's entries in sight, given that they leave the folder above it.
func (l Layer) showsThrough(file string, entry fs.DirEntry) bool {
	changed := l.Changes() + file[len(l.Path):]
	info, err := os.Lstat(changed)
	return err != nil || info.IsDir() && entry.IsDir() && !isOpaque(changed)
}
