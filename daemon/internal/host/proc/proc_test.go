package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"plato/daemon/internal/host/textfile/filetest"
)

// With this variable set, the test binary is a daemon that runs the script in it.
const daemonScript = "PROC_TEST_SCRIPT"

func TestMain(m *testing.M) {
	if script := os.Getenv(daemonScript); script != "" {
		_, err := shell(".", script).Run(context.Background(), os.Stdout)
		fmt.Println("the script ended:", err)
		os.Exit(1)
	}
	goleak.VerifyTestMain(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(dir, script string) Command {
	return Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

type writerFunc func([]byte)

func (w writerFunc) Write(piece []byte) (int, error) { w(piece); return len(piece), nil }

// witness makes a folder with a FIFO named "alive". A script opens that, and its
// processes inherit it; allEnded waits until the last of them has let go.
func witness(t *testing.T) (dir string, allEnded func()) {
	dir = t.TempDir()
	must(t, filetest.MakePipe(dir+"/alive"))
	ended := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(dir + "/alive")
		ended <- err
	}()
	return dir, func() {
		select {
		case err := <-ended:
			must(t, err)
		case <-time.After(20 * time.Second):
			t.Fatal("a process lives on")
		}
	}
}

func TestLeftoversEndWithTheShell(t *testing.T) {
	dir, allEnded := witness(t)
	var output strings.Builder
	code, err := shell(dir, "exec 3>alive; sleep 60 & echo hi; exit 4").Run(t.Context(), &output)
	if code != 4 || err != nil || output.String() != "hi\n" {
		t.Errorf("got code %d, error %v, output %q", code, err, output.String())
	}
	allEnded()
}

func TestCancelEndsTheWholeGroup(t *testing.T) {
	scripts := []string{`trap '' TERM HUP INT; sleep 60 | (echo ready; cat)`}
	if runtime.GOOS == "linux" {
		scripts = append(scripts, `timeout 60 sh -c 'echo ready; sleep 60'; true`) // it makes a group of its own
	}
	for _, script := range scripts {
		dir, allEnded := witness(t)
		ctx, cancel := context.WithCancelCause(t.Context())
		reason := errors.New("enough")
		// The writer stays stuck until they have ended: a slow one must not delay that.
		_, err := shell(dir, "exec 3>alive; "+script).Run(ctx, writerFunc(func([]byte) { cancel(reason); allEnded() }))
		if !errors.Is(err, reason) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNothingStartsOnceTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	reason := errors.New("too late")
	cancel(reason)
	c := shell(t.TempDir(), "true")
	c.Release = func() error { return errors.New("it was started") }
	if _, err := c.Run(ctx, io.Discard); !errors.Is(err, reason) {
		t.Errorf("got %v", err)
	}
}

func TestTheGroupDiesWithAKilledDaemon(t *testing.T) {
	killDaemonOf(t, `trap '' TERM HUP IO; sleep 60 & (sleep 60 &); echo ready; wait`)
}

// killDaemonOf kills a daemon once its script has printed "ready", and waits for the script's processes to end.
func killDaemonOf(t *testing.T, script string) {
	dir, allEnded := witness(t)
	daemon := exec.Command(os.Args[0])
	daemon.Dir = dir
	daemon.Env = append(os.Environ(), daemonScript+"=exec 3>alive; "+script)
	output, err := daemon.StdoutPipe()
	must(t, err)
	must(t, daemon.Start())
	_, err = io.ReadFull(output, make([]byte, len("ready\n")))
	must(t, errors.Join(err, daemon.Process.Kill()))
	if daemon.Wait() == nil {
		t.Error("the daemon was not killed")
	}
	allEnded()
}

func TestADetachedProcessDoesNotHoldUpTheResult(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	var output strings.Builder
	_, err := shell(t.TempDir(), `mkfifo pid; setsid sh -c 'echo $$ >pid; exec sleep 600' & cat pid`).Run(t.Context(), &output)
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(output.String()))
	must(t, err)
	detached, err := os.FindProcess(pid)
	must(t, err)
	must(t, detached.Kill())
}

func TestOutputLeftInThePipeIsNotLost(t *testing.T) {
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	defer writer.Close()
	_, err = writer.WriteString("last words")
	must(t, err)
	interrupt(reader)
	var output strings.Builder
	if err := copyOutput(&output, reader); err != nil || output.String() != "last words" {
		t.Errorf("got %q, error %v", output.String(), err)
	}
}

func TestAnExcerptAccountsForEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := Excerpt{Head: rapid.IntRange(0, 20).Draw(t, "head"), Tail: rapid.IntRange(0, 20).Draw(t, "tail")}
		pieces := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("aé世🙂")))).Draw(t, "pieces")
		for _, piece := range pieces {
			e.Add(piece)
		}
		whole, got := strings.Join(pieces, ""), e.String()
		want := whole
		if len(whole) > e.Head+e.Tail {
			head, tail := strings.ToValidUTF8(whole[:e.Head], ""), strings.ToValidUTF8(whole[len(whole)-e.Tail:], "")
			want = fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", head, len(whole)-len(head)-len(tail), tail)
		}
		if got != want || !utf8.ValidString(got) || len(e.tail) > 2*e.Tail {
			t.Fatalf("got %q, want %q, holding %d bytes of tail", got, want, len(e.tail))
		}
	})
}
