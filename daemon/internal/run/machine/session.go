package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"plato/daemon/internal/model"
	"plato/daemon/internal/run/conversation"
	"plato/protocol"
	"plato/transcript"
)

// maxWarned bounds the warnings that a session remembers having given.
const maxWarned = 64

// Session is the fold of a session's chain. The zero value has seen nothing.
type Session struct {
	Role
	// Mode, Provider, Model and Effort override the config's, if they are set.
	Mode         protocol.Mode
	Provider     string
	Model        string
	Effort       protocol.Effort
	Usage        protocol.Usage
	Conversation conversation.Conversation
	// Run is the latest run, or nil.
	Run *Run
	// Queue holds the messages that wait, oldest first. Tickets are by the keys of all that ever did.
	Queue   []*protocol.MessageQueued
	Tickets map[string]Ticket
	// Limits holds those that have been moved from the config's.
	Limits map[protocol.Limit]float64
	// Skills is nil until they have been loaded.
	Skills []protocol.Skill
	// Commands are the templates that its questions were made from.
	Commands map[string]bool
	Seen     Seen
	Authored Authored
	Receipts Receipts

	requested []string // the latest run's checks, if its request named them
	situation situation
	setUp     bool
	warned    []string
	gauge     gauge
	adapted   int    // how often in a row a request has been
	asked     string // the origin of the model asked last
	shown     struct {
		origin string
		window int // what an overflow showed of that model's window
	}
}

// Choice is the session's own provider and model once these, which may be empty, are chosen. A model belongs to its provider.
func (s *Session) Choice(provider, name string) (string, string) {
	if ifChanged(provider, s.Provider) != "" {
		return provider, name
	}
	return s.Provider, cmp.Or(name, s.Model)
}

// Checks are those that a request for the next run names, or nil. A draft is one piece of work, so it keeps those that it was given.
func (s *Session) Checks(named []string) []string {
	if named == nil && s.Worktree() != nil {
		return s.requested
	}
	return named
}

// Apply folds one event in.
func (s *Session) Apply(event protocol.Event) {
	s.Role.Apply(event.Body)
	s.Conversation.Apply(event.Body)
	s.applyToQueue(event.Body)
	s.Seen.apply(event.Body)
	s.Authored.apply(event.Body)
	s.situation.apply(event.Body)
	s.Receipts.apply(event.Body, s.Run)
	switch e := event.Body.(type) {
	case *protocol.SessionConfigured:
		s.Mode, s.Effort = cmp.Or(e.Mode, s.Mode), cmp.Or(e.Effort, s.Effort)
		s.Provider, s.Model = s.Choice(e.Provider, e.Model)
	case *protocol.LimitAdjusted:
		if s.Limits == nil {
			s.Limits = map[protocol.Limit]float64{}
		}
		if s.Limits[e.Field] = e.Value; e.Value == e.Configured {
			delete(s.Limits, e.Field)
		}
	case *protocol.SkillsLoaded:
		s.Skills = append([]protocol.Skill{}, e.Skills...)
	case *protocol.RunStarted:
		if s.requested = nil; e.Rules != nil && e.Rules.Verify != nil && e.Rules.Verify.Requested {
			s.requested = e.Rules.Verify.Commands
		}
		if e.Command != "" {
			if s.Commands == nil {
				s.Commands = map[string]bool{}
			}
			s.Commands[strings.ToLower(e.Command)] = true
		}
		// The server may have been given a larger window since, and finding out costs one refusal at most.
		s.Run, s.shown.origin, s.adapted = &Run{ID: event.RunID}, "", 0
	case *protocol.DraftOpened:
		s.setUp, s.Receipts = false, Receipts{}
	case *protocol.SetupEnded:
		s.setUp = true
	case *protocol.Warned:
		s.warned = slices.Concat(s.warned[max(0, len(s.warned)-maxWarned):], e.Warnings)
	case *protocol.ModelAdapted:
		s.adapted++
	case *protocol.ModelFallback:
		s.adapted = 0
	case *protocol.ModelRequested:
		s.asked = model.Origin(e.Provider, e.Model)
	case *protocol.ModelResponded:
		s.gauge, s.adapted = gauge{int(e.Usage.InputTokens + e.Usage.OutputTokens), s.Conversation.Bytes()}, 0
	case *protocol.Compacted:
		s.gauge, s.adapted = gauge{e.TokensAfter, s.Conversation.Bytes()}, 0
		if e.Window > 0 {
			s.shown.origin, s.shown.window = s.asked, e.Window
		}
	}
	usage, used := transcript.UsageOf(event.Body)
	if used {
		s.Usage = s.Usage.Add(usage)
	}
	if s.Run != nil && s.Run.ID == event.RunID {
		s.Run.apply(event.Body)
		s.Run.clock.apply(event)
		s.Run.Apply(event.Body) // its tally
		s.Run.unpriced = s.Run.unpriced || used && usage.CostUSD == nil
	}
}

// OfSession reports whether an event belongs to the session itself, and to no run, even while one is active.
func OfSession(body protocol.Body) bool {
	switch body.(type) {
	case *protocol.SessionCreated, *protocol.DraftOpened, *protocol.TaskAssigned, *protocol.SessionConfigured, *protocol.SkillsLoaded, *protocol.SituationNoted,
		*protocol.MessageQueued, *protocol.MessageWithdrawn, *protocol.LimitAdjusted, *protocol.Observed, *protocol.RunSummed, *protocol.Warned,
		*protocol.ChecksReviewed:
		return true
	}
	return false
}

// Clone returns a copy that later events leave alone. It costs little, however long the session.
func (s Session) Clone() Session {
	s.Conversation, s.Queue, s.Seen = s.Conversation.Clone(), slices.Clone(s.Queue), slices.Clip(s.Seen)
	s.Tickets, s.Limits, s.Commands = maps.Clone(s.Tickets), maps.Clone(s.Limits), maps.Clone(s.Commands)
	if s.Run != nil {
		s.Run = s.Run.clone()
	}
	return s
}

// Sum returns the record that must come directly before an event, if that ends the run, or else nil.
func (s *Session) Sum(body protocol.Body) protocol.Body {
	if status, _ := protocol.StatusAfter(body); !status.Ended() {
		return nil
	}
	summed := &protocol.RunSummed{Totals: s.Run.Totals()}
	summed.Totals.Worktree, summed.Totals.Checks = s.Worktree(), s.Receipts.atEnd(s.Run.ID, summed.Totals)
	return summed
}

// Warn records those warnings that the session has not had lately.
func (s *Session) Warn(warnings []string) Events {
	if news := slices.DeleteFunc(slices.Clone(warnings), func(w string) bool { return slices.Contains(s.warned, w) }); len(news) > 0 {
		return Events{&protocol.Warned{Warnings: news}}
	}
	return nil
}

// ModelIndex says which of the config's models is asked next. Each run begins with the first.
func (s *Session) ModelIndex() int {
	if s.Run == nil || s.Run.Status.Ended() {
		return 0
	}
	return s.Run.ModelIndex
}

// CurrentModel is the model that is asked next.
func (s *Session) CurrentModel(rules Rules) Model { return rules.Models[s.ModelIndex()] }
