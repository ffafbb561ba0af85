package skills

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/textfile"
	"plato/daemon/internal/safety/guard"
	"plato/protocol"
)

const (
	ownerPlato = "plato"
	ownerUser  = "user"

	// WorkspaceLock says which of the workspace's skills are managed, so to change it is to change policy.
	WorkspaceLock = "skills-lock.json"
)

// lock is a file in which npm's `skills` notes what it has installed in a layer.
// Only the names count: its hashes cover the source, not the installed files.
type lock struct {
	path  string
	layer protocol.Layer
	names []string
	// damage makes every skill of the layer count as managed, since any might be.
	damage error
}

type locks []lock

func (p Places) locks() (found locks) {
	add := func(layer protocol.Layer, top, name string) {
		if !filepath.IsAbs(top) {
			return
		}
		l := lock{path: filepath.Join(top, name), layer: layer}
		l.names, l.damage = readLock(textfile.Folder{Path: top, Confined: layer == protocol.LayerWorkspace}, name)
		if !textfile.Missing(l.damage) {
			found = append(found, l)
		}
	}
	add(protocol.LayerWorkspace, p.Root, WorkspaceLock)
	add(protocol.LayerHome, p.Env["XDG_STATE_HOME"], "skills/.skill-lock.json")
	add(protocol.LayerHome, p.Env["HOME"], ".agents/.skill-lock.json")
	return found
}

func readLock(folder textfile.Folder, name string) (names []string, err error) {
	data, _, err := folder.Bytes(name)
	if data = bytes.TrimSpace(textfile.Decode(data)); len(data) == 0 {
		return nil, err
	}
	var content struct {
		Skills map[string]jsontext.Value `json:"skills"`
	}
	err = json.Unmarshal(data, &content, jsontext.AllowDuplicateNames(true), json.MatchCaseInsensitiveNames(true))
	for key := range content.Skills {
		names = append(names, slug(key))
	}
	return names, err
}

// managing returns the lock that has one of a skill's names, or the zero lock. That of the skill's own layer comes first.
func (ls locks) managing(layer protocol.Layer, names ...string) (found lock) {
	for _, l := range ls {
		listed := slices.ContainsFunc(names, func(name string) bool { return name != "" && slices.Contains(l.names, slug(name)) })
		switch {
		case l.layer == layer && (listed || l.damage != nil):
			return l
		case listed:
			found = l
		}
	}
	return found
}

func (ls locks) warnings() (lines []string) {
	for _, l := range ls {
		if l.damage != nil {
			lines = append(lines, l.damaged())
		}
	}
	return lines
}

func (l lock) damaged() string {
	return fmt.Sprintf("%s cannot be read (%v), so every %s skill counts as managed: repair or remove it", l.path, l.damage, l.layer)
}

// Owned returns why a file may not be written, with the ways on, if it belongs to a skill that is not the user's own.
func (p Places) Owned(absolutePath string) (denial string) {
	file := filepath.Clean(absolutePath)
	spellings := []string{file, disk.Resolve(file)}
	for _, s := range p.shelves() {
		for _, folder := range s.holding(spellings) {
			if denial := s.denial(folder, p.locks()); denial != "" {
				return denial
			}
		}
	}
	return ""
}

// holding returns the shelf's folders, existing or not, that a file is in, also by way of a link.
func (s shelf) holding(spellings []string) (folders []string) {
	tops := []string{s.path(), disk.Resolve(s.path())}
	for _, file := range spellings {
		for _, top := range tops {
			if covers(top, file) && len(file) > len(top) {
				folders = append(folders, s.wayTo(filepath.ToSlash(file[len(top)+1:]))...)
			}
		}
	}
	slots, _ := s.slots()
	for _, slot := range slots {
		if slot.linked && covers(disk.Resolve(filepath.Join(s.path(), slot.name)), spellings[len(spellings)-1]) {
			if _, ok := s.target(slot.name); ok {
				folders = append(folders, slot.name)
			}
		}
	}
	return slices.Compact(folders)
}

// wayTo returns the folders above a file of the shelf that are or could become its skill.
func (s shelf) wayTo(file string) (folders []string) {
	names := strings.Split(file, "/")
	for depth := range min(max(len(names)-1, 1), maxDepth) {
		folder := path.Join(names[:depth+1]...)
		if s.isSkill(folder) {
			return []string{folder}
		}
		folders = append(folders, folder)
	}
	return folders
}

// target returns where a folder really is. A link counts only if it leads to a skill, so that it cannot claim just any folder.
func (s shelf) target(folder string) (string, bool) {
	full := filepath.Join(s.path(), folder)
	info, err := os.Lstat(full)
	if err == nil && !info.IsDir() {
		_, _, err = s.load(folder)
	}
	return disk.Resolve(full), err == nil
}

func covers(top, file string) bool {
	return guard.Paths{filepath.ToSlash(top)}.Cover(filepath.ToSlash(file))
}

func (s shelf) denial(folder string, ls locks) string {
	name := slug(path.Base(folder))
	fork := func() string { return "fork it (`plato skills fork " + name + " NEW-NAME`)" }
	switch {
	case s.layer == protocol.LayerLearned:
		return fmt.Sprintf("the skill %s was learned, and belongs to Plato: %s and change the copy", name, fork())
	case isBundled(name):
		return fmt.Sprintf("the skill %s is bundled with Plato: %s and change the copy, or change it upstream", name, fork())
	case reserved(name):
		return errReserved.Error()
	case len(ls) == 0:
		return ""
	}
	if skill, _, err := s.load(folder); err == nil {
		name = skill.Name
	}
	switch l := ls.managing(s.layer, name, path.Base(folder)); {
	case l.damage != nil:
		return l.damaged()
	case l.path != "":
		return fmt.Sprintf("the skill %s is managed by %s, and an update would undo the change: %s, change it upstream, or remove it from the lock",
			name, l.path, fork())
	}
	return ""
}

// OwnedFolders returns the existing folders in the workspace for which Owned denies writes.
func (p Places) OwnedFolders() (folders []string) {
	for _, s := range p.shelves() {
		slots, _ := s.slots()
		if len(slots) == 0 {
			continue
		}
		ls, root := p.locks(), disk.Resolve(p.Root)
		overlaps := covers(root, disk.Resolve(s.path())) || covers(disk.Resolve(s.path()), root)
		for _, slot := range slots {
			if !overlaps && !slot.linked {
				continue
			}
			if target, ok := s.target(slot.name); ok && covers(root, target) && s.denial(slot.name, ls) != "" {
				folders = append(folders, target)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
