package sandbox

import (
	"os"
	"testing"
)

func TestACopyOfHooksFollowsNoLinkAndIsBounded(t *testing.T) {
	t.Parallel()
	w := &world{TB: t, root: resolve(t.TempDir())}
	w.host("mkdir -p hooks/d fifo large; echo key >key; echo x >hooks/d/x; ln -s ../key hooks/link; ln -s hooks linked; mkfifo fifo/f; truncate -s 9M large/f")
	for from, copies := range map[string]bool{"hooks": true, "hooks/link": false, "linked": false, "linked/d": false, "fifo": false, "large": false} {
		to := t.TempDir() + "/copy"
		if err := (&room{maxSpareEntries, maxSpareBytes}).copy(w.root+"/"+from, to); (err == nil) != copies {
			t.Errorf("%s: got %v", from, err)
		}
		if link, _ := os.Readlink(to + "/link"); copies && (link != "../key" || !isRegular(to+"/d/x")) {
			t.Errorf("%s: the copy is %s", from, listing(to))
		}
	}
}
