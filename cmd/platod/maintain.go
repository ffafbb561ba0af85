package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"plato/ledger"
	"plato/protocol/endpoint"
)

func reindexCommand(*pflag.FlagSet) action {
	return func(workspace endpoint.Workspace, _ []string) error {
		return whileLocked(workspace, func() error { return withLedger(workspace, (*ledger.Ledger).Reindex) })
	}
}

func relinkCommand(*pflag.FlagSet) action {
	return func(workspace endpoint.Workspace, operands []string) error {
		former, err := endpoint.Former(operands[0])
		if err != nil {
			return err
		}
		if former.ID == workspace.ID {
			return misuse{errors.New("that is the workspace's present path; give the one that it was moved from")}
		}
		if !hasLedger(former) {
			return noHistory(former)
		}
		return whileLocked(former, func() error {
			return whileLocked(workspace, func() error { return relink(former, workspace) })
		})
	}
}

func relink(from, to endpoint.Workspace) error {
	if hasLedger(to) {
		err := withLedger(to, func(l *ledger.Ledger) error {
			sessions, err := l.Sessions(ledger.SessionQuery{All: true, Limit: 1})
			if len(sessions) > 0 {
				return fmt.Errorf("%s has sessions of its own, which would be lost; move %s away or delete them, then try again", to.Root, to.LedgerPath())
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	// Opening and closing folds in the log that a killed daemon left, so that one file holds everything.
	if err := withLedger(from, func(*ledger.Ledger) error { return nil }); err != nil {
		return err
	}
	for _, workspace := range []endpoint.Workspace{from, to} {
		if _, err := os.Stat(workspace.LedgerPath() + "-wal"); err == nil {
			return fmt.Errorf("another program has %s open; close it and try again", workspace.LedgerPath())
		}
	}
	// The ledger goes last, so that a relink that fails can be tried again.
	if err := moveKept(from.StateDir, to.StateDir); err != nil {
		return err
	}
	if err := os.Rename(from.LedgerPath(), to.LedgerPath()); err != nil {
		return err
	}
	fmt.Printf("The history of %s now belongs to %s.\n", from.Root, to.Root)
	return nil
}

// moveKept moves what a history keeps beside its ledger. The new place has no sessions, so of its own only learned skills count.
func moveKept(from, to string) error {
	for _, pattern := range []string{"undo*", "output", "skills/*"} {
		names, _ := fs.Glob(os.DirFS(from), pattern) // the patterns are valid
		for _, name := range names {
			target := filepath.Join(to, name)
			if _, err := os.Lstat(target); err == nil && pattern == "skills/*" {
				fmt.Printf("%s stays, since there is one of that name already.\n", filepath.Join(from, name))
			} else if err := cmp.Or(os.RemoveAll(target), os.MkdirAll(filepath.Dir(target), 0o700), os.Rename(filepath.Join(from, name), target)); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasLedger(workspace endpoint.Workspace) bool {
	_, err := os.Stat(workspace.LedgerPath())
	return !errors.Is(err, fs.ErrNotExist)
}

func whileLocked(workspace endpoint.Workspace, work func() error) error {
	lock, err := workspace.Lock()
	if err != nil {
		return err
	}
	return errors.Join(work(), lock.Release())
}

func withLedger(workspace endpoint.Workspace, work func(*ledger.Ledger) error) error {
	if !hasLedger(workspace) {
		return noHistory(workspace)
	}
	l, err := ledger.Open(workspace.LedgerPath())
	if err != nil {
		return err
	}
	return errors.Join(work(l), l.Close())
}
