package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"plato/daemon/internal/host/disk"
)

const sparePrefix = "spare-"

// spare is a copy of a read-only folder that one command may write.
type spare struct{ dir, listing string }

// spareHooks leaves hooks read-only where they cannot be copied.
func (l *layout) spareHooks(repositories []repository) {
	for _, r := range repositories {
		hooks := filepath.Join(r.common, "hooks")
		if held, found := l.rules[hooks]; !found || held.access != readable || l.spares[hooks].dir != "" {
			continue
		}
		dir, err := os.MkdirTemp(l.scratch.dir, sparePrefix)
		if err != nil {
			continue
		}
		if os.CopyFS(dir, os.DirFS(hooks)) != nil {
			_ = os.RemoveAll(dir) // at the latest it goes with the scratch folder
			continue
		}
		put(&l.spares, hooks, spare{dir, listing(dir)})
	}
}

func (l *layout) dropSpares(output io.Writer) {
	for path, s := range l.spares {
		if listing(s.dir) != s.listing {
			fmt.Fprintf(output, "\n[sandbox: git's hooks are read-only, so the changes to %s were dropped. All else stands]\n", l.seen(path))
		}
		_ = disk.RemoveAll(s.dir) // at the latest it goes with the scratch folder
	}
}

// listing changes when one of a folder's entries does.
func listing(dir string) string {
	var text strings.Builder
	entries, _ := os.ReadDir(dir) // one that was closed has changed
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			fmt.Fprintln(&text, fs.FormatFileInfo(info), info.ModTime().UnixNano())
		}
	}
	return text.String()
}
