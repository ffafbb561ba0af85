//go:build unix

package worktree

import (
	"os"

	"golang.org/x/sys/unix"
)

// statOf cuts each number to 32 bits, as git does.
func statOf(file *os.File) (_ indexStat, known bool) {
	var st unix.Stat_t
	known = unix.Fstat(int(file.Fd()), &st) == nil
	mode := uint32(0o100644)
	if st.Mode&0o100 != 0 {
		mode = 0o100755
	}
	return indexStat{
		uint32(st.Ctim.Sec), uint32(st.Ctim.Nsec), uint32(st.Mtim.Sec), uint32(st.Mtim.Nsec), uint32(st.Dev), uint32(st.Ino), mode, st.Uid, st.Gid, uint32(st.Size),
	}, known
}
