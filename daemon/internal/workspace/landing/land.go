package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"plato/daemon/internal/workspace/undo"
	"plato/protocol"
)

// Recorder commits events of the draft's session, with the blobs that they name.
type Recorder func(events []protocol.Body, blobs [][]byte) error

// Request is a landing.
type Request struct {
	protocol.DraftLandParams
	// LandingID is new.
	LandingID, ActorID string
}

// Land merges the draft into the workspace. Once the result says that it is closed, its folder is to be removed.
func (d *Draft) Land(ctx context.Context, req Request, record Recorder) (protocol.Landing, error) {
	d.withTexts = req.Texts
	switch {
	case req.Discarded:
		return d.landDiscarded(ctx, req, record)
	case d.Closed != nil:
		return protocol.Landing{}, RefuseClosed(d.Closed)
	case d.IsGone():
		return protocol.Landing{}, d.errGone()
	case req.Branch != "":
		return d.landAsBranch(ctx, req, record)
	}
	return d.landFiles(ctx, req, record)
}

// landDiscarded leaves alone whatever folder the session has had since.
func (d *Draft) landDiscarded(ctx context.Context, req Request, record Recorder) (protocol.Landing, error) {
	if d.discarded == nil {
		return protocol.Landing{}, protocol.Errorf(protocol.CodeNotFound, "the draft has not been discarded; land it the usual way")
	}
	source := d.Source
	source.Past = Past{Closed: d.discarded, held: d.dropped}
	then, err := Read(ctx, source)
	if err != nil {
		return protocol.Landing{}, err
	}
	defer then.Release()
	landed, err := then.landFiles(ctx, req, record)
	landed.Closed = landed.Closed && d.Closed != nil
	return landed, err
}

func (d *Draft) landFiles(ctx context.Context, req Request, record Recorder) (protocol.Landing, error) {
	p, err := d.plan(ctx, req.Paths)
	if err != nil {
		return protocol.Landing{}, err
	}
	if p.present(d); p.Remaining == 0 && d.hasOwnCommit(ctx) {
		p.Notes = append(p.Notes, "The draft has commits, but its changes land uncommitted. To get the commits, land it as a branch, as in: plato land --branch NAME")
	}
	if req.DryRun {
		return p.Landing, nil
	}
	if err := p.refusal(req.Fingerprint); err != nil {
		return protocol.Landing{}, err
	}
	if p.Closed = p.Remaining == 0; len(p.writes) == 0 {
		if p.Closed && d.Closed == nil {
			err = d.close(&protocol.DraftClosed{ActorID: req.ActorID, State: protocol.DraftLanded, Checks: protocol.WorstStanding(p.Checks)}, record)
		}
		return p.Landing, err
	}
	if p.Closed {
		p.chosen = d.own.changes // the rest is in the workspace already, and the record of the close is to have it all
	}
	began := &protocol.LandingBegan{
		LandingID: req.LandingID, ActorID: req.ActorID, Fingerprint: p.Fingerprint, Closes: p.Closed && d.Closed == nil,
		Discarded: req.Discarded, DraftSize: p.size, Checks: protocol.WorstStanding(p.Checks),
	}
	d.begun, d.parts = began, protocol.DraftListed{Draft: states(d.storable(p.chosen)), Workspace: p.writes}
	blobs, err := d.keep(d.storable(p.chosen), changesOf(p.edits))
	if err == nil {
		err = record(append(list(d.parts.Draft, d.parts.Workspace), began), blobs)
	}
	if err != nil {
		return protocol.Landing{}, err
	}
	ended, err := d.Finish(d.Workspace, d.Shelf, record)
	if err == nil && ended.Failure != "" {
		err = protocol.Errorf(protocol.CodeConflict, "nothing has landed: %s", ended.Failure)
	}
	p.LandingID, p.Closed = req.LandingID, p.Closed || d.Closed != nil
	return p.Landing, err
}

