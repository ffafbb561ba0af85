package setup

import (
	"math"

	"plato/daemon/internal/config"
	"plato/daemon/internal/run/machine"
	"plato/protocol"
)

// least is the lowest value of each limit with which a run can still take a step.
var least = map[protocol.Limit]float64{
	protocol.LimitTurns: 1, protocol.LimitOutputTokens: 16, protocol.LimitTokenBudget: 4096, protocol.LimitCostUSD: 0.0001,
}

// moved is a limit as the session has moved it. A configured 0 is no limit.
func moved[N int | float64](session *machine.Session, limit protocol.Limit, configured N) N {
	if value, set := session.Limits[limit]; set && (N(value) < configured || configured == 0) {
		return N(value)
	}
	return configured
}

func (s Setup) limits(session *machine.Session) config.Limits {
	limits := s.Config.Limits
	limits.MaxTurns = moved(session, protocol.LimitTurns, limits.MaxTurns)
	limits.MaxOutputTokens = moved(session, protocol.LimitOutputTokens, limits.MaxOutputTokens)
	limits.TokenBudget = moved(session, protocol.LimitTokenBudget, limits.TokenBudget)
	limits.MaxCostUSD = moved(session, protocol.LimitCostUSD, limits.MaxCostUSD)
	return limits
}

// ForSubagent is the setup of a subagent of the session, with its own spending cap, and no checks or output schema.
func (s Setup) ForSubagent(parent *machine.Session, maxCostUSD float64) Setup {
	s.Config.Limits = s.limits(parent)
	s.Config.Limits.MaxCostUSD = maxCostUSD
	s.Config.Verify.Commands, s.OutputSchema, s.Authored = nil, nil, s.Authored.With(parent.Authored)
	return s
}

// Adjust returns the record that moves one of a session's limits, as far as it can go.
func (s Setup) Adjust(session *machine.Session, params protocol.AdjustParams, actor string) (protocol.LimitAdjusted, error) {
	limits := s.Config.Limits
	configured := map[protocol.Limit]float64{
		protocol.LimitTurns: float64(limits.MaxTurns), protocol.LimitOutputTokens: float64(limits.MaxOutputTokens),
		protocol.LimitTokenBudget: float64(limits.TokenBudget), protocol.LimitCostUSD: limits.MaxCostUSD,
	}[params.Field]
	present := moved(session, params.Field, configured)
	if present == 0 && params.Delta <= 0 {
		return protocol.LimitAdjusted{}, protocol.Errorf(protocol.CodeMalformedRequest,
			`member "delta" must be above 0: the session has no %s to lower, and a positive delta sets one`, params.Field)
	}
	value := max(math.Round((present+params.Delta)*1e6)/1e6, least[params.Field])
	if configured > 0 {
		value = min(value, configured)
	}
	return protocol.LimitAdjusted{
		Field: params.Field, Delta: params.Delta, Value: min(value, math.MaxInt32), Configured: configured, ActorID: actor, Reason: params.Reason,
	}, nil
}

// Share is what an adjustment comes to for each of a run's subagents. They share what is left of a spending cap.
func Share(record protocol.LimitAdjusted, run *machine.Run) protocol.LimitAdjusted {
	if record.Field == protocol.LimitCostUSD {
		record.Value = max((record.Value-run.Spent())/float64(len(run.Delegated())), least[record.Field])
	}
	return record
}
