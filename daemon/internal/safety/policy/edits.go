package policy

import (
	"slices"
	"strings"

	"plato/protocol"
)

// Edits are the files that a command writes by redirection.
type Edits struct {
	Files []string
	// beside names the permissions that the rest of its line uses.
	beside []string
}

// EditsOf gives a command's edits, if only the mode has it ask and it is an edit in the shell's words: helpers
// whose output goes to named files, as in "cat >> a_test.go <<'EOF'", and after those any commands that are allowed.
func (p Policy) EditsOf(call Call, decision Decision) (none Edits) {
	if !decision.AsksByMode() || call.Class != ClassCommand || call.Background || !p.Sandbox().Holds {
		return none
	}
	script := parse(call.Command)
	if script.plain == nil || p.evades(script) {
		return none
	}
	line := *script.plain
	files := slices.DeleteFunc(line.outputs, p.isTemp)
	line.outputs = nil
	var opened uint
	for _, file := range files {
		if opened = max(opened, line.opened[file]); !bareWord().MatchString(file) || climbs(file) || strings.HasSuffix(file, "/") {
			return none
		}
	}
	// The files are judged by where their names lead now. So until all are open, nothing may leave the folder or be able to make a link.
	harmless := func(c command, at place) bool {
		return c.offset >= opened || at.helps(c) && at.atStart() && (c.words[0] != "cd" || at.isStart(c.words[1]))
	}
	beside, rest, plain := p.cover(p.permissions(call), &line)
	if !plain || rest != nil || !p.walk(&line, harmless) {
		return none
	}
	return Edits{files, beside}
}

// BesideEdits has a command that redirects offer what the rest of its line would. It keeps the rules under which allows takes the whole line.
func (p Policy) BesideEdits(decision Decision, call Call, allows func(Policy) bool) Decision {
	if !decision.AsksByMode() || call.Class != ClassCommand || len(decision.Wider) > 0 {
		return decision
	}
	blind := p
	blind.anyOutput = true
	rest := blind.Judge(call)
	if decision.Wider = slices.DeleteFunc(rest.Wider, func(rule string) bool { return !allows(p.granting(rule)) }); len(decision.Wider) > 0 {
		decision.Reason = rest.Reason // it names the registries, if a rule opens them
	}
	return decision
}

// AsEdits allows such a command if a file tool could write each of its files unasked. Each has its paths as in [Call].
func (p Policy) AsEdits(decision Decision, of Edits, files [][]string) Decision {
	var parts []Call
	for _, paths := range files {
		parts = append(parts, Call{Tool: anyWriter, Effect: protocol.EffectWorkspaceWrite, Paths: paths, Overwrites: true})
	}
	switch edits := p.JudgeParts(parts); edits.Decision {
	case protocol.VerdictAllow:
		decision.Rule = strings.Join(append([]string{edits.Rule}, of.beside...), ", ")
		decision.Decision, decision.Reason, decision.Grant, decision.Wider = edits.Decision, "", "", nil
	case protocol.VerdictRequireApproval:
		decision.Wider = edits.Wider
	default:
	}
	return decision
}
