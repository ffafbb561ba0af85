package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"plato/daemon/internal/workspace/worktree"
)

// mountArgument has this program mount layers. Bubblewrap's own overlays would be one command's alone.
const mountArgument = "--plato-mount-layers"

func (b *bubblewrap) mount(ctx context.Context, root string, layers []layer) (namespace, top *os.File, err error) {
	args := []string{mountArgument, root}
	for _, l := range layers {
		args = append(args, filepath.Join(root, l.Path), l.lower, l.Dir)
	}
	// The namespace lies below the user namespace that commands join, which lets them join it too.
	got, err := b.askSelf(ctx, []string{b.program, "--unshare-user", "--cap-add", "ALL", "--dev-bind", "/", "/", "--"}, args)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(got[0]), "mounts"), os.NewFile(uintptr(got[1]), root), nil
}

// mountLayers runs in the new namespace. It returns descriptors of that, and of the root in it.
func mountLayers(root string, layers []string) ([]int, error) {
	for l := range slices.Chunk(layers, 3) {
		if err := mountLayer(l[0], l[1], l[2]); err != nil {
			return nil, fmt.Errorf("mount an overlay on %s: %w", l[0], err)
		}
	}
	namespace, err := unix.Open("/proc/self/ns/mnt", unix.O_RDONLY, 0)
	top, topErr := openFolder(root)
	return []int{namespace, top}, errors.Join(err, topErr)
}

func mountLayer(target, lower, dir string) error {
	upper, work, nothing := worktree.Layer{Dir: dir}.Changes(), filepath.Join(dir, "work"), filepath.Join(dir, "nothing")
	// A volatile mount leaves a mark in its work folder that bars the next.
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o700), os.MkdirAll(upper, 0o777), os.MkdirAll(nothing, 0o777)); err != nil {
		return err
	}
	var names []string
	for _, folder := range []string{target, cmp.Or(lower, nothing), upper, work} {
		fd, err := openFolder(folder)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		names = append(names, fmt.Sprintf("/proc/self/fd/%d", fd))
	}
	// Without volatile, each unmount would wait for the whole file system to reach the disk.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", names[1], names[2], names[3])
	if err := unix.Mount("overlay", names[0], "overlay", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return err
	}
	for _, closed := range []string{"work", "work/incompat", "work/incompat/volatile"} {
		_ = os.Chmod(filepath.Join(work, closed), 0o700) // or the user's own rm -r would fail on it
	}
	return nil
}

func openFolder(path string) (int, error) {
	return openUnlinked(unix.AT_FDCWD, path, unix.O_RDONLY|unix.O_DIRECTORY)
}

// openUnlinked follows no link, which a command may have put in the way.
func openUnlinked(dir int, path string, flags uint64) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// enterLayers gives the start of a command line that leads into the layers' namespace, with the host's network.
// Landlock would keep it from our descriptors in /proc, so it inherits them as 6 and 7, which the shell closes.
func (b *bubblewrap) enterLayers(namespace *os.File) (argv []string, files []*os.File) {
	return []string{
		b.nsenter, "--preserve-credentials", "--user=/proc/self/fd/6", "--mount=/proc/self/fd/7", "--", "/bin/sh", "-c", `exec "$@" 6<&- 7<&-`, "sh",
	}, []*os.File{b.user, namespace}
}
