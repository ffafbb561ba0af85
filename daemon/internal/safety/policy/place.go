package policy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"plato/daemon/internal/host/lazy"
)

// maxFolders bounds the folders that a line's commands may have been led to, and maxMoves the commands that lead there.
const (
	maxFolders = 8
	maxMoves   = 32
)

// place is where a command of a line may run.
type place struct {
	Policy
	folders []string
}

// guards holds, for a part of a line, the offset up to which all that follows runs only if that part has succeeded.
type guards map[syntax.Command]uint

// note takes the outermost statement first.
func (g guards) note(stmt *syntax.Stmt, until uint) {
	if stmt.Negated || g[stmt.Cmd] != 0 {
		return
	}
	g[stmt.Cmd] = until
	if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt {
		g.note(both.X, until)
		g.note(both.Y, until)
	}
}

// noteExit is for "cd x || exit".
func (g guards) noteExit(stmt *syntax.Stmt, until uint) {
	either, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || either.Op != syntax.OrStmt || either.Y.Redirs != nil {
		return
	}
	if call, ok := either.Y.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "exit" &&
		(len(call.Args) == 1 || len(call.Args) == 2 && call.Args[1].Lit() == "1") {
		g.note(either.X, until)
	}
}

// walk reports whether accept takes each command of a line where it may run, and the line redirects only what it may.
func (p Policy) walk(line *plainLine, accept func(command, place) bool) bool {
	if line == nil {
		return false
	}
	var moves []command
	visited := place{p, []string{"."}}
	for _, c := range line.commands {
		at := p.after(moves, c.offset)
		visited.add(at.folders...)
		if c.words[0] == "git" {
			_, folder := gitCommand(c.words[1:])
			at.add(at.entered(folder)...)
		}
		if max(len(at.folders), len(visited.folders)) > maxFolders || len(moves) > maxMoves || !accept(c, at) {
			return false
		}
		if c.words[0] == "cd" && len(c.words) > 1 {
			moves = append(moves, c)
		}
	}
	visited.add(p.after(moves, ^uint(0)).folders...)
	return !line.redirects() || p.Sandbox().Holds && (p.anyOutput || all(line.outputs, p.isTemp)) && all(line.inputs, visited.inBounds)
}

// after gives the place of the command at an offset. A cd before it may have failed, or been skipped, unless the command depends on it.
func (p Policy) after(moves []command, offset uint) place {
	at := place{p, []string{"."}}
	for _, cd := range moves {
		if len(at.folders) > maxFolders {
			break
		}
		var reached []string
		for _, to := range at.entered(cd.words[1]) {
			// The shell takes ".." off the path as it was written, and asks the system only if that names no folder.
			written := path.Clean(to)
			if at.isStart(written) && onlyUp().MatchString(cd.words[1]) && !climbs(strings.TrimSuffix(to, "/"+cd.words[1])) {
				to = written
			}
			reached = append(reached, to, written)
		}
		if offset < cd.sureUntil && cd.reads() && cd.globs == nil && !strings.HasPrefix(cd.words[1], "~") {
			at.folders = nil
		}
		at.add(reached...)
	}
	return at
}

var (
	onlyUp = lazy.Regexp(`^\.\.(/\.\.)*/?$`)
	// upThenDown is a path that has ".." only at its start, and no glob.
	upThenDown = lazy.Regexp(`^(\./)?\.\.(/\.\.)*(/(\.?[^./*?\[][^/*?\[]*)?)*$`)
)

func (at place) entered(folder string) (folders []string) {
	if path.IsAbs(folder) {
		return []string{folder}
	}
	for _, from := range at.folders {
		folders = append(folders, from+"/"+folder)
	}
	return folders
}

func (at *place) add(folders ...string) {
	for _, folder := range folders {
		if !climbs(folder) {
			folder = path.Clean(folder)
		}
		if at.isStart(folder) {
			folder = "."
		}
		if !slices.Contains(at.folders, folder) {
			at.folders = append(at.folders, folder)
		}
	}
}

func (at place) isStart(folder string) bool { return folder == "." || folder == at.Start }

func (at place) atStart() bool { return all(at.folders, at.isStart) }

func climbs(name string) bool { return slices.Contains(strings.Split(name, "/"), "..") }

// climbsWithin reports whether a path with ".." stays in the workspace, both as it is written and through links.
func (at place) climbsWithin(name string) bool {
	return upThenDown().MatchString(name) && all(at.entered(name), func(file string) bool {
		return !climbs(path.Clean(file)) && !at.LeadsOut(path.Clean(file)) && !at.LeadsOut(file)
	})
}
