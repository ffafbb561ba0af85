package toolbox

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/safety/sandbox"
)

var (
	directModule = lazy.Regexp(`(?m)^(?:require)?[ \t]+([^\s"]+) (v\S+)\s*$`)
	upperCase    = lazy.Regexp(`[A-Z]`)
)

func (b *Box) lacks(file string) bool {
	_, err := os.Lstat(filepath.Join(b.brief.Site.Root, b.workdir(), file))
	return err != nil
}

// lacksModules reports whether Go has yet to download a module that the go.mod of the working folder requires directly.
func (b *Box) lacksModules() bool {
	if !b.lacks("vendor") {
		return false
	}
	manifest, _ := b.smallText(path.Join(b.workdir(), "go.mod"))
	cache, replaced := sandbox.ModuleCache(b.brief.Env), map[string]bool{}
	for line := range strings.Lines(manifest) {
		if words := strings.Fields(strings.TrimPrefix(line, "replace ")); strings.Contains(line, "=>") {
			replaced[words[0]] = true
		}
	}
	for _, module := range directModule().FindAllStringSubmatch(manifest, -1) {
		folder := strings.ToLower(upperCase().ReplaceAllString(module[1]+"@"+module[2], "!$0"))
		if _, err := os.Stat(filepath.Join(cache, folder)); err != nil && !replaced[module[1]] {
			return true
		}
	}
	return false
}
