package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
)

// errOutdated stops a command that was started in a template, before it runs.
var errOutdated = errors.New("the template is out of date")

// ownMounts are what each command adds to a template, since commands must not share them.
var ownMounts = []mount{{option: newProc, at: "/proc"}, {option: newFolder, at: "/dev/shm"}}

// template is a mount namespace in which a layout's mounts lie ready below a folder, so that a command takes them all
// with one. No process keeps it: only these descriptors do. It serves one command at a time, since its terminals are shared.
//
// The kernel's tables of mounts say whether it still holds. They change when a mount point or a source is removed,
// replaced or renamed, and when the host mounts anything.
type template struct {
	mounts    []mount
	namespace *os.File
	own, host table
	// terminals is its /dev/pts, the one folder that commands share and can change.
	terminals *os.Root
	modes     [2]fs.FileMode
}

func (t *template) close() {
	if t == nil {
		return
	}
	if t.terminals != nil {
		t.terminals.Close()
	}
	t.namespace.Close()
	t.own.file.Close()
	t.host.file.Close()
}

// newTemplate leaves the host as it is outside top. Bubblewrap needs its /proc there, which must not lie under a command's:
// root could then mount one in which the kernel's settings are writable.
func (b *bubblewrap) newTemplate(ctx context.Context, top string, mounts []mount) (_ *template, err error) {
	t := &template{mounts: mounts}
	defer func() {
		if err != nil {
			t.close()
		}
	}()
	if t.host, err = openTable("self"); err != nil {
		return nil, err
	}
	shared := slices.DeleteFunc(slices.Clone(mounts), func(m mount) bool { return m == ownMounts[0] })
	args := slices.Concat([]string{"--unshare-user"}, options("", mount{bindDevices, "/", "/"}), options(top, system), options(top, shared...))
	for i, m := range shared {
		if slices.ContainsFunc(ownMounts, func(own mount) bool { return within(own.at, m.at) }) {
			return nil, fmt.Errorf("a command's own mounts would cover %s", m.at)
		}
		// What one command left in a new folder, the next would find there.
		if m.source == "" && !slices.ContainsFunc(shared[i+1:], func(later mount) bool { return within(later.at, m.at) }) {
			args = append(args, "--remount-ro", top+m.at)
		}
	}
	file, err := memoryFile()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := writeOptions(io.NewOffsetWriter(file, 0), args); err != nil {
		return nil, err
	}
	maker := b.join(nil, b.program, "--args", "3", "/bin/sh", "-c", pause)
	maker.Files = []*os.File{file}
	if err := borrow(ctx, maker, func(pid int) (err error) {
		if t.namespace, err = os.Open(fmt.Sprintf("/proc/%d/ns/mnt", pid)); err == nil {
			t.own, err = openTable(strconv.Itoa(pid))
		}
		if err == nil {
			t.terminals, err = os.OpenRoot(fmt.Sprintf("/proc/%d/root%s/dev/pts", pid, top))
		}
		return err
	}); err != nil {
		return nil, err
	}
	// A path may have been replaced between its mount and the first reading.
	if points := t.own.points(); slices.ContainsFunc(shared, func(m mount) bool { return !points[top+m.at] }) {
		return nil, errOutdated
	}
	t.modes = t.terminalModes()
	return t, nil
}

func (t *template) holds(mounts []mount) bool {
	return slices.Equal(t.mounts, mounts) && t.own.isUnchanged() && t.host.isUnchanged() && t.terminalModes() == t.modes
}

func (t *template) terminalModes() (modes [2]fs.FileMode) {
	for i, name := range []string{".", "ptmx"} {
		if info, err := t.terminals.Stat(name); err == nil {
			modes[i] = info.Mode()
		}
	}
	return modes
}
