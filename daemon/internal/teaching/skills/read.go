package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/host/textfile"
	"plato/daemon/internal/teaching/frontmatter"
	"plato/daemon/internal/teaching/markdown"
	"plato/protocol"
)

const (
	// maxEntries is how many files and folders of one skill are looked at.
	maxEntries = 500
	// maxPromptBytes of descriptions go into the prompt, and then half as many of bare names.
	maxPromptBytes = 16 << 10
)

// Prompt returns the section of the system prompt that offers the skills in use, or "" for none.
func Prompt(skills []protocol.Skill) string {
	var lines strings.Builder
	for _, skill := range skills {
		switch {
		case skill.ShadowedBy != "", skill.UserOnly:
		case lines.Len()+len(skill.Description) <= maxPromptBytes:
			fmt.Fprintf(&lines, "\n- %s: %s", skill.Name, skill.Description)
		case lines.Len() <= maxPromptBytes*3/2:
			fmt.Fprintf(&lines, "\n- %s", skill.Name)
		}
	}
	if lines.Len() == 0 {
		return ""
	}
	return "When a skill fits the task, first load it with skill_load:" + lines.String()
}

// Read returns one of a skill's files. For "", it returns the instructions and the names of the other files.
func Read(skill protocol.Skill, file string) (string, error) {
	if file != "" && !strings.EqualFold(path.Clean(file), mainFile) {
		return readOther(skill, file)
	}
	document, err := Document(skill)
	if err != nil {
		return "", protocol.Errorf(protocol.CodeNotFound, "the skill %s cannot be read any more: %v", skill.Name, err)
	}
	return Complete(skill, document.Body), nil
}

// Complete makes of a skill's body what the model is told.
func Complete(skill protocol.Skill, body string) string {
	text := strings.ReplaceAll(body, "${CLAUDE_SKILL_DIR}", skill.Path) + markdown.NoteOnCommands(body)
	if files, complete := otherFiles(skill); len(files) > 0 {
		text += fmt.Sprintf("\n\nThis skill's other files, in %s:\n%s", skill.Path, strings.Join(files, "\n"))
		if !complete {
			text += "\n[and more]"
		}
	}
	return text
}

func readOther(skill protocol.Skill, file string) (text string, err error) {
	folder, err := open(skill)
	if err == nil {
		text, err = folder.Text(file)
	}
	if err != nil {
		return "", protocol.Errorf(protocol.CodeNotFound, "%.200q: %v; load the skill %s without a file to see which it has", file, err, skill.Name)
	}
	return text, nil
}

func open(skill protocol.Skill) (textfile.Folder, error) {
	switch {
	case skill.Layer == protocol.LayerBundled:
		return textfile.Folder{}, fs.ErrNotExist
	case skill.Layer == protocol.LayerWorkspace && disk.Resolve(skill.Path) != skill.Path:
		return textfile.Folder{}, errors.New("its folder has become a link")
	}
	return textfile.Folder{Path: skill.Path, Confined: true}, nil
}

func readMain(skill protocol.Skill) (string, error) {
	if skill.Layer == protocol.LayerBundled {
		return bundledText(skill.Name)
	}
	folder, err := open(skill)
	if err != nil {
		return "", err
	}
	// Dotfile managers link single files.
	folder.Confined = skill.Layer == protocol.LayerWorkspace
	name, text, err := folder.Find(".", mainStem)
	switch {
	case textfile.Missing(err):
		return "", errNoMain
	case err != nil:
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

// Document reads a skill's SKILL.md.
func Document(skill protocol.Skill) (frontmatter.Document, error) {
	text, err := readMain(skill)
	if err != nil {
		return frontmatter.Document{}, err
	}
	return frontmatter.Parse(text)
}

// otherFiles names the files beside SKILL.md that may be read, nearest first, without hidden ones and installed packages.
func otherFiles(skill protocol.Skill) (files []string, complete bool) {
	folder, err := open(skill)
	if err != nil {
		return nil, true
	}
	left := maxEntries
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		entries, err := folder.List(dirs[0], left)
		left -= len(entries)
		for _, entry := range entries {
			name := path.Join(dirs[0], entry.Name())
			if _, err := folder.Resolve(name); err != nil || !utf8.ValidString(name) || entry.Name() == "node_modules" {
				continue
			}
			if entry.IsDir() {
				dirs = append(dirs, name)
			} else if !strings.EqualFold(name, mainFile) {
				files = append(files, name)
			}
		}
		if err != nil {
			return files, false
		}
	}
	return files, true
}
