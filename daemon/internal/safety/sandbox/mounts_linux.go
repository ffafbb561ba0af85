package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// neededInRun are what programs need of /run: the resolver's settings, and on NixOS the system itself.
var neededInRun = []string{"/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"}

// mount is one of bubblewrap's options that puts something at a path.
type mount struct{ option, source, at string }

const (
	bindReadable = "--ro-bind"
	bindWritable = "--bind"
	bindDevices  = "--dev-bind"
	newFolder    = "--tmpfs"
	// closedFolder is cheaper than a read-only mount, and what a command forces into it ends with the command.
	closedFolder = "--perms 0555 --tmpfs"
	newDevices   = "--dev"
	newProc      = "--proc"
)

// system is the mount on which all others lie.
var system = mount{bindReadable, "/", "/"}

// options puts the mounts in bubblewrap's words, below a folder.
func options(below string, mounts ...mount) (args []string) {
	for _, m := range mounts {
		if args = append(args, strings.Fields(m.option)...); m.source != "" {
			args = append(args, m.source)
		}
		args = append(args, filepath.Join(below, m.at))
	}
	return args
}

// mounts are those that follow [system].
func (l *layout) mounts() (all []mount) {
	// A mount point cannot be renamed, even when a later mount covers it. So these
	// pin their folders, yet files move in and out of them as on one file system.
	for _, dir := range slices.Backward(l.pinned()) {
		all = append(all, mount{option: newFolder, at: dir})
	}
	all = append(all, mount{option: newDevices, at: "/dev"}, mount{option: newProc, at: "/proc"})
	shown := map[string]string{}
	for path := range l.rules {
		for _, at := range l.places(path) {
			shown[at] = path
		}
	}
	temp := resolve("/tmp")
	for _, at := range slices.Sorted(maps.Keys(shown)) {
		path := shown[at]
		switch r := l.rules[path]; {
		case r.access == writable:
			all = append(all, mount{bindWritable, path, at})
		case r.access == readable && l.spares[path].dir != "":
			all = append(all, mount{bindWritable, l.spares[path].dir, at})
		case r.access == readable:
			all = append(all, mount{bindReadable, path, at})
		case r.access != hidden:
			all = append(all, mount{bindReadable, r.source, at})
		case path == temp:
			all = append(all, mount{bindWritable, l.scratch.temp(), at})
		case isFolder(cmp.Or(r.source, path)):
			all = append(all, mount{option: closedFolder, at: at})
		default:
			all = append(all, mount{bindReadable, "/dev/null", at})
		}
	}
	for _, path := range neededInRun {
		if !within("/run", path) {
			path = resolve(path)
		}
		if _, err := os.Stat(path); err == nil && within("/run", path) {
			all = append(all, mount{bindReadable, resolve(path), path})
		}
	}
	return all
}
