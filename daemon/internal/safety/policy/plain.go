package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"plato/daemon/internal/host/lazy"
)

// plainLine is a command line whose words tell all that it does: it has no substitution, loop or background job, and sets only harmless variables.
type plainLine struct {
	commands []command
	// inputs and outputs are the files that it redirects, but for /dev/null.
	inputs, outputs []string
	// opened holds, for each of those, the offset from which on a command starts only once the line has opened it for the last time.
	opened map[string]uint
}

// command is a simple command's words, without their quotes.
type command struct {
	words []string
	// globs are those of them that the shell may replace with the names of files.
	globs []string
	// offset is where it stands in the line. What stands after it and before sureUntil runs only if it has succeeded.
	offset, sureUntil uint
}

// tempFolder is the sandbox's own, and what $TMPDIR is read as.
const tempFolder = "/tmp"

// tempFile leaves out deeper paths, where the workspace or a writable folder may be mounted.
var tempFile = lazy.Regexp(`^` + tempFolder + `/\w[\w.-]*$`)

// parsePlain returns nil for a line that is not plain.
func parsePlain(text string) *plainLine {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	line, plain := &plainLine{opened: map[string]uint{}}, true
	opens, pipeEnd := map[*syntax.Redirect]uint{}, uint(0)
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 && (node.Args[0].Lit() == "echo" || node.Args[0].Lit() == "exit") {
				for _, arg := range node.Args {
					spellOut(text, arg.Parts, false, exitCode)
				}
			}
		case *syntax.Word:
			spellOut(text, node.Parts, false, knownValue)
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll { // its commands run side by side
				pipeEnd = max(pipeEnd, node.End().Offset())
			}
		case *syntax.Stmt:
			for _, redirect := range node.Redirs {
				opens[redirect] = max(pipeEnd, node.Pos().Offset())
			}
			plain = plain && !node.Background && !node.Coprocess && !slices.ContainsFunc(node.Redirs, func(redirect *syntax.Redirect) bool {
				return redirect.Op == syntax.RdrAll && node.Cmd != nil && node.Cmd.End().After(redirect.Pos()) // sh starts another command there
			})
		case *syntax.DblQuoted:
			plain = plain && !node.Dollar
		case nil, *syntax.File, *syntax.Subshell, *syntax.TimeClause, *syntax.Redirect, *syntax.Assign, *syntax.Lit, *syntax.SglQuoted:
		default:
			plain = false
		}
		return plain
	})
	sure := guards{}
	for _, stmt := range file.Stmts {
		sure.noteExit(stmt, file.End().Offset())
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.AndStmt {
				sure.note(node.X, node.End().Offset())
			}
		case *syntax.CallExpr:
			plain = plain && line.addCall(node, sure[node])
		case *syntax.Redirect:
			plain = plain && (isPastedInput(text, node) || line.addRedirect(node, opens[node]))
		}
		return plain
	})
	if !plain {
		return nil
	}
	return line
}

func (l *plainLine) addCall(call *syntax.CallExpr, sureUntil uint) (plain bool) {
	c := command{offset: call.Pos().Offset(), sureUntil: sureUntil}
	for _, arg := range call.Args {
		word := literal(arg)
		if c.words = append(c.words, word); isGlob(arg) {
			c.globs = append(c.globs, word)
		}
	}
	l.commands = append(l.commands, c)
	return c.words != nil && !slices.Contains(c.words, unknownWord) && all(call.Assigns, func(assign *syntax.Assign) bool { return isHarmless(assign, c.words) })
}

func (l *plainLine) addRedirect(redirect *syntax.Redirect, opens uint) (plain bool) {
	target := literal(redirect.Word)
	if target == unknownWord || redirect.N != nil && strings.HasPrefix(redirect.N.Value, "{") { // {name}> assigns
		return false
	}
	files := &l.outputs
	switch redirect.Op {
	case syntax.DplOut:
		return target == "1" || target == "2"
	case syntax.RdrIn:
		files = &l.inputs
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll:
	default:
		return false
	}
	if target != "/dev/null" {
		*files, l.opened[target] = append(*files, target), max(l.opened[target], opens)
	}
	return true
}

var quotedDelimiter = lazy.Regexp(`^('\w+'|"\w+")$`)

// isPastedInput reports whether a redirection is a here-document in which nothing is expanded, and so no more than an echo into a pipe.
// Parsers differ on where an odd one lies, so its text must be the lines from the next one to the first that is its delimiter.
func isPastedInput(text string, redirect *syntax.Redirect) bool {
	if redirect.Op != syntax.Hdoc || redirect.N != nil || redirect.Hdoc == nil {
		return false
	}
	end := min(int(redirect.Word.End().Offset()), len(text))
	delimiter := text[redirect.Word.Pos().Offset():end]
	restOfLine, below, _ := strings.Cut(text[end:], "\n")
	body, _, closed := strings.Cut("\n"+below+"\n", "\n"+strings.Trim(delimiter, `'"`)+"\n")
	return closed && quotedDelimiter().MatchString(delimiter) &&
		int(redirect.Hdoc.Pos().Offset()) == end+len(restOfLine)+1 && "\n"+redirect.Hdoc.Lit() == body+"\n"
}

func isGlob(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		bare, isBare := part.(*syntax.Lit)
		return isBare && strings.ContainsAny(bare.Value, "*?[")
	})
}

// redirects reports whether the line opens a file by itself.
func (l *plainLine) redirects() bool { return len(l.inputs)+len(l.outputs) > 0 }
