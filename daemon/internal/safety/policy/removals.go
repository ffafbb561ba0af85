package policy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// buildFolders are what a build tool's "clean" removes.
var buildFolders = []string{"target", "build", "dist", "out"}

// Removals is what a command line's words say of the folders that it removes or renames. It decides no approval.
type Removals struct {
	root string
	// first are absolute paths that it removes before it does anything else.
	first []string
	// patterns may match folders that it removes or renames, from wherever it has gone by then.
	patterns []string
	// vague is the whole line, if only the shell knows some of those.
	vague string
}

// RemovalsOf takes the absolute paths of the workspace, and of the folder in which the line starts.
func RemovalsOf(line, root, start string) Removals {
	r := Removals{root: root, first: removedFirst(line, start)}
	var found []string
	for _, words := range parse(line).commands {
		for _, i := range programs(words) {
			r.patterns = append(r.patterns, removedBy(programName(words[i]), words[i+1:])...)
			if words[i] == "-name" && i+1 < len(words) {
				found = append(found, words[i+1])
			}
		}
	}
	if slices.Contains(r.patterns, "{}") { // what find hands over
		r.patterns = append(r.patterns, found...)
	}
	if slices.Contains(r.patterns, unknownWord) {
		r.vague = line
	}
	return r
}

// Surely reports whether the line starts by removing a folder of the workspace, so that nothing needs what is in it.
func (r Removals) Surely(folder string) bool {
	return slices.ContainsFunc(r.first, func(gone string) bool {
		return strings.HasPrefix(gone, r.root+"/") && strings.HasPrefix(r.root+"/"+folder+"/", gone+"/")
	})
}

// May reports whether the line may remove or rename a folder of the workspace, or one above it.
func (r Removals) May(folder string) bool {
	if name := path.Base(folder); strings.Count(r.vague, name) > strings.Count(r.vague, name+"/") {
		return true
	}
	names := strings.Split(folder, "/")
	return slices.ContainsFunc(r.patterns, func(pattern string) bool {
		pattern = strings.TrimPrefix(path.Clean(pattern), r.root+"/")
		for strings.HasPrefix(pattern, "../") {
			pattern = pattern[len("../"):]
		}
		for from, count := 0, strings.Count(pattern, "/")+1; from+count <= len(names); from++ {
			if matches, _ := path.Match(pattern, path.Join(names[from:from+count]...)); matches {
				return true
			}
		}
		return false
	})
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
	case program == "rmdir" || program == "rimraf":
		return operands
	case program == "mv":
		return operands[:max(len(operands)-1, 0)]
	case program == "git" && slices.Contains(operands, "clean"):
		if strings.ContainsAny(letters, "xX") && !strings.Contains(letters, "n") {
			return []string{"*"}
		}
	case program == "git" && slices.Contains(operands, "mv"), program == "npx" && slices.Contains(operands, "rimraf"):
		i := slices.IndexFunc(args, func(word string) bool { return word == "mv" || word == "rimraf" })
		return removedBy(args[i], args[i+1:])
	case slices.Contains(operands, "clean") && !slices.Contains(operands, "cache"):
		return buildFolders
	}
	return nil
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
