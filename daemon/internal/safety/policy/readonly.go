package policy

import (
	"path"
	"slices"
	"strings"

	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/safety/guard"
)

// maxCluster is more letters than any program has options.
const maxCluster = 64

func (p Policy) isTemp(file string) bool { return tempFile().MatchString(file) && p.LeadsOut(file) }

// plainlyReads reports whether a line plainly does nothing but look at the workspace.
func (p Policy) plainlyReads(line *plainLine) bool {
	return p.walk(line, func(c command, at place) bool { return asksVersion(c.words) || at.looks(c) }) &&
		!all(line.commands, func(c command) bool { return readers[c.words[0]].filler })
}

// looks reports whether a command only reads, and only what file.read would.
func (at place) looks(c command) bool {
	if !c.reads() {
		return false
	}
	program, args := c.words[0], c.words[1:]
	r, text := readers[program], -1
	if r.text != nil {
		text = r.text(args)
	}
	for i, arg := range args {
		switch {
		case (r.noFiles || i == text) && !slices.Contains(c.globs, arg):
		case arg == "-d/" || arg == "-F/": // a delimiter
		case !at.inBounds(arg), program == "diff" && at.leadsOut(arg+"/*") && !at.isTemp(arg): // it compares what is in a folder
			return false
		case (program == "cd" || program == "git") && at.isTemp(arg):
			return false
		}
	}
	return true
}

// countsLines matches the arguments of head, tail and wc that name no file.
var countsLines = lazy.Regexp(`^(-[a-z]?\d*|\+?\d+)$`)

// helps reports whether a command may stand beside an allowed one, and so run with leave to write.
func (at place) helps(c command) bool {
	if c.words[0] == "sleep" { // a line that only waits still asks, so it is no reader
		return true
	}
	if !at.looks(c) || !c.readsWhateverMatches() {
		return false
	}
	switch program := c.words[0]; {
	case !at.Sandbox().Holds: // nothing would hide secret files from it
		return program == "cd" || readers[program].noFiles ||
			slices.Contains([]string{"head", "tail", "wc"}, program) && all(c.words[1:], countsLines().MatchString)
	case program == "git": // another folder may be a repository whose config names programs
		return at.atStart()
	}
	return true
}

// inBounds reports whether all that an argument could name is in the workspace and not secret, or is a temp file.
func (at place) inBounds(arg string) bool {
	if at.isTemp(arg) {
		return true
	}
	if isShort(arg) && strings.ContainsAny(arg, "/~") {
		return false // a value joined to a short option
	}
	for name := range strings.FieldsFuncSeq(arg, func(r rune) bool { return r == '=' || r == ':' }) {
		if name[0] == '~' || climbs(name) && !at.climbsWithin(name) || guard.Secret(name) && !at.isAuthored(arg) || name[0] == '/' && at.LeadsOut(name) {
			return false
		}
	}
	names := []string{arg}
	if _, value, found := strings.Cut(arg, "="); found {
		arg, names = value, append(names, value)
	}
	for i := 2; isShort(arg) && i < min(len(arg), maxCluster); i++ {
		names = append(names, arg[i:]) // a value joined to an option
	}
	return !slices.ContainsFunc(names, at.leadsOut)
}

func (at place) isAuthored(arg string) bool {
	return all(at.folders, func(folder string) bool { return slices.Contains(at.Authored, path.Join(folder, arg)) })
}

func (at place) leadsOut(name string) bool {
	if path.IsAbs(name) {
		return at.LeadsOut(name)
	}
	return slices.ContainsFunc(at.folders, func(folder string) bool { return at.LeadsOut(folder + "/" + name) })
}
