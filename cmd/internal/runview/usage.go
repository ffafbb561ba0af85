package runview

import (
	"fmt"

	"plato/protocol"
)

// Usage describes tokens and cost.
func Usage(usage protocol.Usage) string {
	about := ""
	if usage.Estimated {
		about = "about "
	}
	text := about + Thousands(usage.InputTokens) + " tokens in"
	if usage.CachedInputTokens > 0 {
		text += " (" + Thousands(usage.CachedInputTokens) + " cached)"
	}
	text += ", " + Thousands(usage.OutputTokens) + " out"
	if usage.CostUSD != nil {
		text += " · " + about + Dollars(*usage.CostUSD, usage.PartlyPriced)
	}
	if usage.Estimated {
		text += " (estimated)"
	}
	return text
}

// Dollars marks a cost that leaves some calls out.
func Dollars(usd float64, partly bool) string {
	text := fmt.Sprintf("$%.2f", usd)
	if usd > 0 && usd < 0.1 {
		text = fmt.Sprintf("$%.4f", usd)
	}
	if partly {
		text += "+?"
	}
	return text
}

// Compaction describes what a compaction did.
func Compaction(record protocol.Compacted) string {
	text := fmt.Sprintf("Compacted the conversation from about %s to %s tokens", Thousands(record.TokensBefore), Thousands(record.TokensAfter))
	if record.Note != "" {
		text += " (" + record.Note + ")"
	}
	return text + "."
}

// Thousands shortens a count of tokens.
func Thousands[N int | int64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%.1fk", float64(n)/1000)
}
