// Package sandbox confines commands to a workspace. docs/sandbox.md says what holds under each backend.
//
// Before each command it draws up a layout: which paths are writable, which are
// read-only and which are hidden. A backend then enforces as much of that as it can.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"plato/daemon/internal/host/proc"
	"plato/daemon/internal/safety/egress"
)

const probeTimeout = 10 * time.Second

// Options describe the daemon that owns a sandbox.
type Options struct {
	// Root is the workspace.
	Root string
	// Apart is nil if Root is the workspace itself.
	Apart *Apart
	// Hide lists absolute paths that no command may see, such as the daemon's state and socket.
	Hide []string
}

// Status says what confines commands on this machine.
type Status struct {
	// Kind is "bubblewrap", "landlock", "sandbox-exec" or "none".
	Kind string
	// Holds is whether the backend keeps every promise.
	Holds bool
	// Why says, if it does not, what is missing and how to get it.
	Why string
	// Mend, if the cause is known for sure, is what to do about it, with the commands.
	Mend string
}

// Profile is what one command may do.
type Profile struct {
	// ReadOnly leaves only the temp folder and the build caches writable.
	ReadOnly bool
	// Network gives the host's network in place of the sandbox's own loopback.
	Network bool
	// Pass has the hosts that a command without Network may reach. With nil there are none.
	Pass *egress.Pass
	// Within, unless it is "" or ".", is the one folder of the workspace that is writable.
	Within string
	// Writable lists further absolute folders.
	Writable []string
	Rules    Rules
	// Authored are secret files of the workspace that are shown all the same, though not to git, with their texts.
	Authored map[string]string
	// Lasting is set for a job, which gets those texts in their place, since a person may go on to put a key in one.
	Lasting bool
	// SpareHooks gives the command a copy of git's hooks to write, which is then dropped. An install fails if it cannot add its own.
	SpareHooks bool
	// Config is the absolute path by which the run's config was named, if it was.
	Config string
	// Masked, unless it is nil, is told before the command starts which of the workspace's files it finds a placeholder in.
	Masked func(workspacePaths []string)
}

// backend enforces layouts.
type backend interface {
	// run takes a layout that has no rules until it has called draw.
	run(ctx context.Context, c proc.Command, l *layout, draw drawing, output io.Writer) (code int, err error)
	// forward serves a port of the sandbox on the host's loopback. Wait returns once ctx has ended it.
	forward(ctx context.Context, port int) (wait func(), err error)
	// network is where the proxy listens. ctx bounds its Listen.
	network(ctx context.Context) egress.Network
	close()
}

// drawing fills a layout in, and gives the command's environment.
type drawing func() (env []string, err error)

// Sandbox confines one daemon's commands. It is safe for concurrent use.
type Sandbox struct {
	options Options
	choose  func(Options) (backend, Status)

	probing  sync.Once
	backend  backend // nil if there is none
	status   Status
	absent   atomic.Bool // set once the probe has found no backend
	scratch  *scratch
	tree     *tree
	layering layering
	private  atomic.Pointer[privateLook]
	gateway  gateway

	// mu keeps work from being added to busy once life has ended.
	mu      sync.Mutex
	life    context.Context
	end     context.CancelCauseFunc
	busy    sync.WaitGroup
	closing sync.Once
}

var (
	errClosed = errors.New("the sandbox was closed")
	// errSetup means that the command did not start.
	errSetup = errors.New("the sandbox could not start the command")
)

