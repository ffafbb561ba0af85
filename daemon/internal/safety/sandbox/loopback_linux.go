package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"plato/daemon/internal/host/proc"
	"plato/daemon/internal/safety/egress"
)

const (
	namespaceAdvice = "allow unprivileged user namespaces (the sysctl user.max_user_namespaces, AppArmor's profile for bwrap, or the container's seccomp profile)"
	// pause ends a script that has made something for us to take: it gives its pid and stands still.
	pause = `echo $$; kill -STOP $$`
	// connect opens the port $1 as descriptor 3. A server on "localhost" may have taken either address.
	connect     = `{ exec 3<>/dev/tcp/127.0.0.1/$1 || exec 3<>/dev/tcp/::1/$1; } 2>/dev/null || exit; `
	acceptRetry = 100 * time.Millisecond
)

// loopback is the network that a daemon's commands share. No process keeps it: only these descriptors do.
type loopback struct {
	root, nsenter string
	user, net     *os.File
	stock         stock
}

func newLoopback(ctx context.Context, root, bwrap string) (*loopback, error) {
	nsenter, err := systemProgram(root, "nsenter")
	if err != nil {
		return nil, fmt.Errorf("%w; install the util-linux package", err)
	}
	n := &loopback{root: root, nsenter: nsenter}
	maker := proc.Command{Path: bwrap, Args: []string{"bwrap", "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", pause}, Dir: "/"}
	err = borrow(ctx, maker, func(pid int) (err error) {
		if n.user, err = os.Open(fmt.Sprintf("/proc/%d/ns/user", pid)); err == nil {
			n.net, err = os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
		}
		return err
	})
	if err != nil {
		n.close()
		return nil, fmt.Errorf("bubblewrap does not work here (%w); %s", err, namespaceAdvice)
	}
	return n, nil
}

func (n *loopback) close() {
	n.stock.close()
	n.user.Close()
	n.net.Close()
}

// join gives a command that runs in this network, and in a mount namespace unless that is nil. A process with threads, as we are, cannot enter it.
func (n *loopback) join(mounts *os.File, argv ...string) proc.Command {
	held := func(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()) }
	args := []string{"nsenter", "--preserve-credentials", "--user=" + held(n.user), "--net=" + held(n.net)}
	if mounts != nil {
		args = append(args, "--mount="+held(mounts))
	}
	return proc.Command{Path: n.nsenter, Args: slices.Concat(args, []string{"--"}, argv), Dir: "/"}
}

// borrow runs a script up to its pause, calls take with its pid, and ends it.
func borrow(ctx context.Context, c proc.Command, take func(pid int) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var said strings.Builder
	var taken bool
	var takeErr error
	_, err := c.Run(ctx, writerFunc(func(piece []byte) {
		said.Write(piece)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(piece))); err == nil && !taken {
			taken, takeErr = true, take(pid)
			cancel()
		}
	}))
	switch {
	case taken:
		return takeErr
	case err != nil:
		return err
	}
	return errors.New(strings.TrimSpace(said.String()))
}

type writerFunc func([]byte)

func (w writerFunc) Write(piece []byte) (int, error) {
	w(piece)
	return len(piece), nil
}

// socketFrom runs a bash script in this network and takes over its descriptor 3.
func (n *loopback) socketFrom(ctx context.Context, script string, port int) (socket *os.File, err error) {
	bash, err := systemProgram(n.root, "bash")
	if err != nil {
		return nil, err
	}
	err = borrow(ctx, n.join(nil, bash, "--norc", "-c", script+pause, "bash", strconv.Itoa(port)), func(pid int) error {
		process, err := unix.PidfdOpen(pid, 0)
		if err != nil {
			return err
		}
		defer unix.Close(process)
		fd, err := unix.PidfdGetfd(process, 3, 0)
		if err == nil {
			socket = os.NewFile(uintptr(fd), "socket")
		}
		return err
	})
	return socket, err
}

func (n *loopback) forward(ctx context.Context, port int) (wait func(), err error) {
	sample, err := n.socketFrom(ctx, "exec 3</dev/null; ", port)
	if err != nil {
		return nil, fmt.Errorf("%w; this needs bash, Linux 5.6, and kernel.yama.ptrace_scope below 2", err)
	}
	sample.Close()
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, fmt.Errorf("%w; have the server take another port", err)
	}
	var work sync.WaitGroup
	work.Go(func() {
		<-ctx.Done()
		listener.Close()
	})
	work.Go(func() {
		for ctx.Err() == nil {
			if outside, err := listener.AcceptTCP(); err == nil {
				work.Go(func() { n.relay(ctx, outside, port) })
			} else if ctx.Err() == nil {
				time.Sleep(acceptRetry) // out of descriptors
			}
		}
	})
	return work.Wait, nil
}

// relay joins a connection to the server inside, or drops it if there is none.
func (n *loopback) relay(ctx context.Context, outside *net.TCPConn, port int) {
	defer outside.Close()
	socket, err := n.socketFrom(ctx, connect, port)
	if err != nil {
		return
	}
	inside, err := net.FileConn(socket)
	socket.Close()
	if err == nil {
		defer inside.Close()
		egress.Join(ctx, inside, outside)
	}
}
