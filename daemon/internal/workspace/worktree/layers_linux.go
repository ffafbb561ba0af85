package worktree

import "golang.org/x/sys/unix"

// isOpaque reports whether a folder among an overlay's changes was made in the place of one that had been removed.
func isOpaque(dir string) bool {
	var value [1]byte
	_, err := unix.Lgetxattr(dir, "user.overlay.opaque", value[:])
	return err == nil && value[0] == 'y'
}
