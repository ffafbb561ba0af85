package sandbox

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"plato/daemon/internal/host/proc"
)

const (
	userCache   = "$HOME/Library/Caches"
	sandboxExec = "/usr/bin/sandbox-exec"
	random      = "[A-Za-z0-9][A-Za-z0-9]"

	// baseProfile denies the services that would start a program outside. In a profile the last match wins.
	baseProfile = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
; The system grants this extension for the terminals that a command opens itself, and so not for the user's.
(allow file-write* file-ioctl (literal "/dev/ptmx") (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
; Without a template, mktemp ignores TMPDIR. Its names end in a dot and at least eight random characters.
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/[^/]+\.` + random + random + random + random + `+(/|$)"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`
	// proxyProfile lets programs check certificates. The proxy itself is on localhost.
	proxyProfile = `(allow mach-lookup (global-name "com.apple.trustd.agent"))
`
	networkProfile = `(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`
)

var systemPrivate = []string{
	"$HOME/Library/Cookies", "$HOME/Library/Application Support/Google/Chrome", "$HOME/Library/Application Support/Firefox",
}

// Neither is needed, since the profile closes every socket outside the temp folder.
var sharedFolders []string

func boundSockets() []string { return nil }

// seatbelt confines with sandbox-exec.
type seatbelt struct{ sharedNetwork }

func chooseBackend(Options) (backend, Status) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	err := trial(func(c proc.Command, output io.Writer) (int, error) {
		return underProfile(c, baseProfile+networkProfile, nil).Run(ctx, output)
	})
	if err != nil {
		return nil, Status{Kind: "none", Why: fmt.Sprintf("sandbox-exec does not work here (%v); start the daemon outside any other sandbox", err)}
	}
	return seatbelt{}, Status{Kind: "sandbox-exec", Why: "sandbox-exec leaves the machine's localhost ports open to commands, " +
		"and a process that detaches outlives its command; for the full sandbox, run Plato in a Linux virtual machine with bubblewrap"}
}

func (seatbelt) run(ctx context.Context, c proc.Command, l *layout, draw drawing, output io.Writer) (_ int, err error) {
	if c.Env, err = draw(); err != nil {
		return 0, err
	}
	var profile strings.Builder
	profile.WriteString(baseProfile)
	if l.network {
		profile.WriteString(networkProfile)
	} else if l.proxyPort != 0 {
		profile.WriteString(proxyProfile)
	}
	// Paths go in as parameters, so that none is read as part of the profile.
	var parameters []string
	add := func(verdict, filter, path string) {
		name := fmt.Sprintf("P%d", len(parameters))
		parameters = append(parameters, "-D", name+"="+path)
		fmt.Fprintf(&profile, "(%s (%s (param %q)))\n", verdict, filter, name)
	}
	for _, path := range slices.Sorted(maps.Keys(l.rules)) { // each after those above it
		switch l.rules[path].access {
		case writable:
			add("allow file-read* file-read-data file-write*", "subpath", path)
		case readable, replaced:
			add("allow file-read* file-read-data", "subpath", path)
			add("deny file-write*", "subpath", path)
		case secret, hidden:
			// Git still sees the size and times, and so takes a tracked file for unchanged.
			add("deny file-read-data file-write*", "subpath", path)
		}
	}
	for _, dir := range l.pinned() {
		add("deny file-write-unlink", "literal", dir)
	}
	for _, w := range l.watched {
		add("deny file-write*", "literal", w.path)
	}
	add("allow file-read* file-read-data file-write* network-bind network-outbound", "subpath", l.scratch.temp())
	for variable, file := range l.copies {
		add("allow file-read-data", "literal", file)
		c.Env = append(c.Env, variable+"="+file)
	}
	c.Env = append(c.Env, "TMPDIR="+l.scratch.temp())
	return underProfile(c, profile.String(), parameters).Run(ctx, output)
}

func underProfile(c proc.Command, profile string, parameters []string) proc.Command {
	c.Args = slices.Concat([]string{"sandbox-exec", "-p", profile}, parameters, []string{"--", c.Path}, c.Args[1:])
	c.Path = sandboxExec
	return c
}
