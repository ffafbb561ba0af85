//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

// trail follows an absolute path as the kernel would, and goes on past what does not exist.
// It gives the links on the way, and where it ends.
func (known links) trail(path string) (passed []string, end string) {
	end = "/"
	for path != "" && len(passed) <= maxLinks {
		var name string
		name, path, _ = strings.Cut(path, "/")
		next := filepath.Join(end, name)
		target, seen := known[next]
		if !seen {
			target, _ = os.Readlink(next) // fails for all else
			known[next] = target
		}
		if target == "" {
			end = next
			continue
		}
		if passed, path = append(passed, next), target+"/"+path; filepath.IsAbs(target) {
			end = "/"
		}
	}
	return passed, end
}
