package toolbox

import (
	"context"
	"fmt"

	"plato/daemon/internal/safety/guard"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/tools"
	"plato/daemon/internal/workspace/site"
	"plato/daemon/internal/workspace/undo"
	"plato/protocol"
)

// Outcome is what came of a call.
type Outcome struct {
	Result tools.Result
	Err    error
	// Changes are what a command was seen to change, whether it failed or not.
	Changes undo.Recorded
	// Recorded, unless it is nil, is to be called once Changes are on disk. Until then they can be salvaged.
	Recorded func()
	// FilesBefore and FilesAfter are digests around a check. One that cannot be taken is "", which makes the receipt stale.
	FilesBefore, FilesAfter string
}

// Preserve gives the old content of the files that the call is about to write, for the ledger.
// Unless it fails, [Prepared.Run] or [Prepared.Abandon] must follow.
func (p *Prepared) Preserve() (undo.Recorded, error) {
	return p.box.brief.Site.Tracker.Writing(p.box.tracked(p.callID).Call, p.writes())
}

// Abandon says that the writes which were preserved are not to be expected any more.
func (p *Prepared) Abandon() {
	if len(p.plan.Writes) > 0 {
		p.box.brief.Site.Tracker.Wrote(p.writes())
	}
}

func (p *Prepared) writes() (writes []undo.Write) {
	for _, write := range p.plan.Writes {
		if !p.box.brief.Site.InLayer(write.File()) {
			writes = append(writes, undo.Write{Path: write.File(), Content: write.Content, Removes: write.Removes, Mode: uint32(write.Mode)})
		}
	}
	return writes
}

// Run carries out a call that has been cleared and, for a command that can write, finds what changed meanwhile.
// The command runs even if it cannot be tracked; the record then says so. live is a [tools.Live].
func (p *Prepared) Run(ctx context.Context, live func(stream, text string)) (out Outcome) {
	defer p.Abandon()
	if p.Decision.Decision == protocol.VerdictDeny || p.Delegation != nil {
		return Outcome{Err: fmt.Errorf("%w: the call was denied, or is a subagent's", tools.ErrNotRun)}
	}
	if at := p.box.brief.Site; p.class.StartsProcess() && at.Worktree != "" {
		if err := at.Furnish(ctx, p.need(), p.box.LeftOut(at.Folder.Draft)); err != nil {
			return Outcome{Err: fmt.Errorf("%w: %w", tools.ErrNotRun, err)}
		}
	}
	defer p.noteAuthored(&out)
	if p.check {
		before := p.box.brief.Site.Digest(ctx)
		defer func() { out.FilesBefore, out.FilesAfter = before, p.box.brief.Site.Digest(ctx) }()
	}
	if !p.class.StartsProcess() || p.Decision.Sandbox == protocol.SandboxReadOnly || p.Effect == protocol.EffectReadOnly {
		out.Result, out.Err = p.plan.Run(ctx, live)
		return out
	}
	tracker, command := p.box.brief.Site.Tracker, p.box.tracked(p.callID)
	command.Confined = p.plan.Profile != nil && p.box.sandbox().Holds
	if blind := tracker.Before(ctx, command); blind == nil {
		defer func() { // after a cancel or a panic too
			out.Changes, out.Recorded = p.box.changesOf(command, tracker.After)
			out.Result.Text += lostRepositories(out.Changes)
		}()
	} else if ctx.Err() == nil {
		out.Changes = untracked(p.callID, blind)
	}
	out.Result, out.Err = p.plan.Run(ctx, live)
	return out
}

// need is what the call's process needs of the ignored folders.
func (p *Prepared) need() site.Need {
	at, profile, workdir := p.box.brief.Site, p.plan.Profile, p.box.workdir()
	removals := func(root string) policy.Removals {
		return policy.RemovalsOf(p.plan.Command, root, workdir, func(file string) string {
			text, _ := p.box.smallText(file)
			return text
		})
	}
	switch {
	case p.plan.ToJob || profile != nil && profile.ReadOnly:
		return site.Need{}
	case profile == nil:
		return site.Need{Unsandboxed: true, Removals: removals(at.Root)}
	}
	return site.Need{Removals: removals(at.Folder.SeenAt), Frozen: func(folder string) bool {
		return profile.Rules.Freeze(folder) || workdir != "." && !guard.Paths{workdir}.Cover(folder)
	}}
}

// lostRepositories tells the model what a command's output may hide: the sandbox keeps a few of git's files, so rm fails.
func lostRepositories(changes undo.Recorded) (note string) {
	for _, event := range changes.Events {
		for _, change := range event.Repository {
			if change.Kind == protocol.RepositoryRemoved {
				note += "\n[" + change.Sentence() + " If that was not meant, stop and tell the user: plato undo brings it back.]"
			}
		}
	}
	return note
}

// Salvage gives what a command had changed by the time its daemon died, and nothing for any other call.
func (b *Box) Salvage(call protocol.ToolCall) (out Outcome) {
	if tool, err := tools.Find(b.own, call.Tool); err == nil && tool.Class.StartsProcess() {
		out.Changes, out.Recorded = b.changesOf(b.tracked(call.ID), func(c undo.Command) (undo.Recorded, error) {
			return b.brief.Site.Tracker.Salvage(c, b.shared.LastSignMS)
		})
	}
	return out
}

func (b *Box) tracked(callID string) undo.Command {
	return undo.Command{Key: b.brief.RunID + "." + callID, Workdir: b.workdir(), Call: undo.Call{
		Shelf: undo.Shelf{Ledger: b.shared.Ledger, SessionID: b.brief.SessionID}, ID: callID, Family: b.brief.Family, Secrets: b.brief.Secrets,
	}}
}

func (b *Box) changesOf(command undo.Command, find func(undo.Command) (undo.Recorded, error)) (changes undo.Recorded, recorded func()) {
	changes, err := find(command)
	if err != nil {
		changes = untracked(command.ID, err)
	}
	return changes, func() { b.brief.Site.Tracker.Forget(command.Key) }
}

func untracked(callID string, cause error) undo.Recorded {
	return undo.Recorded{Events: []*protocol.FilesChanged{{
		CallID: callID, Inferred: true, NotCovered: []protocol.NotCovered{{Path: ".", Reason: cause.Error()}},
	}}}
}
