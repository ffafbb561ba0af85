package runview

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"plato/cmd/internal/link"
	"plato/protocol"
)

// Answer is a person's answer to an approval.
type Answer struct {
	Decision protocol.Decision
	Reason   string
	Remember protocol.Scope
	// Option is the number of the [Offer] to remember. Without one, that is the exact call.
	Option int
	// Raises is set if the session is also to take the mode that allows the call.
	Raises bool
}

// RaiseWord is typed for the answer that raises the mode, which RaiseOffer puts in words.
const (
	RaiseWord  = "auto"
	RaiseOffer = "allow, and stop asking inside the sandbox for this session"
)

var remembering = regexp.MustCompile(`^(?:(a|always|session)|w|workspace) *([1-9])?[,:;.!]?$`)

// ParseAnswer grants only on a bare word: "yes, but use tabs" approves something else than was shown.
func ParseAnswer(typed string) (answer Answer, ok bool) {
	if match := remembering.FindStringSubmatch(strings.ToLower(strings.TrimSpace(typed))); match != nil {
		answer = Answer{Decision: protocol.DecisionGrant, Remember: protocol.ScopeWorkspace}
		if answer.Option, _ = strconv.Atoi(match[2]); match[1] != "" { // no number is 0
			answer.Remember = protocol.ScopeSession
		}
		return answer, true
	}
	word, rest := strings.TrimSpace(typed), ""
	if at := strings.IndexAny(word, " \t\n,:;.!"); at >= 0 {
		word, rest = word[:at], strings.TrimSpace(word[at+1:])
	}
	switch strings.ToLower(word) {
	case "y", "yes":
		return Answer{Decision: protocol.DecisionGrant}, rest == ""
	case RaiseWord:
		return Answer{Decision: protocol.DecisionGrant, Raises: true}, rest == ""
	case "n", "no":
		return Answer{Decision: protocol.DecisionDeny, Reason: rest}, true
	}
	return Answer{}, false
}

// Offer is a rule that may be saved with an approval.
type Offer struct {
	// Number counts from 1.
	Number int
	protocol.Grant
}

// Offers are an approval's, from narrow to wide.
func Offers(pending protocol.PendingApproval) (offers []Offer) {
	for i, rule := range pending.Options() {
		offers = append(offers, Offer{i + 1, protocol.Grant{Rule: rule, Pattern: rule != pending.Grant}})
	}
	return offers
}

// Allows says what a grant allows, and hides nothing of its rule.
func Allows(grant protocol.Grant) string {
	if grant.Pattern {
		return "all that matches " + Verbatim(grant.Rule)
	}
	return Verbatim(grant.Rule)
}

// Keys are what is typed to save the offer for the session, and for the workspace.
func (o Offer) Keys() string {
	if o.Pattern {
		return fmt.Sprintf("a%d, w%[1]d", o.Number)
	}
	return "a, w"
}

// Brief is as [Allows], but does not repeat a call that is shown beside it.
func (o Offer) Brief(pending protocol.PendingApproval) string {
	if !o.Pattern && o.Rule == pending.ToolName+" "+pending.ApprovalPreview {
		return "exactly this"
	}
	return Allows(o.Grant)
}

// Saves gives the grant that the answer would save, which is empty if it saves none, or says why it does not fit the call.
func (a Answer) Saves(pending protocol.PendingApproval) (none protocol.Grant, err error) {
	switch offers := Offers(pending); {
	case a.Raises && pending.AllowedIn == "":
		return none, errors.New("no mode that this session can have allows this call")
	case a.Remember == "":
		return none, nil
	case offers == nil:
		return none, errors.New("this call always asks")
	case a.Option > len(offers):
		return none, fmt.Errorf("this call has no rule %d", a.Option)
	case a.Option == 0 && offers[0].Pattern:
		return none, errors.New("no rule names just this call, so give the number of a wider one")
	default:
		return offers[max(a.Option-1, 0)].Grant, nil
	}
}

// Params give the answer to a call. saved is from [Answer.Saves].
func (a Answer) Params(pending protocol.PendingApproval, saved protocol.Grant, env protocol.Env) protocol.ApprovalDecideParams {
	params := protocol.ApprovalDecideParams{
		RunID: pending.RunID, ToolCallID: pending.ToolCallID, Decision: a.Decision, Reason: a.Reason, Remember: a.Remember, Env: env,
	}
	if saved.Pattern { // an older daemon offers none, and does not know the member
		params.GrantRule = saved.Rule
	}
	return params
}

// Send gives the daemon the answer, whose params are from [Answer.Params].
func (a Answer) Send(ctx context.Context, l *link.Link, pending protocol.PendingApproval, params protocol.ApprovalDecideParams) error {
	// The mode goes first, so that the next call does not ask in between.
	if a.Raises {
		run, err := l.FindRun(ctx, pending.RunID)
		if err != nil {
			return err
		}
		raise := protocol.SessionModeParams{SessionID: run.SessionID, Mode: pending.AllowedIn, Env: params.Env}
		if _, err := link.Call(ctx, l, protocol.SessionMode, raise); err != nil {
			return err
		}
	}
	_, err := link.Call(ctx, l, protocol.ApprovalDecide, params)
	if a.Raises && errors.Is(err, protocol.CodeNotFound) {
		return nil // the mode has allowed it
	}
	return err
}