// Finish makes the whole of the landing that has begun, or none of it, and records which. It needs nothing
// but the ledger, and so serves after a kill too. It returns nil if no landing is under way.
func (p Past) Finish(workspace *undo.Tracker, shelf undo.Shelf, record Recorder) (*protocol.LandingEnded, error) {
	began := p.begun
	if began == nil {
		return nil, nil
	}
	ended := &protocol.LandingEnded{LandingID: began.LandingID, ActorID: began.ActorID, Files: began.Files}
	events := []protocol.Body{ended}
	switch err := workspace.Apply(p.parts.Workspace, shelf); {
	case err != nil:
		ended.Files, ended.Failure = 0, err.Error()
	case began.Closes:
		events = append(events, &protocol.DraftClosed{ActorID: began.ActorID, State: protocol.DraftLanded, DraftSize: began.DraftSize, Checks: began.Checks})
	case !began.Discarded:
		ended.Told = fmt.Sprintf("[The user took your changes to these files into their own folder: %s. Your copy is as it was, and the rest still waits.]",
			names(filesOf(p.parts.Workspace)))
	}
	return ended, record(events, nil)
}

// Discard closes the draft. Its folder is then to be removed.
func (d *Draft) Discard(actor string, record Recorder) (protocol.DraftSize, error) {
	if d.State() == protocol.DraftDiscarded {
		return d.Closed.DraftSize, nil
	} else if d.Closed != nil {
		return protocol.DraftSize{}, RefuseClosed(d.Closed)
	}
	closed := &protocol.DraftClosed{ActorID: actor, State: protocol.DraftDiscarded}
	if !d.IsGone() {
		closed.Checks = protocol.WorstStanding(d.Checks())
	}
	err := d.close(closed, record)
	return closed.DraftSize, err
}

// close completes the record, and keeps the draft's changes with it.
func (d *Draft) close(closed *protocol.DraftClosed, record Recorder) error {
	kept := d.storable(d.own.changes)
	blobs, err := d.keep(kept)
	if err != nil {
		return err
	}
	closed.DraftSize = d.Size()
	return record(append(list(states(kept), nil), closed), blobs)
}

func (d *Draft) storable(changes []change) []change {
	return slices.DeleteFunc(slices.Clone(changes), d.holdsSecret)
}

// keep shelves both sides of changes.
func (d *Draft) keep(lists ...[]change) (blobs [][]byte, err error) {
	var files []undo.File
	for _, c := range slices.Concat(lists...) {
		files = append(files, c.before, c.after)
	}
	if blobs, err = d.Shelf.Keep(files); errors.Is(err, undo.ErrChanged) {
		err = protocol.Errorf(protocol.CodeDiffChanged, "nothing was done, since %v; try again", err)
	}
	return blobs, err
}

// RefuseClosed is the error for what needs an open draft.
func RefuseClosed(closed *protocol.DraftClosed) error {
	what := "has landed"
	if closed.State == protocol.DraftDiscarded {
		what = "was discarded"
	}
	return protocol.Errorf(protocol.CodeNotFound, "the draft %s, and its folder has gone; its diff and transcript stay, and a new message goes on in a new copy of the workspace", what)
}

// Reopened tells the model that it has a new folder, and what became of its last. closed may be nil.
func Reopened(closed *protocol.DraftClosed) string {
	what := "Your last one has gone, so your changes are in this one only if the user took them."
	switch {
	case closed == nil:
	case closed.Branch != nil:
		what = fmt.Sprintf("Your earlier changes went to the branch %q, so they are in these files only if the user has checked that out or merged it.", closed.Branch.Name)
	case closed.State == protocol.DraftDiscarded:
		what = "The user discarded your last one, so your changes are in this one only if the user took them all the same."
	default:
		what = "The user landed your earlier changes, and may have edited or undone them since."
	}
	return "[You have a new copy of the user's folder, as that is now. " + what +
		" Your commits, your jobs and what you did to ignored files did not carry over. Read files again before you rely on them.]"
}

func (d *Draft) errGone() error {
	return protocol.Errorf(protocol.CodeNotFound, "the draft's folder %s has been removed; its transcript stays, but nothing of it can land", d.Worktree.Path)
}
