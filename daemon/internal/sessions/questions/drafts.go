package questions

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"plato/daemon/internal/config"
	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/run/setup"
	"plato/daemon/internal/workspace/landing"
	"plato/daemon/internal/workspace/undo"
	"plato/daemon/internal/workspace/worktree"
	"plato/ledger"
	"plato/protocol"
)

// Draft reads a session's draft under the rules of a setup, and hands it to use.
func (d Desk) Draft(ctx context.Context, sessionID string, rules setup.Setup, use func(*landing.Draft) error) error {
	source, err := d.Sessions.Draft(sessionID)
	if err != nil {
		return err
	}
	first, err := d.Ledger.RunAt(sessionID, 0)
	if err != nil {
		return err
	}
	state, err := d.Sessions.State(sessionID)
	if err != nil {
		return err
	}
	home, at := d.Sites.Home(), d.Sites.Enter(&source.Worktree)
	defer d.Sites.Leave(at)
	source.Policy, source.Secrets, err = d.Setups.Outfit(rules, nil, &machine.Session{}, setup.Place{Site: home}).Tools.ForWrites(ctx)
	if err != nil {
		return err
	}
	source.Repository, source.Copy, source.Workspace = worktree.Repository{Root: home.Root, Env: rules.Env}, at.Tracker, home.Tracker
	source.Shelf, source.Question = undo.Shelf{Ledger: d.Ledger, SessionID: sessionID}, first.Headline
	source.Checks = func() []protocol.CheckState { return d.checks(ctx, state) }
	draft, err := landing.Read(ctx, source)
	if err != nil {
		return err
	}
	defer draft.Release()
	return use(draft)
}

// DraftDiff says what a draft holds.
func (d Desk) DraftDiff(ctx context.Context, params protocol.DraftDiffParams) (changes protocol.DraftChanges, err error) {
	err = d.Draft(ctx, params.SessionID, d.Setups.OrDefaults(ctx, params.Env), func(draft *landing.Draft) (err error) {
		changes, err = draft.Diff(params.Paths)
		return err
	})
	return changes, err
}

// Drafts says how drafts stand.
func (d Desk) Drafts(ctx context.Context, params protocol.DraftListParams) (result protocol.DraftsResult, err error) {
	found := make([]ledger.Session, 1)
	if params.SessionID != "" {
		found[0], err = d.Ledger.Session(params.SessionID)
	} else {
		found, err = d.Ledger.Drafts(params.All)
	}
	if data := config.DataFolder(d.Setups.EnvOf(params.Env)); data != "" && params.SessionID == "" {
		result.Kept = worktree.AllKept(data, filepath.Base(d.Setups.StateDir))
	}
	if result.Drafts = []protocol.DraftSummary{}; err != nil || len(found) == 0 {
		return result, err
	}
	rules := d.Setups.OrDefaults(ctx, params.Env)
	listed := map[string]bool{} // of the forks that share a folder, the latest speaks for it
	for _, session := range found {
		summary, gone, err := d.summarize(ctx, session, rules)
		switch {
		case params.SessionID == "" && errors.Is(err, ledger.ErrNotFound): // it has just been deleted
		case err != nil:
			return result, err
		case !gone && !listed[summary.Worktree.Path] || params.All || params.SessionID != "":
			result.Drafts, listed[summary.Worktree.Path] = append(result.Drafts, summary), true
		}
	}
	return result, nil
}

func (d Desk) summarize(ctx context.Context, session ledger.Session, rules setup.Setup) (summary protocol.DraftSummary, gone bool, err error) {
	source, err := d.Sessions.Draft(session.ID)
	if err != nil {
		return summary, false, err
	}
	first, err := d.Ledger.RunAt(session.ID, 0)
	summary = protocol.DraftSummary{
		SessionID: session.ID, State: source.State(), Question: first.Headline, RunID: session.Latest.ID, Status: session.Latest.Status,
		ActiveAtMS: session.ActiveAtMS, Worktree: source.Worktree,
	}
	summaries, _ := d.Ledger.Summaries(ctx, session.ID) // without one, the question stands in
	summary.Summary = summaries[0]
	summary.Summary.Title = cmp.Or(summary.Summary.Title, first.Headline)
	if closed := source.Closed; closed != nil {
		summary.DraftSize, summary.Checks = closed.DraftSize, closed.Checks
		return summary, true, err
	}
	if err != nil || source.IsGone() {
		summary.Problem = "its folder has been removed"
		return summary, true, err
	}
	problem := d.Draft(ctx, session.ID, rules, func(draft *landing.Draft) (err error) {
		if summary.DraftSize = draft.Size(); summary.Status.Ended() {
			summary.Checks = protocol.WorstStanding(draft.Checks())
			summary.Conflicts, err = draft.Conflicts(ctx)
		}
		return err
	})
	if problem != nil {
		summary.Problem = problem.Error()
	}
	return summary, false, ctx.Err()
}
