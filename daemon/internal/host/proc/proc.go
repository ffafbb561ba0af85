// Package proc runs a program so that nothing it starts outlives it, its
// caller's patience or the daemon, and keeps output of any size in bounded memory.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// Command is a program to run in a session of its own, with no terminal.
type Command struct {
	Path string
	// Args starts with the program's name.
	Args []string
	Dir  string
	// Env is the whole environment: nothing is inherited. A later value wins.
	Env []string
	// Stdin is /dev/null if nil. A reader that is not a file is copied in the background, and must not block for ever.
	Stdin io.Reader
	// Stderr, if set, takes the program's stderr out of the output. It is written on another goroutine, until Run returns.
	Stderr io.Writer
	// Grace, if set, is the time between SIGTERM and SIGKILL when the context ends.
	Grace time.Duration
	// Files, six at most, are inherited as descriptors 3 and up. Windows takes none.
	Files []*os.File
	// Confine, if set, restricts the thread it is called on. That thread starts
	// the program, and has ended before the program runs. It needs Linux.
	Confine func() error
	// Release is for a program that waits for its caller's word before it starts any other. It is called to give that
	// word once nothing can outlive Run, and the program is killed if it fails. Such a program starts a little sooner.
	Release func() error
	// Contained says that all which the program starts ends with its process group, as in a process namespace. No search for leftovers is made.
	Contained bool
}

// Run runs the command and copies its stdout and stderr to output, on the
// calling goroutine. When the program exits or ctx ends, its whole process
// group is killed, on Linux its whole session and on Windows its job; so it is if
// this process dies, even of SIGKILL.
//
// The code is the exit status, or 128 plus the signal, as in a shell. If ctx
// ended the program, or had ended before its start, the error is the context's cause.
func (c Command) Run(ctx context.Context, output io.Writer) (code int, err error) {
	if ctx.Err() != nil { // a quick program could be done before the kill
		return 0, context.Cause(ctx)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()

	// Linux ties the parent-death signal to the thread that starts the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	cmd := &exec.Cmd{Path: c.Path, Args: c.Args, Dir: c.Dir, Env: append([]string{}, c.Env...), Stdout: writer, Stderr: writer, ExtraFiles: c.Files}
	handedOver, finish, err := c.redirect(cmd)
	if err != nil {
		writer.Close()
		return 0, err
	}
	defer finish()
	started, err := c.startTethered(cmd)
	writer.Close()
	handedOver()
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", c.Path, err)
	}
	defer started.release()
	if c.Release != nil {
		if err := c.Release(); err != nil {
			started.kill()
			_ = cmd.Wait() // it was killed
			return 0, err
		}
	}

	exited, stopped := make(chan struct{}), make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(stopped)
		c.stop(started, exited)
	})
	ended := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		close(exited)
		if !spare() {
			<-stopped
			if c.Grace > 0 || cmd.ProcessState == nil || wasKilled(cmd.ProcessState) {
				err = context.Cause(ctx)
			}
		}
		if started.kill(); !c.Contained {
			started.sweep()
		}
		interrupt(reader)
		ended <- err
	}()

	copyErr := copyOutput(output, reader)
	if copyErr != nil {
		started.kill()
	}
	err = <-ended
	if _, isExit := errors.AsType[*exec.ExitError](err); err != nil && !isExit {
		return 0, err
	}
	return exitCode(cmd.ProcessState), copyErr
}

// stop ends a program, after the grace if there is one.
func (c Command) stop(started tree, exited <-chan struct{}) {
	if c.Grace > 0 {
		deadline := time.Now().Add(c.Grace)
		started.terminate()
		select {
		case <-exited:
		case <-time.After(c.Grace):
		}
		// A wrapper may die at once, while the program behind it cleans up. Nothing reports the end of a group.
		for started.lingers() && time.Now().Before(deadline) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	started.kill()
}

// redirect gives cmd its stdin and stderr. The pipes are ours because os/exec would wait
// for a detached process to close them. Call handedOver once cmd has started, and finish once it has ended.
func (c Command) redirect(cmd *exec.Cmd) (handedOver, finish func(), err error) {
	var theirs, ours []*os.File
	if file, isFile := c.Stdin.(*os.File); isFile {
		cmd.Stdin = file
	} else if c.Stdin != nil {
		reader, writer, err := os.Pipe()
		if err != nil {
			return nil, nil, err
		}
		cmd.Stdin, theirs, ours = reader, append(theirs, reader), append(ours, writer)
		go func() {
			_, _ = io.Copy(writer, c.Stdin) // a program need not read it all
			writer.Close()
		}()
	}
	drain := func() {}
	if c.Stderr != nil {
		reader, writer, err := os.Pipe()
		if err != nil {
			closeAll(append(theirs, ours...))
			return nil, nil, err
		}
		cmd.Stderr, theirs, ours = writer, append(theirs, writer), append(ours, reader)
		var copying sync.WaitGroup
		copying.Go(func() {
			if copyOutput(c.Stderr, reader) != nil {
				reader.Close() // or the program would block on a full pipe
			}
		})
		drain = func() {
			interrupt(reader)
			copying.Wait()
		}
	}
	return func() { closeAll(theirs) }, func() { drain(); closeAll(ours) }, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