// New starts nothing until the first use.
func New(options Options) *Sandbox {
	options.Root = resolve(options.Root)
	s := &Sandbox{options: options, choose: chooseBackend, tree: newTree(options.Root)}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// Status tries the backends out, the first time it is called.
func (s *Sandbox) Status() Status {
	s.probing.Do(func() {
		defer func() { s.absent.Store(s.backend == nil) }()
		sealDescriptors()
		var err error
		if s.scratch, err = newScratch(); err != nil {
			s.status = Status{Kind: "none", Why: err.Error()}
			return
		}
		s.backend, s.status = s.choose(s.options)
	})
	return s.status
}

// Expect says that a command with these rules is coming. If it is their first, the
// search of the workspace starts now, beside whatever else has to precede the command.
func (s *Sandbox) Expect(rules Rules) {
	s.Prepare()
	s.aside(func(ctx context.Context) { s.tree.prime(ctx, rules) })
}

// Prepare starts what every command needs, whatever its rules.
func (s *Sandbox) Prepare() {
	s.aside(func(ctx context.Context) {
		if s.backend.network(ctx).Own {
			_, _ = s.openGateway() // Run tries again
		}
	})
}

func (s *Sandbox) aside(work func(context.Context)) {
	if ctx, leave, err := s.enter(context.Background()); err == nil { // else Run says so
		go func() {
			defer leave()
			work(ctx)
		}()
	}
}

// Expected reports whether commands will be confined, as far as that is known without trying the backends out.
func (s *Sandbox) Expected() bool { return runtime.GOOS != "windows" && !s.absent.Load() }

// Run is [proc.Command.Run], confined. c.Env says where the caller's home and caches are. c.Stdin is nil, a file or a [strings.Reader].
func (s *Sandbox) Run(ctx context.Context, c proc.Command, p Profile, output io.Writer) (code int, err error) {
	ctx, leave, err := s.enter(ctx)
	if err != nil {
		return 0, err
	}
	defer leave()
	if c.Dir == "" {
		c.Dir = s.options.Root
	}
	var dismiss func()
	if c.Env, dismiss, err = s.admit(c.Env, p); err != nil {
		return 0, err
	}
	defer dismiss()
	layers, release, err := s.useLayers(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	// A path in the layout may be gone by the time it is mounted.
	for range 3 {
		if code, err = s.attempt(ctx, c, p, layers, output); !errors.Is(err, errSetup) {
			break
		}
	}
	return code, err
}

func (s *Sandbox) attempt(ctx context.Context, c proc.Command, p Profile, layers *mounted, output io.Writer) (code int, err error) {
	l, drawn := s.blank(p, layers), false
	code, err = s.backend.run(ctx, c, l, func() ([]string, error) {
		if err := s.draw(ctx, l, c.Env, p); err != nil {
			return nil, err
		}
		l.proxyPort, drawn = s.proxyPort(p), true
		if p.Masked != nil && (p.ReadOnly || s.status.Kind != "landlock") { // which hides nothing in a writable folder
			p.Masked(l.masked)
		}
		// These name what is out of reach.
		env := proc.Without(c.Env, "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "TMP", "TEMP", "GOTMPDIR")
		return append(env, l.variables...), nil
	}, output)
	l.dropSpares(output)
	if !drawn {
		return 0, err
	}
	for _, w := range l.watched {
		err = errors.Join(err, w.restore(output))
	}
	return code, err
}

// enter admits work that Close must end and wait for.
func (s *Sandbox) enter(ctx context.Context) (_ context.Context, leave func(), err error) {
	status := s.Status()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		return nil, nil, errClosed
	case s.backend == nil:
		return nil, nil, errors.New("there is no sandbox: " + status.Why)
	}
	s.busy.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(s.life, func() { cancel(errClosed) })
	return ctx, func() { detach(); cancel(nil); s.busy.Done() }, nil
}

// Close ends every command and exposure, and removes the private temp folder.
func (s *Sandbox) Close() (err error) {
	s.closing.Do(func() {
		s.probing.Do(func() { s.status = Status{Kind: "none", Why: errClosed.Error()} })
		s.mu.Lock()
		s.end(errClosed)
		s.mu.Unlock()
		s.busy.Wait()
		s.gateway.close()
		s.tree.close()
		s.layering.unmount()
		if s.backend != nil {
			s.backend.close()
		}
		if s.scratch != nil {
			err = s.scratch.remove()
		}
	})
	return err
}

// trial runs a command that does nothing, to see whether a backend works here.
func trial(run func(proc.Command, io.Writer) (int, error)) error {
	var output strings.Builder
	code, err := run(proc.Command{Path: "/bin/sh", Args: []string{"sh", "-c", ":"}, Dir: "/"}, &output)
	if err == nil && code != 0 {
		err = fmt.Errorf("a trial command ended with code %d: %s", code, strings.TrimSpace(output.String()))
	}
	return err
}

// sharedNetwork completes a backend whose commands listen on the host's own loopback.
type sharedNetwork struct{}

func (sharedNetwork) forward(context.Context, int) (wait func(), err error) { return func() {}, nil }

func (sharedNetwork) close() {}
