package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plato/conformance/testenv"
	"plato/daemon/internal/host/proc"
)

// The test binary is also the daemon, client and server that the tests need.
func TestMain(m *testing.M) {
	role, args := os.Getenv("ROLE"), os.Args[1:]
	var err error
	switch role {
	case "":
		for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"} {
			os.Unsetenv(name)
		}
		os.Exit(m.Run())
	case "daemon":
		_, err = New(Options{Root: args[0]}).Run(context.Background(), shell(args[1], nil), Profile{}, os.Stdout)
	case "dial":
		_, err = net.Dial(args[0], args[1])
	case "serve":
		err = serveEcho(args[0])
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// serveEcho answers each client, once it has finished, with what it said.
func serveEcho(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("ready")
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		said, _ := io.ReadAll(conn)
		_, _ = conn.Write(said)
		conn.Close()
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(script string, env []string) proc.Command {
	return proc.Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: append([]string{"PATH=" + os.Getenv("PATH")}, env...)}
}

// world is a home and a workspace, side by side in base, and their sandbox.
type world struct {
	testing.TB
	*Sandbox
	base, root string
	env        []string
	profile    Profile
}

// newWorld makes a world outside /tmp, which would hide it all at once.
func newWorld(t testing.TB) *world { return newWorldIn(t, "/var/tmp", "bubblewrap") }

func newWorldIn(t testing.TB, parent, kind string) *world {
	base, err := os.MkdirTemp(parent, "sandbox-test") //nolint:usetesting // the place matters
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { os.RemoveAll(base) })
	w := &world{TB: t, base: base, root: base + "/work"}
	must(t, errors.Join(os.Mkdir(w.root, 0o755), os.Mkdir(base+"/home", 0o755)))
	w.env = []string{"HOME=" + base + "/home", "BASE=" + base, "GIT_CONFIG_NOSYSTEM=1"}
	w.host(`printf '[user]\nname=T\nemail=t@example.com\n' >~/.gitconfig`)
	w.Sandbox = New(Options{Root: w.root, Hide: []string{base + "/own"}})
	if kind == "landlock" {
		w.choose = func(Options) (backend, Status) { return fallBack(t.Context(), errors.New("no bubblewrap")) }
	}
	t.Cleanup(func() { must(t, w.Close()) })
	if status := w.Status(); status.Kind != kind {
		testenv.LacksSandbox(t, "no "+kind+" here: "+status.Why)
	}
	return w
}

func eachBackend(t *testing.T, test func(*world)) {
	for _, kind := range []string{"bubblewrap", "landlock"} {
		t.Run(kind, func(t *testing.T) { test(newWorldIn(t, "/var/tmp", kind)) })
	}
}

// host runs a script outside the sandbox.
func (w *world) host(script string) string {
	w.Helper()
	c := shell("set -e; "+script, w.env)
	c.Dir = w.root
	var output strings.Builder
	if code, err := c.Run(w.Context(), &output); code != 0 || err != nil {
		w.Fatalf("outside, %s: code %d, error %v\n%s", script, code, err, &output)
	}
	return output.String()
}

func (w *world) try(script string) (int, string) {
	w.Helper()
	var output strings.Builder
	code, err := w.Run(w.Context(), shell("set -e; "+script, w.env), w.profile, &output)
	must(w, err)
	return code, output.String()
}

func (w *world) allows(script string) string {
	w.Helper()
	code, output := w.try(script)
	if code != 0 {
		w.Errorf("%s: code %d\n%s", script, code, output)
	}
	return output
}

func (w *world) refuses(scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		if code, output := w.try(script); code == 0 || code > 125 && code != 128 && code != 255 {
			w.Errorf("%s: code %d\n%s", script, code, output)
		}
	}
}

func (w *world) equal(got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("got %q, want %q", got, want)
	}
}

// helper puts the test binary where commands see it, and gives the words that run it in a role.
func (w *world) helper(role string) string {
	self, err := os.Executable()
	must(w, err)
	w.host(fmt.Sprintf("test -e ~/helper || ln '%s' ~/helper || cp '%[1]s' ~/helper", self))
	return "GORACE=atexit_sleep_ms=0 ROLE=" + role + " ~/helper "
}

func (w *world) listen(network, address string) string {
	if network == "unix" && address[0] == '/' {
		must(w, os.MkdirAll(filepath.Dir(address), 0o700))
	}
	listener, err := net.Listen(network, address)
	must(w, err)
	w.Cleanup(func() { listener.Close() })
	return network + " " + listener.Addr().String()
}

// background runs a script until its first line of output, and gives its eventual error.
func (w *world) background(ctx context.Context, script string) <-chan error {
	ended, ready := make(chan error, 1), make(chan struct{}, 100)
	go func() {
		_, err := w.Run(ctx, shell(script, w.env), w.profile, writerFunc(func([]byte) { ready <- struct{}{} }))
		close(ready)
		ended <- err
	}()
	<-ready
	return ended
}
