package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"plato/daemon/internal/host/lazy"
)

var (
	// buildFolders are what a build tool's "clean" removes, and outputFolders what JavaScript's tools remove before they write.
	buildFolders  = []string{"target", "build", "dist", "out"}
	outputFolders = []string{"build", "dist", "out", "lib", "coverage", ".nuxt", ".output"}
	// removingCall is how programs in other languages than the shell's remove or rename a folder.
	removingCall = lazy.Regexp(`\b(rmtree|remove_tree|rm_rf?|rimraf|(rm|rmdir|remove|rename|delete)Sync|(fs|promises)\.(rm|remove|rename))\b|\brm\(`)
)

// Removals is what a command line's words, and those of the project's scripts that it runs, say of the folders that it removes or renames.
// It decides no approval.
type Removals struct {
	line, root, start string
	project           project
	// first are absolute paths that it removes before it does anything else.
	first []string
}

// RemovalsOf takes the absolute path of the workspace, the folder of it in which the line starts, and what gives a file's text or "".
func RemovalsOf(line, root, start string, read func(workspacePath string) string) Removals {
	return Removals{line: line, root: root, start: start, project: project{read, map[string]projectFile{}}, first: removedFirst(line, path.Join(root, start))}
}

// Surely reports whether the line starts by removing a folder of the workspace, so that nothing needs what is in it.
func (r Removals) Surely(folder string) bool {
	return slices.ContainsFunc(r.first, func(gone string) bool {
		return strings.HasPrefix(gone, r.root+"/") && strings.HasPrefix(r.root+"/"+folder+"/", gone+"/")
	})
}

// Cleans reports whether the line starts by having Cargo or Maven remove all of a folder. That may fail.
func (r Removals) Cleans(folder string) bool {
	commands := parse(r.line).commands
	return len(commands) > 0 && strings.HasPrefix(r.line, commands[0][0]+" clean") && folder == path.Join(r.start, "target") &&
		(slices.Equal(commands[0], []string{"cargo", "clean"}) || hasPrefix(commands[0], []string{"mvn", "clean"}) && !slices.ContainsFunc(commands[0], isOption))
}

// May reports whether the line may remove or rename a folder of the workspace, or one above it.
func (r Removals) May(folder string) bool {
	if r.line == "" {
		return false
	}
	// A script that removes a folder mostly lies above it, wherever the line has gone to run it.
	above := []string{r.start}
	for dir := folder; dir != "."; {
		if dir = path.Dir(dir); dir != r.start {
			above = append(above, dir)
		}
	}
	if slices.Contains(outputFolders, path.Base(folder)) && slices.ContainsFunc(parse(r.line).commands, func(words []string) bool {
		return slices.Contains(scriptRunners, programName(unwrapped(words)[0])) && !slices.Contains(words, "cache")
	}) {
		return true
	}
	named := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(path.Base(folder), "")) + `/?([^/\w.-]|$)`)
	return slices.ContainsFunc(r.project.reach(r.line, above), func(script reached) bool {
		patterns := removalPatterns(script.commands)
		vague := slices.Contains(patterns, unknownWord) || removingCall().MatchString(script.text)
		return vague && named.MatchString(script.file) || slices.ContainsFunc(patterns, func(pattern string) bool { return r.matches(pattern, folder) })
	})
}

// matches allows for a pattern that starts in any folder.
func (r Removals) matches(pattern, folder string) bool {
	pattern = strings.TrimPrefix(path.Clean(pattern), r.root+"/")
	for strings.HasPrefix(pattern, "../") {
		pattern = pattern[len("../"):]
	}
	names := strings.Split(folder, "/")
	for from, count := 0, strings.Count(pattern, "/")+1; from+count <= len(names); from++ {
		if matches, _ := path.Match(pattern, path.Join(names[from:from+count]...)); matches {
			return true
		}
	}
	return false
}

