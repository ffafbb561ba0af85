package policy

import (
	"fmt"
	"slices"
	"strings"

	"plato/protocol"
)

// allEdits is the widest rule that an approval offers.
const allEdits = wordWrite + " **"

// maxPrefixes bounds the commands that one grant names, so that a person still reads it.
const maxPrefixes = 3

func grantName(grant protocol.Grant) string { return fmt.Sprintf("grant %s: %s", grant.ID, grant.Rule) }

// confinements gives how the grants start that hold for a command, the narrowest first. The confinement
// stands first, where no command can spell it. A grant holds under a stronger one, never a weaker.
func (p Policy) confinements(onlyReads bool) []string {
	const command = wordCommand + " "
	starts := []string{"read-only " + command, command, "partly sandboxed " + command, "unsandboxed " + command}
	switch sandbox := p.Sandbox(); {
	case !sandbox.Present:
		return starts[3:]
	case !sandbox.Holds:
		return starts[2:]
	case !onlyReads:
		return starts[1:]
	}
	return starts
}

// exactGrants gives the grants that name just this call, the narrowest first.
func (p Policy) exactGrants(call Call, script script) (grants []string) {
	switch {
	case call.Class == ClassFetch:
		return []string{wordFetch + " " + call.Host}
	case len(call.Paths) > 0:
		return []string{meanings[call.Class].words[0] + " " + call.Paths[len(call.Paths)-1]}
	case call.Class != ClassCommand:
		return []string{call.Name}
	}
	for _, start := range p.confinements(script.onlyReads) {
		grants = append(grants, start+call.Command)
	}
	return grants
}

// rulesOf reads a grant that is a pattern, if it is for a class of tools.
func (p Policy) rulesOf(grant protocol.Grant, class Class) (rules []Rule) {
	if grant.Pattern && class == ClassWrite && grant.Rule == allEdits {
		return []Rule{{Verdict: protocol.VerdictAllow, Pattern: "**"}}
	}
	if !grant.Pattern || class != ClassCommand {
		return nil
	}
	for _, start := range p.confinements(false) {
		if prefixes, found := strings.CutPrefix(grant.Rule, start); found {
			for _, prefix := range spelledOut(strings.Split(strings.TrimSuffix(strings.TrimSuffix(prefixes, andRegistries), " *"), "; ")) {
				rules = append(rules, Rule{Verdict: protocol.VerdictAllow, Pattern: prefixes, Words: strings.Split(prefix, " ")})
			}
		}
	}
	return rules
}

// granting is the policy once a pattern has been saved.
func (p Policy) granting(rule string) Policy {
	p.Grants = append(slices.Clip(p.Grants), protocol.Grant{Rule: rule, Pattern: true})
	return p
}

// wider gives the patterns that would allow a call and others like it. exact is the grant for the call alone.
func (p Policy) wider(call Call, script script, exact string) []string {
	rule := allEdits
	if call.Class != ClassWrite {
		prefixes := p.prefixes(call, script)
		if len(prefixes) == 0 || len(prefixes) > maxPrefixes || p.evades(script) {
			return nil
		}
		if rule = p.confinements(false)[0] + strings.Join(prefixes, "; "); rule == exact {
			rule += " *"
		}
	}
	if _, covered := p.granting(rule).allowing(call, script); !covered || rule == exact {
		return nil
	}
	return []string{rule}
}

// prefixes has one for each kind of command in a line that needs a permission, or none if any cannot have one.
func (p Policy) prefixes(call Call, script script) (prefixes []string) {
	_, rest, _ := p.cover(p.permissions(call), script.plain)
	for _, c := range rest {
		words := unwrapped(c.words)
		prefix := words[:prefixLength(words)]
		if len(prefix) == 0 || !all(prefix, bareWord().MatchString) {
			return nil
		}
		if text := strings.Join(prefix, " "); len(prefixes) <= maxPrefixes && !slices.Contains(prefixes, text) {
			prefixes = append(prefixes, text)
		}
	}
	return prefixes
}
