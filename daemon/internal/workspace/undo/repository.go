package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plato/daemon/internal/workspace/repo"
	"plato/ledger"
	"plato/protocol"
)

// vaultName is the folder, in the tracker's, of the copies of git's own data, which the mirror leaves out.
const vaultName = "git"

// maxToldChanges is how many changes in git the model is told of, of those taken back and of those left.
const maxToldChanges = 10

func isGitFolder(file string) bool { return path.Base(file) == ".git" }

// checkouts lists the folders that hold a .git.
func (m *mirror) checkouts() (folders []string) {
	for file := range m.gitFolders {
		folders = append(folders, strings.TrimSuffix(file, ".git"))
	}
	return folders
}

// addRepository records what happened in git. The receipt keeps the vault's copy for as long as any session has it.
func (r *recording) addRepository(changes []protocol.RepositoryChange, receipt []byte, failure error) error {
	if failure != nil {
		r.report(protocol.NotCovered{Path: ".git/", Reason: strings.ToValidUTF8(reasonGit+" could not be kept: "+failure.Error(), "\ufffd")})
	}
	for _, change := range changes {
		if r.holdsSecret(change.Path) {
			r.report(protocol.NotCovered{Path: ".", Reason: "a repository's path " + reasonSecret})
			continue
		}
		if r.holdsSecret(change.Ref, change.Before, change.After) {
			change = protocol.RepositoryChange{Path: change.Path, Kind: protocol.RepositoryRefs, Doubt: change.Doubt, Kept: change.Kept}
		}
		if len(r.Events) == 0 || len(r.Events[len(r.Events)-1].Repository) == maxRecordChanges {
			r.Events = append(r.Events, &protocol.FilesChanged{CallID: r.ID, Inferred: true})
		}
		e := r.Events[len(r.Events)-1]
		e.Repository = append(e.Repository, change)
	}
	if receipt == nil {
		return nil
	}
	return r.hold(receipt)
}

func (r *recording) holdsSecret(texts ...string) bool {
	finder := secretFinder{lines: r.secrets}
	_, _ = finder.Write([]byte(strings.Join(texts, "\n"))) // it never fails
	return finder.found
}

// repositoryChanges sums the changes in git that a request is about. A switch of HEAD bears on every file, and so always counts.
func (h *History) repositoryChanges(req Request) []protocol.RepositoryChange {
	var changes, broughtBack []protocol.RepositoryChange
	for _, r := range h.records {
		if h.takesIn(req, r) {
			changes = append(changes, r.Repository...)
			for _, diff := range r.undoneInGit {
				if diff.Standing == protocol.FileUndoable && !r.redo {
					broughtBack = append(broughtBack, diff.RepositoryChange)
				}
			}
		}
	}
	if changes = protocol.SumRepositoryChanges(changes); req.Redo {
		changes = nil
		for _, c := range broughtBack {
			if !slices.Contains(changes, c) {
				changes = append(changes, c)
			}
		}
	}
	asked, _ := newSelection(req.Paths) // the plan has checked them
	return slices.DeleteFunc(changes, func(c protocol.RepositoryChange) bool {
		named := asked.holds(c.Path) && (!req.Exact || len(asked) == 0 || slices.Contains(asked, c.Path))
		return c.Kind != protocol.RepositoryHead && (req.SkipInferred || !named)
	})
}

// repositoryPlan is git's part of a plan.
type repositoryPlan struct {
	vault   *repo.Vault
	request repo.Request
	diffs   []protocol.RepositoryDiff
}

func (t *Tracker) planRepository(h *History, req Request) (p repositoryPlan, err error) {
	p = repositoryPlan{vault: t.vault, request: repo.Request{Changes: h.repositoryChanges(req), Redo: req.Redo, Doubtful: req.Doubtful, DryRun: true}}
	if p.diffs, err = t.vault.Undo(p.request); req.Onward && !req.Redo {
		// Over several runs, as with files, what has been taken back comes to nothing.
		p.diffs = slices.DeleteFunc(p.diffs, func(d protocol.RepositoryDiff) bool { return d.Standing == protocol.FileUndone })
		p.request.Changes = nil
		for _, d := range p.diffs {
			p.request.Changes = append(p.request.Changes, d.RepositoryChange)
		}
	}
	return p, err
}

func (p *repositoryPlan) isDue(d protocol.RepositoryDiff) bool {
	return d.Standing == protocol.FileUndoable && !p.request.Redo || d.Standing == protocol.FileUndone && p.request.Redo
}

func (p *repositoryPlan) hasWork() bool { return slices.ContainsFunc(p.diffs, p.isDue) }

// announce adds to an undo's first record what it does in git, and what it leaves.
func (p *repositoryPlan) announce(e *protocol.RunUndone) {
	var done, left []string
	for _, d := range p.diffs {
		if p.isDue(d) {
			e.Repository, done = append(e.Repository, d), append(done, d.Sentence())
		} else if d.Standing == protocol.FileConflict {
			e.Repository, left = append(e.Repository, d), append(left, d.Sentence())
		}
	}
	leads := [2]string{"The user undid these changes in git, so what they removed is back", "The undo left these changes in git as they are"}
	if e.Redo {
		leads = [2]string{"The user took back an undo, so these changes in git hold again", "These changes in git stay undone"}
	}
	e.Told = strings.TrimSpace(tell(leads[0], done) + "\n" + tell(leads[1], left))
}

// tell quotes the sentences, since a command chose the names in them.
func tell(lead string, sentences []string) string {
	if len(sentences) == 0 {
		return ""
	}
	return "[" + lead + ": " + QuoteSome(sentences, maxToldChanges) + "]"
}

// QuoteSome lists the first texts for a sentence, and counts the rest.
func QuoteSome(texts []string, limit int) string {
	var listed []string
	for _, text := range texts[:min(len(texts), limit)] {
		listed = append(listed, fmt.Sprintf("%q", text))
	}
	if more := len(texts) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(listed, ", ")
}

func (p *repositoryPlan) carryOut() (err error) {
	if p.hasWork() {
		p.request.DryRun = false
		p.diffs, err = p.vault.Undo(p.request)
	}
	return err
}

func keptIn(sessions *ledger.Ledger) func(receipt string) bool {
	return func(receipt string) bool {
		_, err := sessions.OpenBlob(receipt)
		return !errors.Is(err, ledger.ErrDamaged) && !errors.Is(err, ledger.ErrPruned)
	}
}

// SweepRepositories erases the copies of git's data that only deleted sessions needed.
func (t *Tracker) SweepRepositories(ctx context.Context, sessions *ledger.Ledger) error {
	return t.vault.Sweep(ctx, keptIn(sessions))
}

// SweepClosed is [Tracker.SweepRepositories] for the folder of a tracker that is closed. Its mirror goes too.
func SweepClosed(dir string, sessions *ledger.Ledger) error {
	return errors.Join(repo.SweepClosed(filepath.Join(dir, vaultName), keptIn(sessions)), discardMirror(dir))
}

// discardMirror leaves the vault, which diffs and undos need later.
func discardMirror(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if file.Name() != vaultName {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, file.Name())))
		}
	}
	_ = os.Remove(dir) // unless it holds the vault
	return err
}
