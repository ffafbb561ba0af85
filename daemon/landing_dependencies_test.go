package daemon

import (
	"fmt"
	"strings"
	"testing"
)

func TestALandingAsksForAnInstallAndNamesNoCache(t *testing.T) {
	t.Parallel()
	f := drafting(t)
	f.write(".gitignore", "node_modules/\n__pycache__/\n")
	run := f.draft("mkdir -p node_modules/x lib/__pycache__; echo x | tee node_modules/x/y lib/__pycache__/a.pyc lib/a.py")
	shown := f.preview(run)
	equal(t, "left", fmt.Sprint(shown.Left), "[{node_modules/ a dependency or build folder true}]")
	equal(t, "notes while no list of packages changes", len(shown.Notes), 0)

	f.followUp(run.SessionID, "echo {} >package.json")
	contains(t, "notes", strings.Join(f.preview(run).Notes, "\n"), "Install the dependencies again")
}
