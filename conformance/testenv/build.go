// Package testenv gives Plato's own tests what they need of the machine: the built programs, and a sandbox.
package testenv

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Build puts programs, such as "platod", into a folder. It compiles them as make build does, and so shares its cache.
func Build(into string, programs ...string) error {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	// go test caches a pass until a file that the test looked at changes, and does not see what the compiler reads.
	for _, source := range []string{"go.mod", "cmd", "daemon", "ledger", "protocol", "transcript"} {
		if err := filepath.WalkDir(filepath.Join(root, source), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return fmt.Errorf("%w; run this from Plato's source tree", err)
		}
	}
	for _, program := range programs {
		// Unlike go build, go run keeps what it has linked for the next package's tests. Here it has that copied, and not run.
		cmd := exec.Command("go", "run", "-trimpath", "-buildvcs=false", "-exec", "cp", "./cmd/"+program, filepath.Join(into, program))
		cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("build %s: %w\n%s", program, err, out)
		}
	}
	return nil
}
