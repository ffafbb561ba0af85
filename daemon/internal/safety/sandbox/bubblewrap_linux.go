package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"plato/daemon/internal/host/proc"
)

// bubblewrap gives each command mount, process and user namespaces of its own.
type bubblewrap struct {
	program string
	*loopback
	reading, writing shelf
}

// entrance says how a command comes by its namespaces.
type entrance struct {
	// root is the first mount. Bubblewrap waits for it at a pipe, and gets it only when all the other options are written.
	// So if the daemon dies before then, the sandbox has no system to run a command with.
	root mount
	// mounts, unless it is nil, is the mount namespace in which bubblewrap starts.
	mounts  *os.File
	network bool
}

// plan is what a command's rules come to.
type plan struct {
	options []string
	// guards are as in [upkeep].
	guards []mount
}

// maxReportBytes is more than bubblewrap says of a command.
const maxReportBytes = 4096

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
	b := &bubblewrap{program: program, loopback: network}
	if proven {
		return b, nil
	}
	mounts := func() (plan, error) {
		return plan{options: options("", mount{option: newDevices, at: "/dev"}, mount{option: newProc, at: "/proc"}, mount{option: closedFolder, at: "/tmp"})}, nil
	}
	if err := trial(func(c proc.Command, output io.Writer) (int, error) {
		return b.start(ctx, c, entrance{root: system}, mounts, output)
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
	own, way := []string{"TMPDIR=/tmp"}, entrance{root: system, network: l.network}
	if l.cover != nil {
		c.Path, c.Dir = l.seen(c.Path), l.seen(c.Dir)
		if own = append(own, "PWD="+c.Dir); l.cover.layers != nil {
			way.mounts = l.cover.layers.namespace
		}
	}
	var variables []string
	drawn := sync.OnceValues(func() ([]mount, error) {
		env, err := draw()
		if err != nil {
			return nil, err
		}
		for _, entry := range append(env, own...) {
			if name, value, found := strings.Cut(entry, "="); found && name != "" {
				variables = append(variables, "--setenv", name, value)
			}
		}
		return l.mounts(), nil
	})
	start := func(t *template) (int, error) {
		way := way
		if t != nil {
			way = entrance{root: mount{bindDevices, l.scratch.dir, "/"}, mounts: t.namespace}
		}
		return b.start(ctx, c, way, func() (plan, error) {
			mounts, err := drawn()
			if err != nil {
				return plan{}, err
			}
			made := mounts
			if t != nil {
				if made = ownMounts; !t.holds(mounts) {
					return plan{}, errOutdated
				}
			}
			return plan{append(options("", made...), variables...), guardsAmong(mounts, l.scratch.dir)}, nil
		}, output)
	}
	// A template would keep layers mounted, and lies in the namespaces of commands without the host's network.
	if way.network || way.mounts != nil {
		return start(nil)
	}
	build := func(mounts []mount) (*template, error) { return b.newTemplate(ctx, l.scratch.dir, mounts) }
	return b.shelfFor(l.readOnly).serve(drawn, build, start)
}

func (b *bubblewrap) shelfFor(readOnly bool) *shelf {
	if readOnly {
		return &b.reading
	}
	return &b.writing
}

func (b *bubblewrap) close() {
	b.reading.clear()
	b.writing.clear()
	b.loopback.close()
}

// start runs c by the plan that draw gives, which it calls while bubblewrap loads. The programs that lead up to c
// are not confined yet, so they get none of its environment, where LD_PRELOAD may name a workspace file.
func (b *bubblewrap) start(ctx context.Context, c proc.Command, way entrance, draw func() (plan, error), output io.Writer) (int, error) {
	// In a file, because any user can read a command line.
	planned, err := memoryFile()
	if err != nil {
		return 0, err
	}
	defer planned.Close()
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
	case !way.network:
		outer = b.join(way.mounts, argv...)
	case way.mounts != nil:
		lead, files := b.enterLayers(way.mounts)
		outer = proc.Command{Path: lead[0], Args: append(lead, argv...), Files: files, Confine: scopeAbstractSockets}
	default:
		outer = proc.Command{Path: b.program, Args: argv, Confine: scopeAbstractSockets}
	}
	outer.Dir, outer.Contained, outer.Files = "/", true, append([]*os.File{planned, report, gate}, outer.Files...)
	var keeping sync.WaitGroup
	defer keeping.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	outer.Release = func() error {
		drawn, err := draw()
		if err == nil {
			err = writeOptions(io.NewOffsetWriter(planned, 0), append(drawn.options, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL",
				"--die-with-parent", "--json-status-fd", "4", "--chdir", c.Dir))
		}
		if err == nil {
			err = writeOptions(latch, options("", way.root))
		}
		if err != nil {
			return err
		}
		keeping.Go(func() {
			if err := (upkeep{b.program, report, drawn.guards}).keep(ctx); err != nil {
				stop(err)
			}
		})
		return latch.Close()
	}
	if text, isText := c.Stdin.(*strings.Reader); isText {
		c.Stdin = new(*text) // this attempt may not be the last
	}
	filter := &complaintFilter{output: output}
	if outer.Stdin = c.Stdin; c.Stderr != nil {
		filter.output, outer.Stderr = c.Stderr, filter
	} else {
		output = filter
	}
	code, err := outer.Run(ctx, output)
	// Bubblewrap reports an exit code only for a command that it started.
	status, _ := io.ReadAll(io.NewSectionReader(report, 0, maxReportBytes))
	if err == nil && code == 1 && !bytes.Contains(status, []byte(`"exit-code"`)) {
		return 0, fmt.Errorf("%w: %s", errSetup, bytes.TrimSpace(filter.held))
	}
	if len(filter.held) > 0 {
		_, writeErr := filter.output.Write(filter.held)
		err = errors.Join(err, writeErr)
	}
	return code, err
}

func writeOptions(file io.Writer, args []string) error {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsRune(arg, 0) }) {
		return errors.New("the command's environment holds a NUL character")
	}
	_, err := io.WriteString(file, strings.Join(args, "\x00")+"\x00")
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
