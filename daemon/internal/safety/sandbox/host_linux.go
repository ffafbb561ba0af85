package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"plato/daemon/internal/host/disk"
)

const (
	userCache = "$HOME/.cache"
)

// systemPrivate is what this system alone has of credentials.
var systemPrivate []string

// sharedFolders are where programs meet: services' sockets and everyone's temp files.
var sharedFolders = []string{"/tmp", "/run", "/var/run"}

func chooseBackend(o Options) (backend, Status) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	b, err := newBubblewrap(ctx, o.Root, o.Apart != nil && o.Apart.Origin.Status().Holds)
	if err == nil {
		return b, Status{Kind: "bubblewrap", Holds: true}
	}
	fallback, status := fallBack(ctx, err)
	if program, missing := systemProgram(o.Root, "bwrap"); missing == nil {
		status.Mend = appArmorAdvice("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", resolve(program))
	}
	return fallback, status
}

// appArmorAdvice is for Ubuntu from 24.04, where only a program with a profile may make use of a user namespace.
func appArmorAdvice(sysctl, bwrap string) string {
	if strings.TrimSpace(disk.ReadSmall(sysctl)) != "1" {
		return ""
	}
	return fmt.Sprintf("AppArmor restricts user namespaces here. To allow them to bubblewrap, run: "+
		"echo 'abi <abi/4.0>, profile bwrap %s flags=(unconfined) { userns, }' | sudo tee %s && sudo apparmor_parser -r %[2]s && plato stop",
		bwrap, "/etc/apparmor.d/bwrap")
}

// systemProgram finds a program that runs outside the sandbox. It ignores PATH,
// which often leads into folders that commands write.
func systemProgram(root, name string) (string, error) {
	for _, dir := range []string{"/usr/bin", "/bin", "/usr/local/bin", "/run/current-system/sw/bin"} {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && !within(root, resolve(dir)) && !within(root, resolve(path)) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not in /usr/bin or another system folder outside the workspace", name)
}

// boundSockets lists the paths of the sockets in our network namespace.
func boundSockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix") // bubblewrap cannot run without /proc either
	for line := range strings.Lines(string(table)) {
		if _, path, found := strings.Cut(line, " /"); found {
			paths = append(paths, "/"+strings.TrimSuffix(path, "\n"))
		}
	}
	return paths
}
