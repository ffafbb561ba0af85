package policy

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknownWord stands for a word whose value only the shell will know.
const unknownWord = "…"

// maxNesting bounds how far scripts inside scripts (sh -c, eval) are read.
const maxNesting = 4

// wrappers run the command that their arguments name.
var wrappers = []string{
	"env", "sudo", "doas", "command", "builtin", "exec", "nohup", "nice", "time", "timeout", "xargs", "setsid", "stdbuf", "find", "watch", "busybox",
}

var shells = []string{"sh", "bash", "dash", "zsh", "ksh"}

// foreignShells run a language that is not read here, or on another system.
var foreignShells = []string{"cmd", "powershell", "pwsh", "wsl", "start"}

// programName is the program that a word names, however this system lets it be spelled.
func programName(word string) string { return programOn(runtime.GOOS, word) }

func programOn(system, word string) string {
	switch system {
	case "darwin":
		return strings.ToLower(path.Base(word))
	case "windows":
		name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
		if extension := path.Ext(name); slices.Contains([]string{".exe", ".com", ".cmd", ".bat"}, extension) {
			return strings.TrimSuffix(name, extension)
		}
		return name
	}
	return path.Base(word)
}

// script is a command line, as far as its text tells.
type script struct {
	// commands holds the words of every simple command, however deeply it is nested.
	commands [][]string
	// plain is nil unless its words tell all that it does.
	plain *plainLine
	// obscure is set if it may run something that is not among the commands.
	obscure bool
	// onlyReads is set if it plainly does nothing but look at the workspace.
	onlyReads bool
}

// Commands returns the simple commands in a command line, for people to read.
func Commands(line string) (commands []string) {
	for _, words := range parse(line).commands {
		commands = append(commands, strings.Join(words, " "))
	}
	return commands
}

func parse(line string) script {
	s := script{plain: parsePlain(line)}
	s.read(line, 0)
	return s
}

func (s *script) read(line string, depth int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || depth > maxNesting {
		s.obscure = true
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			s.readCall(call, depth)
		}
		return true
	})
}

func literals(call *syntax.CallExpr) (words []string) {
	for _, arg := range call.Args {
		words = append(words, literal(arg))
	}
	return words
}

func (s *script) readCall(call *syntax.CallExpr, depth int) {
	words := literals(call)
	if words == nil {
		return
	}
	s.commands = append(s.commands, words)
	sourcesStream := (words[0] == "source" || words[0] == ".") && len(words) > 1 && isStream(words[1])
	s.obscure = s.obscure || sourcesStream || hidesProgram(words)
	s.readInside(words, depth)
}

// readInside reads the scripts that a command hands to a shell.
func (s *script) readInside(words []string, depth int) {
	for _, i := range programs(words) {
		var inside script
		if text, known := scriptOf(programName(words[i]), words[i+1:]); !known {
			inside.obscure = true
		} else if text != "" {
			inside.read(text, depth+1)
		}
		s.obscure = s.obscure || inside.obscure
		s.commands = append(s.commands, inside.commands...)
	}
}

// hidesProgram reports whether only the shell will know the name of the program that a command comes down to.
func hidesProgram(words []string) bool {
	for i, word := range words {
		switch name := programName(word); {
		case word == unknownWord || word != "[" && strings.ContainsAny(word, "*?[") && (i == 0 || !strings.Contains(word, "=")):
			return true
		case name == "find":
			action := slices.IndexFunc(words[i:], func(word string) bool { return strings.HasPrefix(word, "-exec") || strings.HasPrefix(word, "-ok") })
			return action >= 0 && slices.Contains(words[i+action:], unknownWord)
		case slices.Contains(wrappers, name):
		case i == 0 || !setsWrapper(words[i-1], word):
			return false
		}
	}
	return false
}

// setsWrapper reports whether a word may be a wrapper's option, the value of one, a duration or an assignment.
func setsWrapper(previous, word string) bool {
	return strings.HasPrefix(previous, "-") || strings.IndexAny(word, "-.0123456789") == 0 || strings.Contains(word, "=")
}

