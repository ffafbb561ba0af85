package sandbox

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/lazy"
)

// oldNyc finds the versions of nyc that make a folder in the home, and that no variable but HOME sends elsewhere.
// It goes by package.json, since one command may both install and run it.
var oldNyc = lazy.Regexp(`"nyc"\s*:\s*"[~^=]?([0-9]|1[01])[."]`)

// lentHomesLast is long enough for a background job to have ended.
const lentHomesLast = 7 * 24 * time.Hour

// lendHome gives a command in such a workspace a home of links to what is in the real one. Each command gets a
// new one, since one that lasted could hold settings that tell the next command's git or shell what to run.
func (l *layout) lendHome(env environment, root *os.Root) {
	home := env.get("HOME")
	if l.readOnly || !filepath.IsAbs(home) || l.access(resolve(home)) != readable ||
		!oldNyc().MatchString(disk.ReadSmall(filepath.Join(l.root, "package.json"))) {
		return
	}
	days, _ := fs.ReadDir(root.FS(), "homes") // at first there are none
	for _, day := range days {
		if day.Name() < time.Now().Add(-lentHomesLast).Format(time.DateOnly) {
			_ = root.RemoveAll(path.Join("homes", day.Name())) // the next command tries again
		}
	}
	lent := path.Join("homes", time.Now().Format(time.DateOnly), rand.Text())
	entries, err := os.ReadDir(home)
	if err != nil || root.MkdirAll(lent, 0o700) != nil {
		return
	}
	for _, entry := range entries {
		if root.Symlink(filepath.Join(home, entry.Name()), path.Join(lent, entry.Name())) != nil {
			return
		}
	}
	l.variables = append(l.variables, "HOME="+filepath.Join(root.Name(), lent))
}
