package faults

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"plato/protocol"
)

// gauge reads a figure from the daemon's /proc/PID/status. Sizes are in KiB.
func (f *fixture) gauge(name string) (value int) {
	f.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.daemon.PID))
	f.must(err)
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	_, err = fmt.Sscan(rest, &value)
	f.must(err)
	return value
}

// descriptors lists what the daemon has open, but for the ledger, whose readers open it as they are needed.
func (f *fixture) descriptors() (others []string, onLedger int) {
	links, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", f.daemon.PID))
	f.must(err)
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, f.daemon.Ledger) {
			onLedger++
		} else {
			others = append(others, target)
		}
	}
	return others, onLedger
}

// children gives their ids, and includes zombies.
func (f *fixture) children() (found []string) {
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	f.must(err)
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // empty if the process has gone
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) > 1 && fields[1] == fmt.Sprint(f.daemon.PID) {
			found = append(found, filepath.Base(filepath.Dir(path)))
		}
	}
	return found
}

// churn ends a run in each way, under clients that vanish in the middle of all that can wait.
func (f *fixture) churn(verb string) {
	f.ask("hello")
	f.reach(f.beginUntilOutput(verb+" sleep 60 & echo left behind"), "run_finished")
	for _, run := range []protocol.RunResult{
		f.beginUntil("hang", "assistant_delta"),
		f.beginUntil("write new.txt", "approval_requested"),
		f.beginUntilOutput(verb + " echo begun; sleep 60 & wait"),
	} {
		conn := f.dialRaw()
		send(f, conn, protocol.EventsSubscribe, protocol.SubscribeParams{RunID: run.RunID})
		send(f, conn, protocol.EventsStream, protocol.EventsStreamParams{RunID: run.RunID, WaitMS: 600_000})
		send(f, conn, protocol.WorkspaceWatch, protocol.Empty{})
		f.receive(protocol.NewLineReader(conn, protocol.MaxRequestBytes))
		_, err := conn.Write([]byte(`{"v":1,"kind":"requ`))
		f.must(err)
		conn.Close()
		call(f, protocol.RunCancel, protocol.RunParams{RunID: run.RunID})
		f.reach(run, "run_canceled")
	}
}

// dumpGoroutines ends the daemon with SIGQUIT, and returns the stacks of all but the runtime's own.
func (f *fixture) dumpGoroutines() (stacks []string) {
	f.daemon.Signal(syscall.SIGQUIT)
	_, dump := f.daemon.Wait()
	for stack := range strings.SplitSeq(dump, "\n\n") {
		if strings.HasPrefix(stack, "goroutine ") && strings.Contains(stack, "\ncreated by ") && !strings.Contains(stack, "\ncreated by runtime.") {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

// On a busy machine a command can get far before the daemon that started it runs again.
func TestCommandDiesWithADaemonKilledRightAfterStartingIt(t *testing.T) {
	t.Parallel()
	f := setUp(t).serve()
	lifeline := f.lifeline()
	run := f.beginUntil(fmt.Sprintf("unsandboxed %ssleep 5 & kill -KILL %d; wait", lifeline.Hold, f.daemon.PID), "approval_requested")
	f.inject("fcntl", "delay_enter=30000")
	_ = f.grant(run) // the kill may overtake the reply
	defer context.AfterFunc(f.ctx, f.daemon.Kill)()
	if f.daemon.Wait(); f.ctx.Err() != nil {
		t.Fatal("the command never ran")
	}
	f.must(lifeline.Released(3 * time.Second))
}

func TestNothingLeaks(t *testing.T) {
	t.Parallel()
	const rounds = 30
	// What may stay, however many rounds there are: kept connections to the model with two goroutines
	// each, the ledger's readers, and threads, which Go never ends.
	const spareSockets, ledgerDescriptors, spareThreads = 2, 11, rounds / 2

	f := setUp(t).serve()
	f.ask("hello")
	goroutines := len(f.dumpGoroutines())

	// The first command opens the sandbox and undo's copy, and starts the two children that stay. If the daemon
	// is killed, one ends its commands and the other notes the moment. The second leaves the sandbox's mounts ready.
	f.reach(f.serve().beginCommand("echo hello | tee first"), "run_finished")
	f.reach(f.beginCommand("echo hello | tee second"), "run_finished")
	watchers := f.children()
	if len(watchers) != 2 {
		t.Fatalf("an idle daemon has the children %q", watchers)
	}
	before, _ := f.descriptors()
	threads := f.gauge("Threads")
	for range rounds / 2 {
		f.churn("run")
		f.churn("unsandboxed")
	}
	f.eventually(func() error {
		after, onLedger := f.descriptors()
		status := call(f, protocol.DaemonStatus, protocol.Empty{})
		if children := f.children(); status.Connections > 1 || len(after) > len(before)+spareSockets || onLedger > ledgerDescriptors || !slices.Equal(children, watchers) {
			return fmt.Errorf("%d connections, %d descriptors on the ledger, children %q\nopen before: %q\nopen after: %q",
				status.Connections, onLedger, children, before, after)
		}
		return nil
	})
	if now := f.gauge("Threads"); now > threads+spareThreads {
		t.Errorf("%d threads became %d", threads, now)
	}
	if stacks := f.dumpGoroutines(); goroutines == 0 || len(stacks) > goroutines+2*spareSockets {
		t.Errorf("%d goroutines became %d:\n%s", goroutines, len(stacks), strings.Join(stacks, "\n\n"))
	}
}
