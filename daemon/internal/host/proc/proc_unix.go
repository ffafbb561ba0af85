//go:build unix

package proc

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// maxPipeBytes is the most that a pipe can hold.
const maxPipeBytes = 1 << 20

// tree is a session's leader and all that it starts.
type tree struct {
	leader  int
	release func()
}

func (t tree) kill() { killGroup(t.leader) }

func (t tree) terminate() {
	_ = syscall.Kill(-t.leader, syscall.SIGTERM) // fails when nobody is left
}

// sweep kills what the leader has left behind in other groups.
func (t tree) sweep() { killSession(t.leader) }

func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // fails when nobody is left
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func wasKilled(state *os.ProcessState) bool { return !state.Exited() }

// interrupt tells copyOutput to stop waiting for more.
func interrupt(pipe *os.File) {
	_ = pipe.SetReadDeadline(time.Unix(1, 0)) // fails only once the pipe is closed
}

// copyOutput copies until the pipe ends or is interrupted, and then what is
// still in it. The end may never come: a process that detached can hold it open.
func copyOutput(output io.Writer, pipe *os.File) error {
	buffer := make([]byte, 32<<10)
	_, err := io.CopyBuffer(output, struct{ io.Reader }{pipe}, buffer)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) {
		for left := maxPipeBytes; left > 0 && err == nil; {
			n, _ := syscall.Read(int(fd), buffer) // never blocks
			if n <= 0 {
				return
			}
			left -= n
			_, err = output.Write(buffer[:n])
		}
	})
	return errors.Join(err, controlErr)
}
