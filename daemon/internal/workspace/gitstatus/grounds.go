package gitstatus

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/proc"
)

// grounds are what a status rests on, besides the files of the checkout.
type grounds struct {
	// gitFolder is the repository's, if that is not the checkout's own .git.
	gitFolder string
	// files hold settings, or would if they were there.
	files []string
	// ignored has the folders in which nothing counts, each with a slash at its end.
	ignored map[string]bool
}

// grounds is nil for a checkout that is laid out in a way that is not followed here.
func (g *git) grounds(settings []setting) *grounds {
	variable := func(name string) string { return proc.Getenv(g.Env, name) }
	if g.top != g.Dir || cmp.Or(variable("GIT_DIR"), variable("GIT_COMMON_DIR"), variable("GIT_INDEX_FILE")) != "" {
		return nil
	}
	gitFolder, known := gitFolderOf(g.top)
	if !known {
		return nil
	}
	home := variable("HOME")
	own := filepath.Join(cmp.Or(variable("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	files := []string{
		cmp.Or(variable("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), cmp.Or(variable("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")),
		filepath.Join(own, "config"), filepath.Join(own, "ignore"), filepath.Join(own, "attributes"),
	}
	for _, s := range settings {
		if filepath.IsAbs(s.file) {
			files = append(files, s.file)
		}
		base := g.top
		switch {
		case s.key == "status.showuntrackedfiles" && s.value != "normal" && s.value != "all": // git will not list what it ignores
			return nil
		case strings.HasPrefix(s.key, "include") && strings.HasSuffix(s.key, ".path"):
			base, _ = filepath.Split(from(g.top, s.file))
		case s.key != "core.excludesfile" && s.key != "core.attributesfile":
			continue
		}
		if rest, inHome := strings.CutPrefix(s.value, "~/"); inHome {
			base, s.value = home, rest
		} else if strings.HasPrefix(s.value, "~") || strings.HasPrefix(s.value, "%(") {
			return nil
		}
		files = append(files, from(base, s.value))
	}
	slices.Sort(files)
	return &grounds{gitFolder: gitFolder, files: slices.Compact(files)}
}

// from does not clean the path, since a ".." may come after a link.
func from(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(base, "/") + "/" + path
}

// gitFolderOf gives the folder that holds all of git's data on a linked worktree or a submodule, and "" for a plain checkout.
func gitFolderOf(top string) (folder string, known bool) {
	folder = filepath.Join(top, ".git")
	if info, err := os.Lstat(folder); err == nil && info.IsDir() {
		return "", textOf(from(folder, "commondir")) == ""
	}
	own, linked := disk.GitLink(top, textOf(folder))
	folder = disk.GitCommon(own)
	return folder, linked && (own == folder || filepath.Dir(own) == filepath.Join(folder, "worktrees"))
}

// textOf gives nothing for what is no regular file, and only a stamp for a large one.
func textOf(file string) string {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if info.Size() > maxConfigBytes {
		return fmt.Sprint(info.Size(), info.ModTime())
	}
	text, _ := os.ReadFile(file) // git cannot read it either
	return string(text)
}

func digest(files []string) (sum [sha256.Size]byte) {
	for _, file := range files {
		sum = sha256.Sum256(append(sum[:], textOf(file)...))
	}
	return sum
}
