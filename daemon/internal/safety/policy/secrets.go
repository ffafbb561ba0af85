package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plato/protocol"
)

// wordSecret starts a grant of secret files, which follow in quotes. It is stored, so it never changes.
const wordSecret = "secret files"

// opened gives the secret files that a person has opened, for this call or by a grant.
func (p Policy) opened() []string {
	files := slices.Clip(p.Opened)
	for _, grant := range p.Grants {
		for rest, more := strings.CutPrefix(grant.Rule, wordSecret+" "); more; {
			quoted, _ := strconv.QuotedPrefix(rest) // what is not quoted opens nothing
			file, _ := strconv.Unquote(quoted)
			files = append(files, file)
			rest, more = strings.CutPrefix(rest[len(quoted):], " ")
		}
	}
	return files
}

// WithSecretFiles has a command ask for those of the files that would be hidden from it.
func (p Policy) WithSecretFiles(decision Decision, files []string) Decision {
	if len(files) == 0 || decision.Decision == protocol.VerdictDeny || decision.Sandbox == protocol.SandboxNone {
		return decision
	}
	p.Authored = nil // git sees those only once they are opened
	var quoted []string
	restricted, all := p.restricted(anyReader)
	for _, file := range files {
		switch {
		case all || restricted.Cover(file) || p.Private.Cover(file):
			refusal := deny("secret path", fmt.Sprintf("%q is hidden by a rule of the user's, or holds their own credentials", file))
			refusal.Effect = decision.Effect
			return refusal
		case p.keepsSecret(file):
			quoted = append(quoted, strconv.Quote(file))
		}
	}
	if quoted == nil {
		return decision
	}
	reason := "the command asks to open " + strings.Join(quoted, ", ") + ", which may hold secrets that the model could then read"
	if decision.Reason != "" {
		reason += "; " + decision.Reason
	}
	decision.Decision, decision.Rule, decision.Reason = protocol.VerdictRequireApproval, wordSecret, reason
	decision.offer(wordSecret + " " + strings.Join(quoted, " "))
	return decision
}
