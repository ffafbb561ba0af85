package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"plato/daemon/internal/host/proc"
)

// Repository is a workspace, and the environment in which git is run for it.
type Repository struct {
	Root string
	Env  []string
}

// Call is one git command.
type Call struct {
	Args []string
	// Env is added to its environment. Stdin may be nil.
	Env   []string
	Stdin io.Reader
	// Stdout, if it is set, takes the output, and none is returned.
	Stdout io.Writer
}

// ExitError is a git command that ran, and failed.
type ExitError struct {
	Code int
	Said string
}

func (e *ExitError) Error() string { return fmt.Sprintf("git says: %.500s", e.Said) }

// ExitCode is 0 unless git ran and failed.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return exit.Code
	}
	return 0
}

// Run runs git in the workspace, with the user's config. It starts no hook or monitor, fetches nothing and stores no part of a split index,
// but a command that reads or writes the checkout's files runs its filters. The output comes with an [ExitError] too.
func (r Repository) Run(ctx context.Context, call Call) (string, error) {
	return r.runIn(ctx, r.Root, call)
}

func (r Repository) git(ctx context.Context, args ...string) (string, error) {
	return r.Run(ctx, Call{Args: args})
}

// elsewhere are the variables that would lead git to another repository than that of its folder.
var elsewhere = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG"}

func (r Repository) runIn(ctx context.Context, dir string, call Call) (string, error) {
	program, err := proc.FindOutside("git", r.Env, r.Root)
	if err != nil {
		return "", err
	}
	var output, said strings.Builder
	if call.Stdout == nil {
		call.Stdout = &output
	}
	code, err := proc.Command{
		Path: program, Dir: dir, Stdin: call.Stdin, Stderr: &said,
		Args: append([]string{"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"}, call.Args...),
		Env:  slices.Concat(proc.Without(r.Env, elsewhere...), []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1"}, call.Env),
	}.Run(ctx, call.Stdout)
	if err == nil && code != 0 {
		err = &ExitError{code, strings.TrimSpace(said.String())}
	}
	return output.String(), err
}

// fields splits what git prints with -z.
func fields(output string) []string {
	return strings.FieldsFunc(output, func(c rune) bool { return c == 0 })
}
