package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"plato/daemon/internal/host/proc"
)

// neededInRun are what programs need of /run: the resolver's settings, and on NixOS the system itself.
var neededInRun = []string{"/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"}

// rootMount is the first option. Bubblewrap waits for it at a pipe, and gets it only when all the others are written.
// So if the daemon dies before then, the sandbox has no system to run a command with.
const rootMount = "--ro-bind\x00/\x00/\x00"

// bubblewrap gives each command mount, process and user namespaces of its own.
type bubblewrap struct {
	program string
	*loopback
}

// newBubblewrap tries it out, unless another sandbox has proven it.
func newBubblewrap(ctx context.Context, root string, proven bool) (*bubblewrap, error) {
	program, err := systemProgram(root, "bwrap")
	if err != nil {
		return nil, fmt.Errorf("%w; install the bubblewrap package", err)
	}
	network, err := newLoopback(ctx, root, program)
	if err != nil {
		return nil, err
	}
	b := &bubblewrap{program, network}
	if proven {
		return b, nil
	}
	mounts := func() ([]string, error) {
		return []string{"--dev", "/dev", "--proc", "/proc", "--perms", "0555", "--tmpfs", "/tmp"}, nil
	}
	if err := trial(func(c proc.Command, output io.Writer) (int, error) {
		return b.start(ctx, c, mounts, false, nil, output)
	}); err != nil {
		b.close()
		return nil, fmt.Errorf("%w; use bubblewrap 0.5 or later, and %s", err, namespaceAdvice)
	}
	return b, nil
}

func (b *bubblewrap) run(ctx context.Context, c proc.Command, l *layout, draw drawing, output io.Writer) (int, error) {
	if _, err := exec.LookPath(c.Path); err != nil {
		return 0, fmt.Errorf("start %s: %w", c.Path, err)
	}
	own := []string{"TMPDIR=/tmp"}
	var layers *mounted
	if l.cover != nil {
		layers, c.Path, c.Dir = l.cover.layers, l.seen(c.Path), l.seen(c.Dir)
		own = append(own, "PWD="+c.Dir)
	}
	return b.start(ctx, c, func() ([]string, error) {
		env, err := draw()
		if err != nil {
			return nil, err
		}
		args := mounts(l)
		for _, entry := range append(env, own...) {
			if name, value, found := strings.Cut(entry, "="); found && name != "" {
				args = append(args, "--setenv", name, value)
			}
		}
		return args, nil
	}, l.network, layers, output)
}

// mounts turns a layout into bubblewrap's options, which follow [rootMount].
func mounts(l *layout) (args []string) {
	// A mount point cannot be renamed, even when a later mount covers it. So these
	// pin their folders, yet files move in and out of them as on one file system.
	for _, dir := range slices.Backward(l.pinned()) {
		args = append(args, "--tmpfs", dir)
	}
	args = append(args, "--dev", "/dev", "--proc", "/proc")
	shown := map[string]string{}
	for path := range l.rules {
		for _, at := range l.places(path) {
			shown[at] = path
		}
	}
	for _, at := range slices.Sorted(maps.Keys(shown)) {
		path := shown[at]
		switch r := l.rules[path]; {
		case r.access == writable:
			args = append(args, "--bind", path, at)
		case r.access == readable:
			args = append(args, "--ro-bind", path, at)
		case r.access != hidden:
			args = append(args, "--ro-bind", r.source, at)
		case path == resolve("/tmp"):
			args = append(args, "--bind", l.scratch.temp(), at)
		case isFolder(cmp.Or(r.source, path)):
			// Cheaper than a read-only mount, and what a command forces into it ends with the command.
			args = append(args, "--perms", "0555", "--tmpfs", at)
		default:
			args = append(args, "--ro-bind", "/dev/null", at)
		}
	}
	for _, path := range neededInRun {
		if !within("/run", path) {
			path = resolve(path)
		}
		if within("/run", path) {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	return args
}

// start runs c with the options that plan gives, which it calls while bubblewrap loads. The programs that lead up to c
// are not confined yet, so they get none of its environment, where LD_PRELOAD may name a workspace file.
func (b *bubblewrap) start(ctx context.Context, c proc.Command, plan func() ([]string, error), network bool, layers *mounted, output io.Writer) (int, error) {
	// In a file, because any user can read a command line.
	options, err := memoryFile()
	if err != nil {
		return 0, err
	}
	defer options.Close()
	gate, latch, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer gate.Close()
	defer latch.Close()
	report, err := memoryFile()
	if err != nil {
		return 0, err
	}
	defer report.Close()

	argv := slices.Concat([]string{b.program, "--args", "5", "--args", "3", "--", c.Path}, c.Args[1:])
	var outer proc.Command
	switch {
	case !network:
		outer = b.join(layers, argv...)
	case layers != nil:
		lead, files := b.enterLayers(layers)
		outer = proc.Command{Path: lead[0], Args: append(lead, argv...), Files: files, Confine: scopeAbstractSockets}
	default:
		outer = proc.Command{Path: b.program, Args: argv, Confine: scopeAbstractSockets}
	}
	outer.Dir, outer.Contained, outer.Files = "/", true, append([]*os.File{options, report, gate}, outer.Files...)
	outer.Release = func() error {
		args, err := plan()
		if err == nil {
			err = writeOptions(options, args, c.Dir)
		}
		if err == nil {
			_, err = latch.WriteString(rootMount)
		}
		if err != nil {
			return err
		}
		return latch.Close()
	}
	filter := &complaintFilter{output: output}
	if outer.Stdin = c.Stdin; c.Stderr != nil {
		filter.output, outer.Stderr = c.Stderr, filter
	} else {
		output = filter
	}
	code, err := outer.Run(ctx, output)
	// Bubblewrap reports an exit code only for a command that it started.
	status, _ := io.ReadAll(io.NewSectionReader(report, 0, 4096))
	if err == nil && code == 1 && !bytes.Contains(status, []byte(`"exit-code"`)) {
		return 0, fmt.Errorf("%w: %s", errSetup, bytes.TrimSpace(filter.held))
	}
	if len(filter.held) > 0 {
		_, writeErr := filter.output.Write(filter.held)
		err = errors.Join(err, writeErr)
	}
	return code, err
}

func writeOptions(file *os.File, planned []string, dir string) error {
	args := slices.Concat(planned, []string{"--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL",
		"--die-with-parent", "--json-status-fd", "4", "--chdir", dir})
	if slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsRune(arg, 0) }) {
		return errors.New("the command's environment holds a NUL character")
	}
	_, err := file.WriteAt([]byte(strings.Join(args, "\x00")+"\x00"), 0)
	return err
}

func memoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "sandbox"), nil
}

// complaintFilter holds back a first line that may be the sandbox's own, until that is known.
type complaintFilter struct {
	output  io.Writer
	held    []byte
	passing bool
}

func (f *complaintFilter) Write(piece []byte) (int, error) {
	if f.passing {
		return f.output.Write(piece)
	}
	f.held = append(f.held, piece...)
	if len(f.held) < 4096 && bytes.Count(f.held, []byte("\n")) <= 1 &&
		(bytes.HasPrefix(f.held, []byte("bwrap: ")) || bytes.HasPrefix(f.held, []byte("nsenter: "))) {
		return len(piece), nil
	}
	_, err := f.output.Write(f.held)
	f.held, f.passing = nil, true
	return len(piece), err
}
