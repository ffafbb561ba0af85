package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"

	"plato/daemon/internal/host/proc"
)

const (
	// upkeepArgument has this program put mounts back in a running command's namespace.
	upkeepArgument = "--plato-restore-mounts"
	// upkeepPause spares quick commands the upkeep. It is also how often the table is read unprompted, since a rename wakes no reader.
	upkeepPause = 250 * time.Millisecond
	// upkeepTries allows for a failure that passes, as when the host unmounts something just then.
	upkeepTries = 3
)

// upkeep keeps a running command's rules in force. When the user replaces a file, as git does
// with its config and editors do with any, Linux takes away what was mounted on it.
type upkeep struct {
	bwrap string
	// report is where bubblewrap names the command's first process.
	report *os.File
	// guards are the mounts that hide or protect. One without a source of its own keeps what is there.
	guards []mount
}

func guardsAmong(mounts []mount, scratch string) (guards []mount) {
	for _, m := range mounts {
		if m.option == bindReadable && m.source != os.DevNull && !within(scratch, m.source) || strings.HasPrefix(m.source, scratch+"/"+sparePrefix) {
			m.option, m.source = bindReadable, ""
		}
		if m.option == bindReadable || m.option == closedFolder {
			guards = append(guards, m)
		}
	}
	return guards
}

// keep lasts as long as ctx or the command. An error means that the command lacks a rule.
func (u upkeep) keep(ctx context.Context) error {
	pid := u.awaitStart(ctx)
	listing, err := os.Open(fmt.Sprintf("/proc/%d/mountinfo", pid))
	if err != nil {
		return nil //nolint:nilerr // it has ended
	}
	defer listing.Close()
	defer context.AfterFunc(ctx, func() { _ = listing.Close() })()
	changes, err := listing.SyscallConn()
	for failures := 0; err == nil || errors.Is(err, os.ErrDeadlineExceeded); {
		var failure error
		_ = listing.SetReadDeadline(time.Now().Add(upkeepPause)) // fails only once it is closed
		// The kernel wakes a reader of the table whenever a mount goes.
		err = changes.Read(func(uintptr) bool {
			if failure = u.restore(ctx, pid); failure == nil {
				failures = 0
			}
			return failure != nil
		})
		if failure == nil || ctx.Err() != nil {
			continue
		}
		if failures++; failures == upkeepTries {
			return failure
		}
	}
	return nil
}

// awaitStart gives the command's first process, once that has made its mounts and given up its capabilities. It is 0 if ctx ends first.
func (u upkeep) awaitStart(ctx context.Context) int {
	for {
		select {
		case <-ctx.Done():
			return 0
		case <-time.After(upkeepPause):
		}
		var started struct {
			PID int `json:"child-pid"`
		}
		_ = json.UnmarshalDecode(jsontext.NewDecoder(io.NewSectionReader(u.report, 0, maxReportBytes)), &started) // it may be empty still
		if status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", started.PID)); strings.Contains(string(status), "\nCapEff:\t0000000000000000\n") {
			return started.PID
		}
	}
}

// restore puts back the guards that a table lacks, while the command stands still.
func (u upkeep) restore(ctx context.Context, pid int) error {
	now, ended := openTable(strconv.Itoa(pid))
	if now.file.Close(); ended != nil {
		return nil //nolint:nilerr // nothing is left to guard
	}
	var lost []string
	points := now.points()
	for _, m := range u.guards {
		if _, mounted := points[m.at]; !mounted && m.fitsFor(pid) {
			lost = append(lost, m.at, m.source, m.option)
		}
	}
	group, ended := unix.Getpgid(pid)
	if lost == nil || ended != nil {
		return nil
	}
	_ = unix.Kill(-group, unix.SIGSTOP)   // fails when nobody is left
	defer unix.Kill(-group, unix.SIGCONT) //nolint:errcheck // likewise
	if err := u.mountAgain(ctx, pid, lost); err != nil {
		return fmt.Errorf("the command was stopped, since %s was replaced outside the sandbox and could not be guarded again (%w); repeat it", lost[0], err)
	}
	return nil
}

// fitsFor reports whether a process finds something of the guard's kind at its path.
func (m mount) fitsFor(pid int) bool {
	root, err := unix.Open(fmt.Sprintf("/proc/%d/root", pid), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(root)
	found, err := openUnlinked(root, "."+m.at, unix.O_PATH|unix.O_CLOEXEC)
	if err != nil {
		return false
	}
	defer unix.Close(found)
	var stat unix.Stat_t
	keepsWhatIsThere := m.option == bindReadable && m.source == ""
	return unix.Fstat(found, &stat) == nil && (keepsWhatIsThere || (stat.Mode&unix.S_IFMT == unix.S_IFDIR) == (m.option == closedFolder))
}

// mountAgain runs this program with the rights of whoever made the command's mounts.
func (u upkeep) mountAgain(ctx context.Context, pid int, lost []string) error {
	mounts, err := os.Open(fmt.Sprintf("/proc/%d/ns/mnt", pid))
	if err != nil {
		return nil //nolint:nilerr // it has ended
	}
	defer mounts.Close()
	fd, err := unix.IoctlRetInt(int(mounts.Fd()), unix.NS_GET_USERNS)
	if err != nil {
		return err
	}
	owner := os.NewFile(uintptr(fd), "user")
	defer owner.Close()
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	args := []string{"bwrap", "--userns", "5", "--cap-add", "ALL", "--dev-bind", "/", "/", "--", "/proc/self/fd/4", upkeepArgument}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var said strings.Builder
	code, err := proc.Command{Path: u.bwrap, Args: append(args, lost...), Dir: "/", Files: []*os.File{mounts, self, owner}}.Run(ctx, &said)
	if err == nil && code != 0 {
		err = errors.New(strings.TrimSpace(said.String()))
	}
	return err
}

// restoreMounts takes a path, a source and an option for each. Descriptor 3 is the command's namespace.
func restoreMounts(lost []string) (err error) {
	const detached = unix.OPEN_TREE_CLONE | unix.AT_RECURSIVE
	sources := map[string]int{}
	for m := range slices.Chunk(lost, 3) { // they are out of the command's sight
		if m[1] != "" && err == nil {
			sources[m[0]], err = unix.OpenTree(unix.AT_FDCWD, m[1], detached)
		}
	}
	runtime.LockOSThread() // only a thread with a root of its own can enter
	if err := errors.Join(err, unix.Unshare(unix.CLONE_FS), unix.Setns(3, unix.CLONE_NEWNS)); err != nil {
		return err
	}
	for m := range slices.Chunk(lost, 3) {
		at, err := openUnlinked(unix.AT_FDCWD, m[0], unix.O_PATH)
		if err != nil {
			continue // it is looked for again
		}
		source, found := sources[m[0]]
		switch {
		case m[2] == closedFolder:
			source, err = emptyFolder()
		case !found:
			source, err = unix.OpenTree(at, "", detached|unix.AT_EMPTY_PATH)
		}
		if err == nil {
			err = unix.MountSetattr(source, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
		if err == nil {
			err = unix.MoveMount(source, "", at, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
		}
		if err != nil && !errors.Is(err, unix.ENOENT) { // replaced once more
			return err
		}
	}
	return nil
}

func emptyFolder() (int, error) {
	system, err := unix.Fsopen("tmpfs", 0)
	if err == nil {
		err = unix.FsconfigCreate(system)
	}
	if err != nil {
		return 0, err
	}
	return unix.Fsmount(system, 0, 0)
}
