// Package drafts has the commands that list, land and discard drafts.
package drafts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"plato/cmd/internal/cli/command"
	"plato/cmd/internal/draftview"
	"plato/cmd/internal/link"
	"plato/cmd/internal/terminal"
	"plato/protocol"
)

const maxKeptShown = 3

var errNone = errors.New(`no draft is open; start one with: plato --draft "TASK"`)

// List is plato drafts.
var List = command.Command{
	Name: "drafts", SetUp: listCommand,
	Summary: "List the drafts that wait, with their size and their checks",
	Details: `A draft is a session that works in its own copy of the workspace:

  plato --draft --verify "make test" "fix the flaky retry test"

A task with a worktree counts as one.`,
}

func listCommand(flags *pflag.FlagSet) command.Action {
	all := flags.BoolP("all", "a", false, "include those that have landed or were discarded")
	asJSON := flags.Bool("json", false, command.JSONUsage)
	return func(ctx context.Context, a *command.App, _ []string) error {
		result, err := listWithKept(ctx, a, protocol.DraftListParams{All: *all})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.PrintJSON(result)
		}
		defer noteKept(a, result.Kept, *all)
		if len(result.Drafts) == 0 {
			a.Note("%v", errNone)
			return nil
		}
		status, err := link.Call(ctx, a.Link, protocol.DaemonStatus, protocol.Empty{})
		if err != nil {
			return err
		}
		rows := [][]string{{"SESSION", "STATUS", "CHANGES", "CHECKS", "AGE", "BRANCH", "COST", "TITLE"}}
		for _, draft := range result.Drafts {
			id, standing := draft.SessionID, draftview.Standing(draft)
			if a.Stdout.IsTerminal {
				id = link.Short(id)
			}
			if command.WaitingIn(status.PendingApprovals, draft.RunID) {
				standing = "waiting"
			}
			if draft.Problem != "" {
				defer a.Warn(link.Short(id) + ": " + draft.Problem)
			}
			rows = append(rows, []string{
				id, standing, draftview.Size(draft.DraftSize), cmp.Or(string(draft.Checks), "-"), command.Age(draft.ActiveAtMS),
				a.BranchCell(draft.Summary), command.CostCell(draft.Summary), draft.Summary.Title,
			})
		}
		return a.Print(command.FittedTable(a.Stdout, rows))
	}
}

// noteKept names only a few folders, unless all are asked for.
func noteKept(a *command.App, kept []string, all bool) {
	if len(kept) > maxKeptShown && !all {
		a.Note("%d folders keep what only closed drafts had, until you remove them; plato drafts --all names them", len(kept))
		return
	}
	for _, folder := range kept {
		a.Note("kept from a closed draft until you remove it: %s", folder)
	}
}

func list(ctx context.Context, a *command.App, params protocol.DraftListParams) ([]protocol.DraftSummary, error) {
	result, err := listWithKept(ctx, a, params)
	return result.Drafts, err
}

func listWithKept(ctx context.Context, a *command.App, params protocol.DraftListParams) (protocol.DraftsResult, error) {
	if err := a.RefreshDaemon(ctx); err != nil {
		return protocol.DraftsResult{}, err
	}
	params.Env = a.Link.Env()
	return link.Call(ctx, a.Link, protocol.DraftList, params)
}

// named returns the draft of a session, in any state.
func named(ctx context.Context, a *command.App, sessionID string) (none protocol.DraftSummary, _ error) {
	found, err := list(ctx, a, protocol.DraftListParams{SessionID: sessionID})
	if err != nil || len(found) == 0 {
		return none, cmp.Or(err, fmt.Errorf("%s is no draft; plato drafts lists them", link.Short(sessionID)))
	}
	return found[0], nil
}

// choose takes the only draft, or has the person pick one if they may be asked.
func choose(ctx context.Context, among []protocol.DraftSummary, verb string, mayAsk bool) (none protocol.DraftSummary, _ error) {
	switch len(among) {
	case 0:
		return none, errNone
	case 1:
		return among[0], nil
	}
	ambiguous := &link.AmbiguousError{Why: "several drafts could be meant"}
	var rows [][]string
	for i, draft := range among {
		ambiguous.Candidates = append(ambiguous.Candidates, protocol.Session{SessionID: draft.SessionID, RunID: draft.RunID, LatestQuestion: draft.Summary.Title})
		rows = append(rows, []string{
			strconv.Itoa(i + 1), link.Short(draft.SessionID), draftview.Standing(draft), draftview.Size(draft.DraftSize), draftview.Checks(draft.Checks), draft.Summary.Title,
		})
	}
	if !mayAsk {
		return none, ambiguous
	}
	prompt, err := terminal.OpenPrompt()
	if err != nil {
		return none, ambiguous
	}
	defer prompt.Close()
	typed, _ := prompt.Ask(ctx, fmt.Sprintf("%sWhich one do you want to %s? [1-%d] ", command.FittedTable(prompt.Output, rows), verb, len(among)))
	number, _ := strconv.Atoi(strings.TrimSpace(typed))
	if number < 1 || number > len(among) {
		return none, errors.New("no draft was chosen")
	}
	return among[number-1], nil
}
