package faults

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"plato/protocol"
)

func TestExportCanBeCheckedOnItsOwn(t *testing.T) {
	t.Parallel()
	f := setUp(t).serve()
	run := f.beginCommand(`printf 'a\033[31m\342\200\250"b\377'`)
	f.reach(run, "run_finished")
	f.ask("another session")
	served := f.history(run)

	var head []byte
	var events, blobs int
	for text := range strings.Lines(f.exits(0, "", "platod", "export", run.SessionID[:12]).Stdout) {
		var line struct {
			Offset *int              `json:"offset"`
			Hash   string            `json:"hash"`
			Event  protocol.RawEvent `json:"event"`
			Blob   string            `json:"blob"`
			Data   []byte            `json:"data"`
		}
		f.must(json.Unmarshal([]byte(text), &line))
		sum, want := sha256.Sum256(line.Data), line.Blob
		if line.Blob != "" {
			blobs++
		} else {
			sum, want = sha256.Sum256(append(head, line.Event...)), line.Hash
			head = sum[:]
		}
		if hex.EncodeToString(sum[:]) != want {
			t.Fatalf("the hash does not fit: %s", text)
		}
		if line.Offset != nil {
			if events++; !bytes.Equal(line.Event, served[*line.Offset].Raw) {
				t.Errorf("clients got %s, and the export has %s", served[*line.Offset].Raw, line.Event)
			}
		}
	}
	audit := call(f, protocol.LedgerAudit, protocol.AuditParams{SessionID: run.SessionID})
	if events != len(served) || blobs != 2 || hex.EncodeToString(head) != audit.Head {
		t.Errorf("%d of %d events, %d blobs, and the head %x for %s", events, len(served), blobs, head, audit.Head)
	}
	f.exits(1, "no session's id starts with", "platod", "export", "nothing")
}

func TestRenamedWorkspaceGetsItsHistoryBack(t *testing.T) {
	t.Parallel()
	f := setUp(t).serve()
	finished, waiting := f.ask("hello"), f.beginUntil("write new.txt", "approval_requested")
	before := f.history(finished)
	former := f.moveWorkspace("renamed")
	f.exits(3, "plato stop", "platod", "relink", former)
	f.daemon.Kill() // so that the history is still in the log

	if sessions := f.serve().sessions(); len(sessions) != 0 {
		t.Fatalf("a new path starts empty: %+v", sessions)
	}
	own := f.ask("asked at the new path")
	f.stop()
	f.exits(1, "sessions of its own", "platod", "relink", former)
	call(f.serve(), protocol.SessionDelete, protocol.SessionRef{SessionID: own.SessionID})
	f.stop()

	f.exits(0, "now belongs to", "platod", "relink", former)
	f.exits(1, "no history", "platod", "relink", former)
	if !sameEvents(f.serve().history(finished), before) {
		t.Error("the history changed on the way")
	}
	f.must(f.grant(waiting))
	if f.reach(waiting, "run_finished"); !f.exists("new.txt") {
		t.Error("the file was not written at the new path")
	}
	f.exits(0, "ok", "platod", "verify", "--requests")
}

func TestRelinkBringsWhatLiesBesideTheLedger(t *testing.T) {
	t.Parallel()
	f := setUp(t).serve()
	learn := func(name, body string) {
		folder := filepath.Join(filepath.Dir(f.daemon.Ledger), "skills", name)
		f.must(os.MkdirAll(folder, 0o700))
		f.must(os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(body), 0o600))
	}
	f.must(exec.Command("git", "init", "-q", filepath.Join(f.Root, "nested")).Run())
	run := f.beginCommand("rm -rf nested; echo gone")
	f.reach(run, "run_finished")
	learn("moved", "old")
	learn("both", "old")
	f.stop()
	former := f.moveWorkspace("renamed")
	f.serve().stop()
	learn("both", "new")

	f.exits(0, "both stays", "platod", "relink", former)
	call(f.serve(), protocol.RunUndo, protocol.RunUndoParams{RunDiffParams: protocol.RunDiffParams{RunID: run.RunID}})
	if !f.exists("nested/.git/HEAD") {
		t.Error("the removed repository did not come back")
	}
	for name, want := range map[string]string{"moved": "old", "both": "new"} {
		if got, err := os.ReadFile(filepath.Join(filepath.Dir(f.daemon.Ledger), "skills", name, "SKILL.md")); string(got) != want {
			t.Errorf("the skill %s reads %q (%v), want %q", name, got, err, want)
		}
	}
}
