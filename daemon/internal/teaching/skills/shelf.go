package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"plato/daemon/internal/config"
	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/textfile"
	"plato/daemon/internal/teaching/frontmatter"
	"plato/protocol"
)

// maxDepth is how many folders may lie between a shelf and a SKILL.md: the skill's own, and those that group it.
const maxDepth = 4

// shelf is a folder of skills on disk.
type shelf struct {
	layer protocol.Layer
	top   textfile.Folder
	dir   string
	// borrowed is set for Claude Code's, which gives only the names that no other has.
	borrowed bool
}

func (s shelf) path() string { return filepath.Join(s.top.Path, s.dir) }

func (p Places) workspace() shelf {
	return shelf{layer: protocol.LayerWorkspace, top: textfile.Folder{Path: p.Root, Confined: true}, dir: skillsDir}
}

func (p Places) learned() shelf {
	return shelf{layer: protocol.LayerLearned, top: textfile.Folder{Path: p.StateDir}, dir: "skills"}
}

// shelves come strongest first.
func (p Places) shelves() []shelf {
	all := []shelf{
		p.workspace(),
		{layer: protocol.LayerHome, top: textfile.Folder{Path: p.Env["HOME"]}, dir: skillsDir},
		p.learned(),
		{layer: protocol.LayerWorkspace, top: p.workspace().top, dir: config.ClaudeDir + "/skills", borrowed: true},
		{layer: protocol.LayerHome, top: textfile.Folder{Path: config.ClaudeFolder(p.Env)}, dir: "skills", borrowed: true},
	}
	return slices.DeleteFunc(slices.Clone(all), func(s shelf) bool {
		isHome := func(other shelf) bool { return other.layer == protocol.LayerHome && other.path() == s.path() }
		return !filepath.IsAbs(s.top.Path) || s.layer == protocol.LayerWorkspace && slices.ContainsFunc(all, isHome)
	})
}

// slot is an entry of a shelf, or of a folder that groups skills.
type slot struct {
	// name is slash-separated, and relative to the shelf.
	name         string
	file, linked bool
}

// slots returns the entries of the shelf, with the skills of a group in the place of its folder.
func (s shelf) slots() ([]slot, error) {
	left := maxPerLayer // for the entries in groups
	var failure error
	var below func(group slot, entries []fs.DirEntry, depth int) []slot
	below = func(group slot, entries []fs.DirEntry, depth int) (found []slot) {
		for _, entry := range entries {
			next := slot{path.Join(group.name, entry.Name()), entry.Type().IsRegular(), group.linked || entry.Type()&fs.ModeSymlink != 0}
			isSkill := !next.file && s.isSkill(next.name)
			var grouped []slot
			if !next.file && !isSkill && depth < maxDepth && entry.Name() != "node_modules" {
				inner, err := s.top.List(path.Join(s.dir, next.name), left)
				if left -= len(inner); errors.Is(err, textfile.ErrTooMany) {
					failure = fmt.Errorf("its groups have more than %d entries, and the rest are left out", maxPerLayer)
				}
				grouped = below(next, inner, depth+1)
			}
			if found = append(found, grouped...); isSkill || depth == 1 && grouped == nil {
				found = append(found, next)
			}
		}
		return found
	}
	entries, err := s.top.List(s.dir, maxPerLayer)
	found := below(slot{}, entries, 1)
	return found, cmp.Or(err, failure)
}

func (s shelf) isSkill(folder string) bool { return s.top.Has(path.Join(s.dir, folder), mainStem) }

func (s shelf) addTo(list *protocol.SkillsResult) {
	note := func(lines *[]string, format string, args ...any) {
		*lines = append(*lines, strings.ToValidUTF8(fmt.Sprintf(format, args...), "\ufffd"))
	}
	slots, err := s.slots()
	if err != nil && !textfile.Missing(err) {
		note(&list.Warnings, "%s: %v", s.path(), err)
	}
	for _, slot := range slots {
		shown := filepath.Join(s.path(), slot.name)
		if slot.file {
			if name, isMarkdown := strings.CutSuffix(strings.ToLower(slot.name), ".md"); isMarkdown && !slices.Contains([]string{"readme", "agents", "claude", "license"}, name) {
				note(&list.Notices, "%s is not read: a skill is a folder, with a %s in it", shown, mainFile)
			}
			continue
		}
		skill, notices, err := s.load(slot.name)
		switch {
		case s.borrowed && slices.ContainsFunc(list.Skills, func(other protocol.Skill) bool { return other.Name == cmp.Or(skill.Name, slug(path.Base(slot.name))) }):
			// Installers put a link or a copy in each agent's folder.
		case s.borrowed && errors.Is(err, errNoMain): // other programs keep folders of their own there
			note(&list.Notices, "%s is left out: %v", shown, err)
		case err != nil:
			note(&list.Warnings, "%s is left out: %v", shown, err)
		default:
			list.Skills = append(list.Skills, skill)
			for _, notice := range notices {
				note(&list.Notices, "%s: %s", shown, notice)
			}
		}
	}
}

func (s shelf) load(folder string) (skill protocol.Skill, notices []string, err error) {
	skill = protocol.Skill{Layer: s.layer, Path: filepath.Join(s.path(), folder)}
	if s.layer == protocol.LayerLearned {
		skill.Owner = ownerPlato
	}
	if s.top.Confined {
		// A path without links lets Read notice one that is put there later.
		target, err := s.top.Resolve(path.Join(s.dir, folder))
		if err != nil {
			return skill, nil, err
		}
		skill.Path = filepath.Join(disk.Resolve(s.top.Path), target)
	}
	if !utf8.ValidString(folder) || !utf8.ValidString(skill.Path) {
		return skill, nil, errors.New("its path is not UTF-8; rename it")
	}
	document, err := Document(skill)
	if err != nil {
		return skill, nil, err
	}
	written, description := document.Get("name"), document.Get("description")
	if s.borrowed { // there, all front matter is optional
		written, description = cmp.Or(written, path.Base(folder)), cmp.Or(description, document.Headline())
	}
	skill.Name, skill.UserOnly = cmp.Or(slug(written), slug(path.Base(folder))), document.Is("disable-model-invocation", true)
	skill.Description = frontmatter.Cut(description, maxDescription)
	switch {
	case description == "":
		return skill, nil, errors.New("begin " + mainFile + " with a name and a description, in YAML between two lines of ---")
	case skill.Name == "" || utf8.RuneCountInString(skill.Name) > maxName:
		return skill, nil, errBadName
	case reserved(skill.Name) && !isBundled(skill.Name):
		return skill, nil, errReserved
	case written != skill.Name:
		notices = append(notices, fmt.Sprintf("loaded as %[1]s; write `name: %[1]s`", skill.Name))
	case path.Base(folder) != skill.Name:
		notices = append(notices, fmt.Sprintf("its name is %s; give the folder the same", skill.Name))
	}
	if description != skill.Description {
		notices = append(notices, fmt.Sprintf("its description is cut to %d characters", maxDescription))
	}
	return skill, notices, nil
}
