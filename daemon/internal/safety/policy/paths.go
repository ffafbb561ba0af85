package policy

import (
	"fmt"
	"slices"
	"strings"

	"plato/daemon/internal/safety/guard"
	"plato/protocol"
)

// Hides reports whether a file is kept from searches and from commands: it is
// secret and no rule names it, or a rule restricts reading it.
func (p Policy) Hides(file string) bool {
	_, denied := p.restricting(protocol.VerdictDeny, Call{Tool: anyReader, Paths: []string{file}}, script{})
	return denied || p.keepsSecret(file)
}

func (p Policy) keepsSecret(file string) bool {
	return p.secret(file) && !slices.Contains(p.opened(), file) && !slices.ContainsFunc(p.Rules, func(rule Rule) bool { return rule.reveals(file) })
}

// HidesFromBulk gives what picks the files of [Policy.Hides], and also those that a rule
// asks about, since a search or a command cannot ask for each file.
func (p Policy) HidesFromBulk() func(file string) bool {
	globs, all := p.restricted(anyReader)
	return func(file string) bool { return all || globs.Cover(file) || p.keepsSecret(file) }
}

// Freezes gives what picks the paths that a rule keeps commands from writing.
// A rule without a pattern is about the file tools, and not about any path.
func (p Policy) Freezes() func(file string) bool {
	globs, _ := p.restricted(anyWriter)
	return globs.Cover
}

// restricted gives the patterns of a tool's deny and ask rules, and whether one has none.
func (p Policy) restricted(tool Tool) (globs guard.Globs, all bool) {
	for _, rule := range p.Rules {
		switch {
		case rule.Verdict == protocol.VerdictAllow || !rule.covers(tool):
		case rule.Pattern == "":
			all = true
		default:
			globs = globs.With(rule.glob())
		}
	}
	return globs, all
}

// PathKey is the same for two policies only if they hide and freeze the same paths, the authored ones aside.
func (p Policy) PathKey() string {
	var key strings.Builder
	fmt.Fprintf(&key, "%q %q", p.Private, p.opened())
	for _, rule := range p.Rules {
		if rule.covers(anyReader) || rule.covers(anyWriter) {
			fmt.Fprintf(&key, " %s %q %q", rule.Verb(), rule.Tool, rule.Pattern)
		}
	}
	return key.String()
}

// JudgeWrite decides a write to a file, as any file tool's would be.
func (p Policy) JudgeWrite(file string, overwrites bool) Decision {
	return p.Judge(Call{Tool: anyWriter, Effect: protocol.EffectWorkspaceWrite, Paths: []string{file}, Overwrites: overwrites})
}
