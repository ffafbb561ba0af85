package daemon

import (
	"strings"
	"testing"
	"time"

	"plato/conformance/scripted"
	"plato/protocol"
)

func TestATitleLastsUntilItIsRenamed(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	f.git("init", "-qb", "topic")
	id := f.askAndWait("\n```\ntrace\n```\nfix the retry").SessionID
	f.followUp(id, "thanks")
	listed := func() protocol.Session {
		return call(f, protocol.SessionsList, protocol.SessionsListParams{}).Sessions[0]
	}
	equal(t, "summary", listed().SessionSummary, protocol.SessionSummary{Title: "fix the retry", Branch: "topic", UnpricedCalls: 2})
	equal(t, "latest question", listed().LatestQuestion, "thanks")

	equal(t, "renamed", call(f, protocol.SessionRename, protocol.RenameParams{SessionID: id, Title: " Backoff\n"}).Title, "Backoff")
	f.restart()
	f.followUp(id, "more")
	equal(t, "after a restart", listed().Title, "Backoff")
	equal(t, "on record", len(call(f, protocol.LedgerAudit, protocol.AuditParams{SessionID: id}).Changes), 1)
	equal(t, "blank", call(f, protocol.SessionRename, protocol.RenameParams{SessionID: id}).Title, "fix the retry")
	refused(f, protocol.SessionRename, protocol.RenameParams{SessionID: id, Title: "a\nb"}, protocol.CodeMalformedRequest, "one line")
	refused(f, protocol.SessionRename, protocol.RenameParams{SessionID: id, Title: strings.Repeat("a", 201)}, protocol.CodeMalformedRequest, "200")
	refused(f, protocol.SessionRename, protocol.RenameParams{SessionID: "ses_none", Title: "a"}, protocol.CodeNotFound, "ses_none")

	f.write("../home/.config/plato/commands/greet.md", "Say hello to $ARGUMENTS.")
	call(f, protocol.CommandRun, protocol.CommandRunParams{Name: "greet", Arguments: "the team", RunOptions: protocol.RunOptions{Wait: true}})
	equal(t, "a template's", listed().Title, "/greet the team")
}

func TestUsageGoesByTheCallersDays(t *testing.T) {
	t.Parallel()
	f := serve(t, scripted.Echo)
	f.askAndWait("hello")
	// These two are never on the same day.
	east := call(f, protocol.UsageRead, protocol.UsageParams{Days: 2, TimeZone: "Pacific/Kiritimati"})
	west := call(f, protocol.UsageRead, protocol.UsageParams{Days: 2, TimeZone: "-11:00"})
	equal(t, "the east is ahead", east.Days[0].Day > west.Days[0].Day, true)
	equal(t, "unpriced", east.Total.UnpricedCalls == 1 && east.Total.CostUSD == nil, true)
	equal(t, "model and session", east.Models[0].Model+" "+east.Sessions[0].Title, "scripted hello")
	for day, calls := range map[string]int{west.Days[0].Day: 1, east.Days[0].Day: 0} {
		equal(t, day, call(f, protocol.UsageRead, protocol.UsageParams{Since: day, Until: day, TimeZone: "-11:00"}).Total.Calls, calls)
	}
	refused(f, protocol.UsageRead, protocol.UsageParams{TimeZone: "Berlin"}, protocol.CodeMalformedRequest, "time_zone")
	refused(f, protocol.UsageRead, protocol.UsageParams{Since: "monday"}, protocol.CodeMalformedRequest, "2026-01-31")
	refused(f, protocol.UsageRead, protocol.UsageParams{Since: "2026-02-01", Until: "2026-01-01"}, protocol.CodeMalformedRequest, "later")
}

func TestADayMayStartAfterMidnight(t *testing.T) {
	t.Parallel()
	start := startOfDay("2024-09-07", 1, must(time.LoadLocation("America/Santiago")))
	equal(t, "start", start.Format(time.DateTime), "2024-09-08 01:00:00")
}
