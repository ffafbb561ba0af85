package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"plato/daemon/internal/host/lazy"
)

// maxScripts bounds the texts that are followed from one line.
const maxScripts = 64

var (
	scriptRunners = strings.Fields("npm npx pnpm yarn bun bunx run-s run-p npm-run-all turbo nx lerna")
	recipeFiles   = map[string][]string{"make": {"GNUmakefile", "makefile", "Makefile"}, "just": {"justfile", "Justfile"}}
	interpreter   = lazy.Regexp(`^(source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl)$`)
	recipeRule    = lazy.Regexp(`(?m)^([^\s#:=][^:=\n]*)::?([^=\n].*)?\n((?:[ \t#].*\n|\n)*)`)
	recipeMarks   = lazy.Regexp(`(?m)^[ \t]*[@+-]*`)
	makeWords     = strings.NewReplacer("$(RM)", "rm -f", "$(MAKE)", "make", "$$", "$")
)

// reached is a text that a line leads to, and the whole of the file in which it stands.
type reached struct {
	text, file string
	commands   [][]string
}

// reach gives a line, and the project's scripts that it may run, as far as they are found from some folders. read gives "" for no file.
func reach(line string, folders []string, read func(file string) string) []reached {
	texts := []reached{{text: line, file: line}}
	add := func(file string, found ...string) {
		for _, text := range found {
			if text != "" && len(texts) < maxScripts && !slices.ContainsFunc(texts, func(r reached) bool { return r.text == text }) {
				texts = append(texts, reached{text: text, file: file})
			}
		}
	}
	for i := 0; i < len(texts); i++ {
		texts[i].commands = parse(texts[i].text).commands
		for _, words := range texts[i].commands {
			words = unwrapped(words)
			program := programName(words[0])
			_, operands := splitOptions(words[1:])
			for _, folder := range folders {
				if slices.Contains(scriptRunners, program) {
					for _, script := range packageScripts(read(path.Join(folder, "package.json")), operands) {
						add(script, script)
					}
				}
				for _, name := range recipeFiles[program] {
					file := read(path.Join(folder, name))
					add(file, recipes(program, file, operands)...)
				}
				file := read(path.Join(folder, words[0]))
				if len(operands) > 0 && interpreter().MatchString(program) {
					file = read(path.Join(folder, operands[0]))
				}
				add(file, file)
			}
		}
	}
	return texts
}

// packageScripts gives the scripts of a package.json that some words may name, with those that run before and after.
func packageScripts(file string, words []string) (scripts []string) {
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	_ = json.Unmarshal([]byte(strings.TrimPrefix(file, "\ufeff")), &manifest) // one that is broken runs nothing
	for name, script := range manifest.Scripts {
		if slices.ContainsFunc(words, func(word string) bool {
			matches, _ := path.Match(word, name)
			return matches || name == "pre"+word || name == "post"+word || name == "prepare" && slices.Contains([]string{"install", "i", "ci"}, word)
		}) {
			scripts = append(scripts, script)
		}
	}
	return scripts
}

// recipes gives those of some targets, or of the first, in a Makefile or justfile. Each starts by making what it depends on.
func recipes(program, file string, targets []string) (scripts []string) {
	first := len(targets) == 0
	for _, rule := range recipeRule().FindAllStringSubmatch(strings.ReplaceAll(file, "\r", "")+"\n", -1) {
		names := strings.Fields(rule[1])
		if first && names[0][0] != '.' || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(targets, name) }) {
			script := makeWords.Replace(recipeMarks().ReplaceAllString(rule[3], ""))
			if needed := strings.TrimSpace(strings.ReplaceAll(rule[2], "|", "")); needed != "" && needed[0] != '#' {
				script = program + " " + needed + "\n" + script
			}
			scripts, first = append(scripts, script), false
		}
	}
	return scripts
}