func removalPatterns(commands [][]string) (patterns []string) {
	var found []string
	for _, words := range commands {
		places := programs(words)
		for _, i := range places[:min(len(places), maxScripts)] {
			patterns = append(patterns, removedBy(programName(words[i]), words[i+1:])...)
			if words[i] == "-name" && i+1 < len(words) {
				found = append(found, words[i+1])
			}
		}
	}
	if slices.Contains(patterns, "{}") { // what find hands over
		patterns = append(patterns, found...)
	}
	return patterns
}

// removedBy gives patterns for the folders that one program removes or renames.
func removedBy(program string, args []string) []string {
	letters, operands := splitOptions(args)
	switch {
	case program == "rm" && strings.ContainsAny(letters, "rR"):
		if len(operands) == 0 { // xargs has them
			return []string{"{}"}
		}
		return operands
	case slices.Contains([]string{"rmdir", "rimraf", "del-cli", "del", "premove"}, program):
		return operands
	case program == "mv":
		return operands[:max(len(operands)-1, 0)]
	case program == "git" && slices.Contains(operands, "clean"):
		if strings.ContainsAny(letters, "xX") && !strings.Contains(letters, "n") {
			return []string{"*"}
		}
	case program == "git" && slices.Contains(operands, "mv"):
		return removedBy("mv", args[slices.Index(args, "mv")+1:])
	case slices.Contains(operands, "cache"):
	case len(operands) > 0 && runsAnother(program) && !runsAnother(operands[0]):
		return removedBy(operands[0], args[slices.Index(args, operands[0])+1:])
	case slices.Contains(operands, "clean"):
		return buildFolders
	}
	return nil
}

func runsAnother(program string) bool {
	return program == "shx" || slices.Contains(scriptRunners, program)
}

// splitOptions gives the letters of the short options, among which --recursive and --force count, and the operands.
func splitOptions(args []string) (letters string, operands []string) {
	for _, word := range args {
		switch {
		case word == "--recursive" || word == "--force":
			letters += word[2:3]
		case strings.HasPrefix(word, "--"):
		case strings.HasPrefix(word, "-"):
			letters += word[1:]
		default:
			operands = append(operands, word)
		}
	}
	return letters, operands
}

// removedFirst follows a line for as long as it only goes down into folders and runs rm -rf.
func removedFirst(line, dir string) (gone []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	locate := func(word string) string {
		if path.IsAbs(word) {
			return path.Clean(word)
		}
		return path.Join(dir, word)
	}
	// A cd may fail, and end the line. What lies below its folder is then not there to be lost.
	entered := "/"
	strays := func(word string) bool {
		return climbs(word) || path.Base(word) == "." || word == "" || !strings.HasPrefix(locate(word), entered)
	}
	commands, _ := opening(file.Stmts...)
	for _, words := range commands {
		letters, operands := splitOptions(words[1:])
		switch {
		case slices.ContainsFunc(operands, strays):
			return gone
		case words[0] == "cd" && len(words) == 2 && len(operands) == 1:
			dir = locate(operands[0])
			entered = dir + "/"
		case words[0] != "rm" || strings.Trim(letters, "rRfv") != "":
			return gone
		case strings.ContainsAny(letters, "rR"):
			for _, word := range operands {
				gone = append(gone, locate(word))
			}
		}
		if words[0] == "rm" && !strings.Contains(letters, "f") { // it may well fail
			break
		}
	}
	return gone
}

// opening gives the words of the commands that run one after the other while all succeed, and whether those are all.
func opening(stmts ...*syntax.Stmt) (commands [][]string, whole bool) {
	for _, stmt := range stmts {
		var next [][]string
		whole = false
		switch c := stmt.Cmd.(type) {
		case *syntax.CallExpr:
			if whole = len(c.Args) > 0; whole {
				next = [][]string{literals(c)}
			}
		case *syntax.BinaryCmd:
			switch c.Op {
			case syntax.AndStmt:
				next, whole = opening(c.X, c.Y)
			case syntax.OrStmt:
				next, whole = opening(c.X)
			default:
			}
		}
		if stmt.Background || stmt.Negated {
			return commands, false
		}
		if commands = append(commands, next...); !whole {
			return commands, false
		}
	}
	return commands, true
}
