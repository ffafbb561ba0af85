package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/host/textfile"
)

// These bound the texts that one line leads to, and the commands that are followed in them.
const (
	maxScripts  = 64
	maxFollowed = 512
)

var (
	scriptRunners = strings.Fields("npm npx pnpm yarn bun bunx run-s run-p npm-run-all turbo nx lerna")
	recipeFiles   = map[string][]string{"make": {"GNUmakefile", "makefile", "Makefile"}, "just": {"justfile", "Justfile"}}
	interpreter   = lazy.Regexp(`^(source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl)$`)
	recipeRule    = lazy.Regexp(`(?m)^([^\s#:=][^:=\n]*)::?([^=\n].*)?\n((?:(?:[ \t#]|ifn?eq|ifn?def|else|endif).*\n|\n)*)`)
	conditional   = lazy.Regexp(`(?m)^(?:ifn?eq|ifn?def|else|endif).*`)
	recipeMarks   = lazy.Regexp(`(?m)^[ \t]*[@+-]*`)
	makeWords     = strings.NewReplacer("$(RM)", "rm -f", "$(MAKE)", "make", "$$", "$")
)

// firstTarget stands for the target that is made when none is named.
const firstTarget = ""

// RunsScripts reports whether a line runs a project's scripts through npm, make or their kin.
func RunsScripts(line string) bool {
	return slices.ContainsFunc(parse(line).commands, func(words []string) bool {
		return slices.ContainsFunc(programs(words), func(i int) bool {
			return slices.Contains(scriptRunners, programName(words[i])) || recipeFiles[programName(words[i])] != nil
		})
	})
}

// project reads each of a workspace's files of scripts once.
type project struct {
	// read gives "" for no file.
	read  func(file string) string
	files map[string]projectFile
}

// projectFile is a file's text and, for a package.json or a file of recipes, its scripts by name.
type projectFile struct {
	text    string
	scripts map[string]string
}

// reached is a text that a line leads to, and the whole of the file in which it stands.
type reached struct {
	text, file string
	commands   [][]string
}

// reach gives a line, and the scripts that it may run, as far as they are found from some folders.
func (p project) reach(line string, folders []string) []reached {
	texts, followed := []reached{{text: line, file: line}}, 0
	add := func(text, file string) {
		if text != "" && len(texts) < maxScripts && !slices.ContainsFunc(texts, func(r reached) bool { return r.text == text }) {
			texts = append(texts, reached{text: text, file: file})
		}
	}
	for i := 0; i < len(texts); i++ {
		texts[i].commands = parse(texts[i].text).commands
		for _, words := range texts[i].commands[:min(len(texts[i].commands), maxFollowed-followed)] {
			followed++
			for _, folder := range folders {
				p.follow(unwrapped(words), folder, add)
			}
		}
	}
	return texts
}

// follow adds what one command runs, if it runs in a folder.
func (p project) follow(words []string, folder string, add func(text, file string)) {
	program, script := programName(words[0]), words[0]
	_, operands := splitOptions(words[1:])
	if operands = operands[:min(len(operands), maxScripts)]; len(operands) > 0 && interpreter().MatchString(program) {
		script = operands[0]
	}
	whole := p.open(path.Join(folder, script)).text
	add(whole, whole)
	if slices.Contains(scriptRunners, program) {
		for name, text := range p.open(path.Join(folder, "package.json")).scripts {
			if slices.ContainsFunc(operands, func(word string) bool { return runsScript(word, name) }) {
				add(text, text)
			}
		}
	}
	for _, name := range recipeFiles[program] {
		file := p.open(path.Join(folder, name))
		targets := slices.DeleteFunc(slices.Clone(operands), func(word string) bool { return file.scripts[word] == "" })
		if !slices.ContainsFunc(operands, isTarget) && len(targets) == 0 {
			targets = []string{firstTarget}
		}
		for _, target := range targets {
			add(file.scripts[target], file.text)
		}
	}
}

// isTarget tells one from a variable's setting, and from the number after -j.
func isTarget(word string) bool {
	return !strings.Contains(word, "=") && strings.Trim(word, "0123456789") != ""
}

func runsScript(word, name string) bool {
	matches, _ := path.Match(word, name)
	return matches || name == "pre"+word || name == "post"+word || name == "prepare" && slices.Contains([]string{"install", "i", "ci"}, word)
}

func (p project) open(name string) projectFile {
	file, known := p.files[name]
	if known {
		return file
	}
	file.text = string(textfile.Decode([]byte(p.read(name))))
	if path.Base(name) == "package.json" {
		var manifest struct {
			Scripts map[string]string `json:"scripts"`
		}
		_ = json.Unmarshal([]byte(file.text), &manifest) // one that is broken runs nothing
		file.scripts = manifest.Scripts
	}
	for program, names := range recipeFiles {
		if slices.Contains(names, path.Base(name)) {
			file.scripts = recipes(program, file.text)
		}
	}
	p.files[name] = file
	return file
}

// recipes gives those of a Makefile or justfile by target. Each starts by making what it depends on.
func recipes(program, file string) map[string]string {
	scripts := map[string]string{}
	for _, rule := range recipeRule().FindAllStringSubmatch(file+"\n", -1) {
		script := makeWords.Replace(recipeMarks().ReplaceAllString(conditional().ReplaceAllString(rule[3], ""), "")) + "\n"
		if needed := strings.TrimSpace(strings.ReplaceAll(rule[2], "|", "")); needed != "" && needed[0] != '#' {
			script = program + " " + needed + "\n" + script
		}
		targets := slices.Compact(slices.Sorted(strings.FieldsSeq(rule[1])))
		for _, target := range targets[:min(len(targets), maxScripts)] {
			if scripts[firstTarget] == "" && target[0] != '.' {
				scripts[firstTarget] = script
			}
			scripts[target] += script
		}
	}
	return scripts
}
