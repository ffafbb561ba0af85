package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// This program runs itself in the commands' namespaces, does one thing, hands any descriptors back and exits, so that nothing stays running.
// That is in init because the daemon is a library too, and so has no main of its own.
func init() {
	var made []int
	var err error
	switch {
	case len(os.Args) == 2 && os.Args[1] == socketsArgument:
		made, err = makeStock()
	case len(os.Args) > 2 && os.Args[1] == mountArgument:
		made, err = mountLayers(os.Args[2], os.Args[3:])
	case len(os.Args) > 2 && os.Args[1] == upkeepArgument:
		err = restoreMounts(os.Args[2:])
	default:
		return
	}
	if err == nil && made != nil {
		err = unix.Sendmsg(3, []byte{0}, unix.UnixRights(made...), nil, 0)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	unix.Exit(0) // under the race detector, os.Exit would wait for a second
}

// askSelf runs this program in the commands' network, behind a wrapper if there is one, and gives the descriptors that it sends.
func (n *loopback) askSelf(ctx context.Context, wrapper, args []string) ([]int, error) {
	// By descriptor, it is the program that is running, even if an upgrade or a command has replaced the file.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	defer theirs.Close()

	maker := n.join(nil, slices.Concat(wrapper, []string{"/proc/self/fd/4"}, args)...)
	maker.Files = []*os.File{theirs, self}
	var said strings.Builder
	if code, err := maker.Run(ctx, &said); err != nil || code != 0 {
		return nil, errors.Join(err, fmt.Errorf("code %d: %s", code, strings.TrimSpace(said.String())))
	}
	control := make([]byte, unix.CmsgSpace(4*stockSize))
	_, size, flags, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	var got []int
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err == nil && len(messages) > 0 {
		got, err = unix.ParseUnixRights(&messages[0])
	}
	if err != nil || len(got) == 0 || flags&unix.MSG_CTRUNC != 0 {
		closeAll(got)
		return nil, errors.Join(err, errors.New("not all came; the daemon may be out of descriptors"))
	}
	return got, nil
}

func closeAll(descriptors []int) {
	for _, fd := range descriptors {
		unix.Close(fd)
	}
}
