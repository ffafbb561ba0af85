package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/workspace/worktree"
	"plato/protocol"
)

// branch is a draft as commits, none of which is in the user's repository yet.
type branch struct {
	plan
	*Draft
	// git is the user's repository. It sees the draft's objects too, and keeps those that it makes apart.
	git git
	// began is the user's commit as the draft was made, start that as it was last updated, and head the draft's own. Each may be "".
	began, start, head string
	emptyTree          string
	tip                string
}

func (d *Draft) landAsBranch(ctx context.Context, req Request, record Recorder) (protocol.Landing, error) {
	user, ref := d.repository(ctx), "refs/heads/"+req.Branch
	if _, err := user.run("check-ref-format", ref); worktree.ExitCode(err) != 0 || strings.HasPrefix(req.Branch, "-") || req.Branch == "HEAD" {
		return protocol.Landing{}, protocol.Errorf(protocol.CodeMalformedRequest, "git takes no branch by the name %q; choose another", req.Branch)
	}
	b := &branch{Draft: d}
	b.Branch = &protocol.LandedBranch{Name: req.Branch}
	if err := b.locate(ctx); err != nil {
		return protocol.Landing{}, err
	}
	if err := b.build(ctx, cmp.Or(req.Message, d.Question)); err != nil {
		return protocol.Landing{}, err
	}
	shape, err := b.shape(b.tip)
	if err != nil {
		return protocol.Landing{}, err
	}
	taken, err := user.commit(ref)
	if err != nil {
		return protocol.Landing{}, err
	}
	if taken != "" { // a kill may have come between the branch and its record
		if theirs, _ := b.shape(taken); theirs != shape {
			return protocol.Landing{}, protocol.Errorf(protocol.CodeConflict, "there is a branch %s already, and none is ever overwritten; choose another name", req.Branch)
		}
	}
	if b.present(d, req.Branch, shape); req.DryRun {
		return b.Landing, nil
	}
	if err := b.refusal(req.Fingerprint); err != nil {
		return protocol.Landing{}, err
	}
	if taken == "" {
		if err := b.publish(user, ref); err != nil {
			return protocol.Landing{}, protocol.Errorf(protocol.CodeConflict, "the branch %s could not be made: %v", req.Branch, err)
		}
	}
	b.Branch.Commit, b.Closed = cmp.Or(taken, b.tip), true
	closed := &protocol.DraftClosed{ActorID: req.ActorID, State: protocol.DraftLanded, Checks: protocol.WorstStanding(b.Landing.Checks), Branch: b.Branch}
	return b.Landing, d.close(closed, record)
}

// shape is all of a commit that does not depend on when it is made.
func (b *branch) shape(commit string) (string, error) {
	return b.git.run("rev-parse", commit+"^{tree}", commit+"^@")
}

// locate finds the commits that the branch builds on.
func (b *branch) locate(ctx context.Context) (err error) {
	user := b.repository(ctx)
	objects, err := user.run("rev-parse", "--git-path", "objects")
	if err != nil {
		return err
	}
	seen := []string{disk.Follow(b.Repository.Root, objects), b.folder.Borrowed()}
	if b.Worktree.Draft {
		seen = append(seen, b.ownObjects())
	}
	apart, err := b.temp()
	if err != nil {
		return err
	}
	b.git = user.with("GIT_OBJECT_DIRECTORY="+apart, alternates(seen...))
	if b.emptyTree, err = b.git.feed(strings.NewReader(""), "mktree"); err != nil {
		return err
	}
	if b.began, err = b.store(ctx).commit(b.Worktree.Base + "^"); err != nil {
		return err
	}
	if b.start = b.began; b.updated != nil {
		b.start = b.updated.Head
	}
	name := "refs/heads/" + b.Worktree.Branch
	if b.Worktree.Draft {
		if name, err = b.ownHead(); name == "" {
			return err
		}
	}
	b.head, err = b.git.commit(name)
	return err
}

// build makes the tip, and reads the diff that leads to it.
func (b *branch) build(ctx context.Context, message string) error {
	from := cmp.Or(b.start, b.emptyTree)
	entries, err := b.entries(ctx)
	if err != nil {
		return err
	}
	tree, err := b.git.amend(from, entries)
	if err != nil {
		return err
	}
	if carried := b.Branch.Carried; carried != nil {
		message += "\n\nThis includes work that was uncommitted when the draft began, in " + names(carried) + "."
		b.Notes = append(b.Notes, "The branch holds your own uncommitted work in "+names(carried)+", which cannot be told apart from the draft's.")
	}
	if err := b.commit(tree, message); err != nil {
		return err
	}
	if entries, _, err = b.git.compare(from, tree); err != nil {
		return err
	}
	var blobs []blob
	for _, e := range entries {
		blobs = append(blobs, e.before, e.after)
	}
	files, err := b.git.read(blobs)
	if err != nil {
		return err
	}
	b.noteMarkers(b.own.changes, b.own.changes)
	for i, e := range entries {
		c := change{strings.ToValidUTF8(e.path, "\ufffd"), files[2*i], files[2*i+1]}
		if b.Policy.Hides(c.path) {
			b.conflict(c.path, protocol.ConflictDenied, "the draft has committed a secret or hidden file")
		} else if c.before.State != nil || c.after.State != nil {
			b.edits = append(b.edits, edit{change: c})
			b.judge(b.Draft, c)
		}
	}
	return nil
}

// commit makes no commit if the draft's own has that tree. After an update it joins the user's newer commits.
func (b *branch) commit(tree, message string) (err error) {
	parents := slices.DeleteFunc([]string{b.head, b.start}, func(id string) bool { return id == "" })
	if len(parents) == 2 {
		said, err := b.git.run("merge-base", "--independent", b.head, b.start)
		if err != nil {
			return err
		}
		parents = slices.DeleteFunc(slices.Compact(parents), func(id string) bool { return !strings.Contains(said, id) })
	}
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if len(parents) == 1 {
		if has, _ := b.git.run("rev-parse", parents[0]+"^{tree}"); has == tree { // a failure shows in the commit
			b.tip = parents[0]
		}
	}
	if b.tip == "" {
		if b.tip, err = b.git.feed(strings.NewReader(message+"\n"), args...); err != nil {
			return protocol.Errorf(protocol.CodeConflict, "what the draft has not committed cannot be committed: %v", err)
		}
	}
	counted, err := b.git.feed(since(b.tip, b.start), "rev-list", "--count", "--stdin")
	if err == nil {
		b.Branch.Commits, err = strconv.Atoi(counted)
	}
	return err
}

// since names the commits up to tip that do not lead to another, which may be "".
func since(tip, other string) *strings.Reader {
	if other == "" {
		return strings.NewReader(tip + "\n")
	}
	return strings.NewReader(fmt.Sprintf("%s\n^%s\n", tip, other))
}

// publish copies the objects into the user's repository, which checks them, and makes the branch unless there is one.
func (b *branch) publish(user git, ref string) error {
	known, err := user.commit(cmp.Or(b.start, "HEAD"))
	if err != nil {
		return err
	}
	pack, err := b.git.spool(since(b.tip, known), "pack-objects", "--revs", "--stdout", "--quiet")
	if err == nil {
		_, err = user.feed(pack, "unpack-objects", "--strict", "-q")
	}
	if err == nil && b.Worktree.Draft {
		err = b.deliverLFS(user, known)
	}
	if err == nil {
		_, err = user.run("update-ref", "-m", "plato land", ref, b.tip, "")
	}
	return err
}
