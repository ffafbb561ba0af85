package walk

import (
	"io"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	ignoreName    = ".gitignore"
	excludeName   = ".git/info/exclude"
	maxRulesBytes = 4 << 20
	byteOrderMark = "\ufeff"
)

// Rules is the rules of one file, over the weaker ones of its parent.
// A nil one ignores nothing.
type Rules struct {
	parent *Rules
	// prefix is the folder that the rules are relative to.
	prefix string
	// rules has the strongest, which is the last in the file, first.
	rules []rule
	// text is what the rules were read from.
	text string
}

// In returns the rules that hold in dir, given that f holds in its parent. The
// prefix is dir's path, empty or ending in a slash, and has says whether it
// holds a name. If last, an earlier result for dir, still holds, In returns last itself.
func (f *Rules) In(dir Folder, prefix string, has func(name string) bool, last *Rules) *Rules {
	var text string
	if has(".git") {
		text = strings.TrimPrefix(dir.readRules(excludeName), byteOrderMark) + "\n"
	}
	if has(ignoreName) {
		text += strings.TrimPrefix(dir.readRules(ignoreName), byteOrderMark)
	}
	if last != nil && last.parent == f && last.prefix == prefix && last.text == text {
		return last
	}
	var rules []rule
	for line := range strings.Lines(text) {
		if r, ok := parseRule(line); ok {
			rules = append(rules, r)
		}
	}
	if len(rules) == 0 {
		return f
	}
	slices.Reverse(rules)
	return &Rules{parent: f, prefix: prefix, rules: rules, text: text}
}

// Ignores reports whether the rules leave out path, whose last element is name.
func (f *Rules) Ignores(path, name string, isDir bool) bool {
	for ; f != nil; f = f.parent {
		for i := range f.rules {
			r, subject := &f.rules[i], name
			if r.anchored {
				subject = path[len(f.prefix):]
			}
			if (isDir || !r.dirOnly) && r.matches(subject) {
				return !r.negated
			}
		}
	}
	return false
}

type rule struct {
	// glob is in doublestar's syntax, and empty if the rule is just head.
	glob string
	// Whatever matches starts with head and ends with tail, which spares most names the glob.
	head, tail string
	// An anchored rule is matched against the path, any other against the name.
	anchored, dirOnly, negated bool
}

func (r *rule) matches(subject string) bool {
	if r.glob == "" {
		return subject == r.head
	}
	return strings.HasPrefix(subject, r.head) && strings.HasSuffix(subject, r.tail) && doublestar.MatchUnvalidated(r.glob, subject)
}

func parseRule(line string) (r rule, ok bool) {
	line = strings.TrimRight(line, "\r\n")
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		trimmed += " "
	}
	if strings.HasPrefix(trimmed, "#") {
		return rule{}, false
	}
	line, r.negated = strings.CutPrefix(trimmed, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")

	const special = `*?[]\`
	first := strings.IndexAny(line, special)
	if first < 0 {
		r.head = line
		return r, line != ""
	}
	r.head = line[:first]
	r.tail = strings.TrimPrefix(line[strings.LastIndexAny(line, special)+1:], "/") // "**/" may match nothing
	r.glob = gitSyntax.Replace(line)
	if strings.HasSuffix(r.glob, "/**") {
		r.glob += "/*" // to git it means what is inside, not the folder too
	}
	return r, doublestar.ValidatePattern(r.glob)
}

// gitSyntax turns git's globs into doublestar's, which has braces but no named classes.
var gitSyntax = strings.NewReplacer(
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`,
	"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:xdigit:]", "0-9a-fA-F",
	"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:blank:]", " \t", "[:space:]", " \t-\r",
)

// readRules gives the start of a regular file below f, or nothing. Like git, it does not follow a link.
func (f Folder) readRules(name string) string {
	if first, rest, nested := strings.Cut(name, "/"); nested {
		child, err := f.Enter(first)
		if err != nil {
			return ""
		}
		defer child.Close()
		return child.readRules(rest)
	}
	if !f.isRegular(name) {
		return ""
	}
	file, err := f.OpenFile(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxRulesBytes))
	return string(text)
}
