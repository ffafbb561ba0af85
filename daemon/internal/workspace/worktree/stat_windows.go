package worktree

import "os"

// statOf leaves every file to git, which describes one in its own way here.
func statOf(*os.File) (indexStat, bool) { return indexStat{}, false }
