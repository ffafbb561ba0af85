//go:build !darwin

package worktree

import "os"

// clone is not needed on Linux, where a copy between two files is a reflink if it can be.
func clone(*os.File, *os.Root, string) bool { return false }
