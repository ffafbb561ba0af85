package link

import (
	"context"
	"io"
	"net"

	"plato/protocol/endpoint"
)

// Socket opens a connection on which nothing has been said yet, and starts the daemon if need be.
// It is not for a remote link.
func (l *Link) Socket(ctx context.Context) (net.Conn, error) {
	// A daemon that answers hello is not on its way out, and stays while that connection is open.
	c, err := l.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return l.dialSocket(ctx)
}

func (l *Link) dialSocket(ctx context.Context) (net.Conn, error) {
	address, err := l.Workspace.Address()
	if err != nil {
		return nil, err
	}
	return endpoint.Dial(ctx, address)
}

// Stream is [Link.Socket] for any link: a remote one runs its command once more.
func (l *Link) Stream(ctx context.Context) (io.ReadWriteCloser, error) {
	if !l.Remote() {
		return l.Socket(ctx)
	}
	return l.runVia()
}
