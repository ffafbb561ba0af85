package link

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"plato/protocol"
	"plato/protocol/client"
	"plato/protocol/endpoint"
)

// NewVia returns a link whose every connection is the stdio of a shell command, such as
// "ssh host plato proxy --workspace DIR". It dials at once, to learn the workspace: its
// Root and ID are the far daemon's, and name nothing on this machine. Close the link after use.
func NewVia(ctx context.Context, command, name string) (*Link, error) {
	l := &Link{name: name, via: command, tunnels: map[*tunnel]struct{}{}}
	c, _, err := l.dialVia(ctx)
	if err != nil {
		return nil, err
	}
	l.shared = c
	return l, nil
}

// Remote reports whether the link came from [NewVia], so that this machine's paths mean nothing to the daemon.
func (l *Link) Remote() bool { return l.via != "" }

// Env returns the environment for the requests that take one: this process's, or none on a remote link.
func (l *Link) Env() protocol.Env {
	if l.Remote() {
		return nil
	}
	env := environment()
	if l.Provider != "" {
		env["PLATO_PROVIDER"] = l.Provider
	}
	return env
}

// Close ends the commands that a remote link has running. Runs go on.
func (l *Link) Close() {
	l.tunnelsMu.Lock()
	defer l.tunnelsMu.Unlock()
	for t := range l.tunnels {
		_ = t.Close()
	}
}

// redialVia outlasts a network that is down for a while.
func (l *Link) redialVia(ctx context.Context) (*client.Client, error) {
	const longestWait = 3 * time.Second
	giveUpAt := time.Now().Add(patience)
	for wait := 100 * time.Millisecond; ; wait = min(2*wait, longestWait) {
		c, _, err := l.dialVia(ctx)
		if err == nil || errors.Is(err, protocol.CodeWorkspaceMismatch) || time.Now().After(giveUpAt) {
			return c, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

// dialVia runs the command once. The channel closes when the connection has ended.
func (l *Link) dialVia(ctx context.Context) (*client.Client, <-chan struct{}, error) {
	t, err := l.runVia()
	if err != nil {
		return nil, nil, err
	}
	c := client.New(t)
	if err = l.learnWorkspace(ctx, c); err == nil {
		err = l.greet(ctx, c)
	}
	if err == nil {
		return c, t.closed, nil
	}
	_ = c.Close()
	if ctx.Err() != nil || errors.Is(err, protocol.CodeWorkspaceMismatch) {
		return nil, nil, err
	}
	return nil, nil, fmt.Errorf("--via %q reached no daemon%s", l.via, t.explain(err))
}

// learnWorkspace asks only on the first connection; hello holds later ones to the same workspace.
func (l *Link) learnWorkspace(ctx context.Context, c *client.Client) error {
	if l.Workspace.ID != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	status, err := client.Call(ctx, c, protocol.DaemonStatus, protocol.Empty{})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer in %v", patience)
	}
	l.Workspace = endpoint.Workspace{Root: status.WorkspaceRoot, ID: status.WorkspaceID, StateDir: path.Dir(status.LedgerPath)}
	return err
}

// runVia starts the command, which [Link.Close] can end for as long as it runs.
func (l *Link) runVia() (*tunnel, error) {
	t, err := openTunnel(l.via)
	if err != nil {
		return nil, fmt.Errorf("cannot run --via %q: %w", l.via, err)
	}
	l.tunnelsMu.Lock()
	defer l.tunnelsMu.Unlock()
	l.tunnels[t] = struct{}{}
	go func() {
		<-t.exited
		l.tunnelsMu.Lock()
		defer l.tunnelsMu.Unlock()
		delete(l.tunnels, t)
	}()
	return t, nil
}
