package sandbox

import (
	"context"
	"fmt"
	"io"
)

// Expose makes a server that listens on a port inside the sandbox reachable at
// 127.0.0.1:port, until the result is closed. The server may start later.
func (s *Sandbox) Expose(port int) (io.Closer, error) {
	if port < 1 || port > 65535 {
		return nil, fmt.Errorf("%d is not a port; name one from 1 to 65535", port)
	}
	ctx, leave, err := s.enter(context.Background())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	e := exposure{cancel, make(chan struct{})}
	wait, err := s.backend.forward(ctx, port)
	if err != nil {
		leave()
		return nil, fmt.Errorf("expose port %d: %w", port, err)
	}
	go func() {
		wait()
		leave()
		close(e.ended)
	}()
	return e, nil
}

type exposure struct {
	cancel func()
	ended  chan struct{}
}

func (e exposure) Close() error {
	e.cancel()
	<-e.ended
	return nil
}
