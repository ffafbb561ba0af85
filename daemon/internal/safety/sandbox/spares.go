package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"plato/daemon/internal/host/disk"
)

// spare is a copy of a read-only folder that one command may write.
type spare struct{ dir, listing string }

func (l *layout) dropSpares(output io.Writer) {
	for path, s := range l.spares {
		if listing(s.dir) != s.listing {
			fmt.Fprintf(output, "\n[sandbox: git's hooks are read-only, so the changes to %s were dropped. All else stands]\n", l.seen(path))
		}
		_ = errors.Join(os.Chmod(s.dir, 0o700), disk.RemoveAll(s.dir)) // at the latest it goes with the scratch folder
	}
}

// listing changes when anything in a folder does.
func listing(dir string) string {
	var text strings.Builder
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // what cannot be read has changed
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(&text, fs.FormatFileInfo(info), info.ModTime().UnixNano())
		}
		return err
	})
	return text.String()
}
