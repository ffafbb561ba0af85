package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/host/disk"
)

const (
	// maxSecrets keeps a layout within the arguments that bubblewrap takes.
	maxSecrets = 1500
	maxPadding = 64 << 10

	// Placeholder is how a secret file starts for a command, if it is long enough.
	Placeholder = "# hidden by the sandbox\n"

	// hiddenFilter has git take a placeholder for whatever its index holds.
	hiddenFilter = `
[filter "plato-hidden"]
	clean = git cat-file blob :0:%f
	smudge = cat
	required = true
`
)

var patternEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, " ", `\ `, "\n", "?", "\r", "?")

// hideSecrets puts a placeholder over each secret file.
func (l *layout) hideSecrets(paths []string, p Profile, repositories []repository) error {
	if len(paths) > maxSecrets { // a worktree's count twice, as they are mounted twice
		return fmt.Errorf("there are %d, such as %s, and the limit is %d; allow the harmless ones with a rule", len(paths), paths[0], maxSecrets)
	}
	var files []string
	for _, named := range paths {
		end := resolve(named)
		path, info, err := l.behind(end)
		name, inside := strings.CutPrefix(l.seen(named), l.seen(l.root)+"/")
		switch text, authored := p.Authored[name]; {
		case err != nil || l.access(path) == hidden:
		case inside && end == named && info.Mode().IsRegular() && authored:
			if files = append(files, path); p.Lasting {
				if err := l.replace(path, text); err != nil {
					return err
				}
			}
		case info.IsDir() && end == named && path != end:
			l.set(path, rule{hidden, end})
		case info.IsDir() && end == named:
			l.hide(path)
		case info.Mode().IsRegular():
			// Git takes a file of another size or mode for changed, without a look at its content.
			source, err := l.scratch.file(placeholder(info.Size()), info.Size(), 0o600|info.Mode()&0o100)
			if err != nil {
				return err
			}
			l.set(path, rule{secret, source})
			files = append(files, path)
			if inside && !slices.Contains(l.masked, name) {
				l.masked = append(l.masked, name)
			}
		}
	}
	files = distinct(files)
	for _, r := range repositories {
		if err := l.disguise(r, files); err != nil {
			return err
		}
	}
	return nil
}

// placeholder is what a command finds in a secret file: the longest comment that fits, then blank lines.
func placeholder(size int64) string {
	padding := strings.Repeat("\n", int(min(size, maxPadding)))
	for _, comment := range []string{Placeholder, "# hidden\n"} {
		if len(comment) <= len(padding) {
			return comment + padding[len(comment):]
		}
	}
	return padding
}

// disguise keeps git from noticing secret files: a tracked one counts as
// unchanged, and any other as ignored. Only the command sees these settings.
func (l *layout) disguise(r repository, files []string) error {
	var attributes, excludes strings.Builder
	for _, file := range files {
		if name, inside := strings.CutPrefix(file, r.checkout+"/"); inside {
			pattern := "/" + patternEscaper.Replace(name)
			fmt.Fprintf(&excludes, "\n%s", pattern)
			fmt.Fprintf(&attributes, "\n%s filter=plato-hidden -text -ident !working-tree-encoding", quoteForGit(pattern))
		}
	}
	if excludes.Len() == 0 || l.access(r.common) == hidden {
		return nil
	}
	return errors.Join(
		l.extend(filepath.Join(r.common, "info", "exclude"), excludes.String()),
		l.extend(filepath.Join(r.common, "info", "attributes"), attributes.String()),
		l.extend(filepath.Join(r.common, "config"), hiddenFilter))
}

// quoteForGit quotes as C does, since git knows none of Go's \x and \u escapes.
func quoteForGit(text string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			quoted = append(quoted, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}

// extend shows the command a file with more text at its end.
func (l *layout) extend(path, more string) error {
	// A link here may be a command's, and lead to what it must not read.
	if resolve(path) != path || create(path, 0) != nil {
		return nil
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	current := path
	if r := l.rules[path]; r.access == replaced {
		current = r.source
	}
	return l.replace(path, disk.ReadSmall(current)+more+"\n")
}

func (l *layout) replace(path, content string) error {
	source, err := l.scratch.file(content, int64(len(content)), 0o600)
	l.set(path, rule{replaced, source})
	return err
}
