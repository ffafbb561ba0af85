package policy

import (
	"slices"
	"strings"

	"plato/protocol"
)

// permission is an allow rule, or a grant that is read as one.
type permission struct {
	Rule
	name    string
	granted bool
}

// permissions are those for a call's tool.
func (p Policy) permissions(call Call) (held []permission) {
	for _, rule := range p.Rules {
		if rule.Verdict == protocol.VerdictAllow && rule.covers(call.Tool) {
			held = append(held, permission{rule, rule.String(), false})
		}
	}
	for _, grant := range p.Grants {
		for _, rule := range p.rulesOf(grant, call.Class) {
			held = append(held, permission{rule, grantName(grant), true})
		}
	}
	return held
}

// OnlyOwnGrants leaves out the allow rules, and the grants of other sessions. It is for a draft's call that acts outside the draft:
// those were given for work that the user expects in their own folder.
func (p Policy) OnlyOwnGrants() Policy {
	p.Rules = slices.DeleteFunc(slices.Clone(p.Rules), func(rule Rule) bool { return rule.Verdict == protocol.VerdictAllow })
	p.Grants = slices.DeleteFunc(slices.Clone(p.Grants), func(grant protocol.Grant) bool { return grant.Scope != protocol.ScopeSession })
	return p
}

// allowing finds permissions that cover all of a call, and names them.
func (p Policy) allowing(call Call, script script) (string, bool) {
	held := p.permissions(call)
	for _, one := range held {
		// A link is allowed by where it leads.
		if one.Pattern == "" || len(call.Paths) > 0 && one.matchesPath(call.Paths[len(call.Paths)-1]) || call.Host != "" && one.matchesHost(call.Host) {
			return one.name, true
		}
	}
	names, rest, plain := p.cover(held, script.plain)
	return strings.Join(names, ", "), plain && names != nil && rest == nil
}

// cover names the permissions that a line's commands use, and gives the commands that have none and are no helpers.
func (p Policy) cover(held []permission, line *plainLine) (names []string, rest []command, plain bool) {
	plain = p.walk(line, func(c command, at place) bool {
		switch i := slices.IndexFunc(held, func(one permission) bool { return one.starts(c, at, held) }); {
		case i < 0 && !at.helps(c):
			rest = append(rest, c)
		case i >= 0 && !slices.Contains(names, held[i].name):
			names = append(names, held[i].name)
		}
		return true
	})
	return names, rest, plain
}

// starts reports whether a command starts with the permission's words, and what it hands to a shell is permitted too.
func (one permission) starts(c command, at place, held []permission) bool {
	words := c.words
	if !one.leads(words) {
		words = unwrapped(words)
	}
	if !one.leads(words) || isRelativeProgram(words[0]) && !at.atStart() && !slices.ContainsFunc(held, permitsCd) {
		return false
	}
	if one.granted && (addsPackages(one.Words, words) && !at.anyPackage || addsEnvironments(one.Words, words)) {
		return false
	}
	var inside script
	inside.readInside(words, 0)
	return all(inside.commands, func(nested []string) bool {
		namedScript := len(one.Words) > 1 && slices.Equal(nested, words[1:])
		return namedScript || slices.ContainsFunc(held, func(other permission) bool { return other.leads(nested) })
	})
}

func (one permission) leads(words []string) bool {
	if one.granted {
		return hasPrefix(words, one.Words)
	}
	return one.Words != nil && len(words) >= len(one.Words) && slices.Equal(words[:len(one.Words)], one.Words)
}

// hasPrefix reports whether a command starts with a grant's words, of which one such as "test*" names a family of scripts.
func hasPrefix(words, prefix []string) bool {
	return prefix != nil && len(words) >= len(prefix) && slices.EqualFunc(words[:len(prefix)], prefix, func(word, wanted string) bool {
		stem, family := strings.CutSuffix(wanted, "*")
		return word == wanted || family && strings.HasPrefix(word, stem) && bareWord().MatchString(word)
	})
}

func permitsCd(one permission) bool { return len(one.Words) > 0 && one.Words[0] == "cd" }

// isRelativeProgram reports whether a word names another program in another folder.
func isRelativeProgram(word string) bool { return strings.Index(word, "/") > 0 }
