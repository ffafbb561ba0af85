package runview

import (
	"slices"
	"testing"

	"plato/protocol"
)

func TestParseAnswer(t *testing.T) {
	for typed, want := range map[string]Answer{
		" Y ":            {Decision: protocol.DecisionGrant},
		"always":         {Decision: protocol.DecisionGrant, Remember: protocol.ScopeSession},
		"no, use\ntabs":  {Decision: protocol.DecisionDeny, Reason: "use\ntabs"},
		" YES ":          {Decision: protocol.DecisionGrant},
		"Workspace":      {Decision: protocol.DecisionGrant, Remember: protocol.ScopeWorkspace},
		"a2":             {Decision: protocol.DecisionGrant, Remember: protocol.ScopeSession, Option: 2},
		"W 1":            {Decision: protocol.DecisionGrant, Remember: protocol.ScopeWorkspace, Option: 1},
		"Auto":           {Decision: protocol.DecisionGrant, Raises: true},
		"auto format it": {},
		"a 2 line fix":   {}, "a0": {}, "y2": {},
		"n":                {Decision: protocol.DecisionDeny},
		"n .env is secret": {Decision: protocol.DecisionDeny, Reason: ".env is secret"},
		"yes, but tabs":    {}, "a better name": {}, "note this": {}, "": {}, "yy": {}, "never": {}, "always ask": {}, "wait": {},
	} {
		if got, ok := ParseAnswer(typed); ok != (want != Answer{}) || ok && got != want {
			t.Errorf("%q gives %+v, %v", typed, got, ok)
		}
	}
}

func TestAWiderRuleIsSavedOnlyByItsNumber(t *testing.T) {
	patch := protocol.PendingApproval{GrantOptions: &[]string{"file.write **"}}
	for option, want := range []string{"", "file.write **", ""} {
		saved, err := Answer{Decision: protocol.DecisionGrant, Remember: protocol.ScopeSession, Option: option}.Saves(patch)
		if saved.Rule != want || (err == nil) != (want != "") {
			t.Errorf("option %d saves %q: %v", option, saved.Rule, err)
		}
	}
}

func TestLongLinesAreCutToFitBehindTheBar(t *testing.T) {
	for line, want := range map[string][]string{
		"":                {""},
		"12345678":        {"12345678"},
		"123456789abcdef": {"12345678", "9abcde", "f"},
		"make  test-all":  {"make  ", "test-a", "ll"},
		"日本語日本語":          {"日本語日", "本語"},
		"a\tb\tc":         {"a\tb", "\tc"},
	} {
		if got := wrap(line, 12); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
