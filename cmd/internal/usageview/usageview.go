// Package usageview puts what sessions have spent into words and tables.
package usageview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plato/cmd/internal/link"
	"plato/cmd/internal/runview"
	"plato/cmd/internal/safetext"
	"plato/cmd/internal/upkeep"
	"plato/protocol"
)

// Cost never passes calls of unknown price off as free. It is empty if nothing has been spent.
func Cost(usd float64, unpricedCalls int) string {
	switch {
	case usd == 0 && unpricedCalls > 0:
		return "unknown"
	case usd == 0:
		return ""
	}
	return runview.Dollars(usd, unpricedCalls > 0)
}

// Facts are a session's branch, changed files and cost, as far as it has them.
func Facts(s protocol.SessionSummary) []string {
	facts := []string{safetext.Clip(safetext.Line(s.Branch), 24), "", Cost(s.CostUSD, s.UnpricedCalls)}
	if s.FilesChanged > 0 {
		facts[1] = runview.Count(s.FilesChanged, "file")
	}
	if s.CostUSD == 0 && s.UnpricedCalls > 0 {
		facts[2] = "cost " + facts[2]
	}
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
}

// period names the days that a result covers.
func period(u protocol.UsageResult) string {
	days := u.Since + " to " + u.Until
	switch {
	case u.Since == "" && u.Until == "":
		days = "All days"
	case u.Since == "":
		days = "Up to " + u.Until
	case u.Until == "":
		days = "Since " + u.Since
	case u.Since == u.Until:
		days = u.Since
	}
	return days + " (" + safetext.Line(u.TimeZone) + ")"
}

// Total is the period's sum in a line, and then what that leaves out.
func Total(u protocol.UsageResult) []string {
	total := u.Total
	if total.Calls == 0 {
		return []string{period(u) + ": no model was called."}
	}
	lines := []string{fmt.Sprintf("%s: %s, %s tokens in (%s cached), %s out, cost %s",
		period(u), runview.Count(total.Calls, "call"), tokens(total.InputTokens), cacheHits(total), tokens(total.OutputTokens), cost(total))}
	if total.UnpricedCalls > 0 {
		lines = append(lines, fmt.Sprintf("The price of %s is unknown, and is in no cost here.", runview.Count(total.UnpricedCalls, "call")))
	}
	if total.Estimated {
		lines = append(lines, "~ marks an estimate, where a provider reported no tokens.")
	}
	return lines
}

// ByDay is a table, with its headings first.
func ByDay(u protocol.UsageResult) [][]string {
	rows := [][]string{headings("DAY")}
	for _, day := range u.Days {
		rows = append(rows, cells(day.Day, day.Spend))
	}
	return rows
}

// ByModel is a table, with its headings first.
func ByModel(u protocol.UsageResult) [][]string {
	rows := [][]string{headings("MODEL")}
	for _, m := range u.Models {
		rows = append(rows, cells(strings.TrimPrefix(m.Provider+"/"+m.Model, "/"), m.Spend))
	}
	return rows
}

// ByWorkspace is a table, with its headings first. Each workspace must have its usage.
func ByWorkspace(all []protocol.WorkspaceSurvey) [][]string {
	rows := [][]string{headings("WORKSPACE")}
	for _, w := range all {
		rows = append(rows, cells(upkeep.Workspace(w), w.Usage.Total))
	}
	return rows
}

// BySession is a table, with its headings first. short shortens the ids.
func BySession(u protocol.UsageResult, short bool) [][]string {
	rows := [][]string{append(headings("SESSION"), "TITLE")}
	for _, s := range u.Sessions {
		if short {
			s.SessionID = link.Short(s.SessionID)
		}
		rows = append(rows, append(cells(s.SessionID, s.Spend), s.Title))
	}
	return rows
}

func headings(first string) []string { return []string{first, "CALLS", "IN", "CACHED", "OUT", "COST"} }

func cells(first string, s protocol.Spend) []string {
	about := ""
	if s.Estimated {
		about = "~"
	}
	return []string{first, strconv.Itoa(s.Calls), about + tokens(s.InputTokens), cacheHits(s), about + tokens(s.OutputTokens), cost(s)}
}

func cost(s protocol.Spend) string {
	if text := Cost(s.Cost(), s.UnpricedCalls); text != "" {
		return text
	}
	return runview.Dollars(0, false)
}

func cacheHits(s protocol.Spend) string {
	return fmt.Sprintf("%d%%", 100*s.CachedInputTokens/max(s.InputTokens, 1))
}

func tokens(n int64) string {
	if n < 999_950 {
		return runview.Thousands(n)
	}
	return fmt.Sprintf("%.2fM", float64(n)/1e6)
}