// scriptOf gives the text that a program runs as a script, if it runs one. One that comes from a pipe is not known.
func scriptOf(program string, args []string) (text string, known bool) {
	switch {
	case slices.Contains(shells, program):
		return shellScript(args)
	case runtime.GOOS == "windows" && slices.Contains(foreignShells, program):
		return "", false
	case program == "env":
		if i := slices.Index(args, "-S"); i >= 0 {
			return "env " + strings.Join(args[i+1:], " "), true
		}
	case program == "eval" || program == "trap" || program == "watch":
		for len(args) > 0 && strings.IndexAny(args[0], "-0123456789") == 0 {
			args = args[1:]
		}
		if program == "trap" {
			args = args[:min(len(args), 1)] // the rest are signals
		}
		return strings.Join(args, " "), true
	}
	return "", true
}

// shellScript reads a shell's arguments. A script's file counts as a command, with the arguments after it.
func shellScript(args []string) (text string, known bool) {
	var letters string
	for len(args) > 0 && strings.IndexAny(args[0], "-+") == 0 {
		values := 0
		switch option := args[0]; {
		case option == "--rcfile" || option == "--init-file":
			values = 1
		case !strings.HasPrefix(option, "--"):
			letters, values = letters+option, strings.Count(strings.ToLower(option), "o")
		}
		args = args[min(1+values, len(args)):]
	}
	if len(args) > 0 && strings.Contains(letters, "c") {
		return args[0], true
	}
	return strings.Join(args, " "), len(args) > 0 && !strings.Contains(letters, "s") && !isStream(args[0])
}

func isStream(file string) bool {
	return file == unknownWord || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/")
}

// programs returns where in a command a program's name may stand.
func programs(words []string) []int {
	places := []int{0}
	for i := 1; i < len(words) && slices.Contains(wrappers, programName(words[0])); i++ {
		places = append(places, i)
	}
	return places
}

// mentions reports whether a command runs a rule's program with the rule's other
// words among its arguments, in order. A word that is not known may be any.
func mentions(words, rule []string) bool {
	return slices.ContainsFunc(programs(words), func(i int) bool {
		if programName(words[i]) != programName(rule[0]) || len(rule) > 1 && hasOtherSubcommand(words[i:], rule[1]) {
			return false
		}
		rest := rule[1:]
		for j, word := range words[i+1:] {
			if len(rest) > 0 && (word == rest[0] || word == unknownWord && j == len(rule)-1-len(rest)) {
				rest = rest[1:]
			}
		}
		return len(rest) == 0
	})
}

// forwarding has the programs whose first operand alone says what they do, each with the subcommands that go on to do what a later word says.
var forwarding = map[string][]string{
	"git": {"submodule", "subtree", "lfs", "bisect", "rebase", "for-each-repo"}, "npm": {"exec", "x"}, "kubectl": {"exec"}, "go": nil, "cargo": nil, "gh": nil,
}

// hasOtherSubcommand reports whether a command's subcommand is surely not the one that a rule names.
func hasOtherSubcommand(words []string, named string) bool {
	forwards, known := forwarding[programName(words[0])]
	if isOption(named) || !known {
		return false
	}
	for i, word := range words[1:] {
		previous := words[i]
		mayBeValue := isOption(previous) && !strings.Contains(previous, "=") && !strings.HasPrefix(previous, "--no-")
		switch {
		case word == named || word == unknownWord || slices.Contains(forwards, word):
			return false
		case strings.IndexAny(word, "-+") != 0 && !mayBeValue:
			return true
		}
	}
	return false
}

// literal returns a word without its quotes, or unknownWord.
func literal(word *syntax.Word) string {
	if expanded := *word; syntax.SplitBraces(&expanded) && slices.ContainsFunc(expanded.Parts, isBraces) {
		return unknownWord
	}
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			unescape(&text, part.Value, "")
		case *syntax.SglQuoted:
			if part.Dollar {
				return unknownWord
			}
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok {
					return unknownWord
				}
				unescape(&text, lit.Value, "$`\"\\")
			}
		default:
			return unknownWord
		}
	}
	return text.String()
}

func isBraces(part syntax.WordPart) bool {
	_, braces := part.(*syntax.BraceExp)
	return braces
}

// unescape drops the backslash before any of special, or before anything if that is empty.
func unescape(text *strings.Builder, value, special string) {
	for i := 0; i < len(value); i++ {
		if value[i] == '\\' && i+1 < len(value) && (special == "" || strings.IndexByte(special, value[i+1]) >= 0) {
			i++
		}
		text.WriteByte(value[i])
	}
}
