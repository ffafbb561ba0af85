package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"

	"plato/daemon/internal/host/picture"
	"plato/daemon/internal/safety/egress"
	"plato/daemon/internal/safety/guard"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/safety/sandbox"
	"plato/protocol"
)

// ErrNotRun is in every error of a call that never started.
var ErrNotRun = errors.New("not run")

// Plan is a checked call that has had no effect yet. Policy, the sandbox and undo go by what it declares.
type Plan struct {
	// Preview is the exact command, or what is written where.
	Preview string
	// Diff is the full unified diff of the writes.
	Diff string
	// Fingerprint is a hash of everything that an approval covers. Two plans
	// with the same one do the same, also across restarts.
	Fingerprint string

	// Paths say where a call reads. They are relative to the workspace and
	// slash-separated: the path as given, then as resolved through links if that differs.
	// One that lies outside the workspace is absolute.
	Paths  []string
	Writes []Write
	// Host is what a page is fetched from: in lower case, with the port unless that is the default.
	Host string
	// Delegation is the goal, risk and workdir that a subagent is wanted for. The engine starts it.
	Delegation *protocol.Task

	Command string
	// Network and Unsandboxed are what the model asked for. Only Profile grants anything.
	Network, Unsandboxed bool
	Background           bool
	// Hosts are asked for in place of Network. Insists is set if no fewer will do than all.
	Hosts   egress.List
	Insists bool
	// ToJob is set if Command is only sent to a job, which is running already.
	ToJob bool
	// Narrowed is set, with Profile, if Network was asked for and only the allowed hosts are given.
	Narrowed bool
	// Port, unless 0, is to be exposed to the user's browser.
	Port int
	// SecretFiles are the workspace paths that the command asks not to have hidden.
	SecretFiles []string
	// Confined is set for an outside agent that may only run inside the sandbox.
	Confined bool
	// Profile confines the command. The caller sets it before Run; nil means unconfined.
	Profile *sandbox.Profile

	// Do is for [Plan.Run] to call.
	Do     Work
	masker Masker
}

// Write is a file's new content, or its removal.
type Write struct {
	// Paths are as in [Plan].
	Paths   []string
	Content []byte
	// Overwrites is set if a file is there already.
	Overwrites bool
	// Removes is set if no file is to be there afterwards.
	Removes bool
	// Mode, unless it is 0, is the permissions of a new file.
	Mode fs.FileMode
}

// File is the path that is written, which has no link in it.
func (w Write) File() string { return w.Paths[len(w.Paths)-1] }

// Work carries a plan out.
type Work func(ctx context.Context, live Live) (Result, error)

// Live, which may be nil, gets a command's output as it comes: in whole characters, from one goroutine for each
// stream, and never after the run returns. Past a limit it gets one line that says so, and no more.
// The stream is "", but for an outside agent's [protocol.StreamErrors].
type Live func(stream, text string)

// Stream gives what shows one stream, or nil if nobody watches.
func (l Live) Stream(name string) func(text string) {
	if l == nil {
		return nil
	}
	return func(text string) { l(name, text) }
}

// Result is the outcome of a call that ran to its end.
type Result struct {
	// Summary is one short line.
	Summary string
	// Text is exactly what the model sees: valid UTF-8 of bounded length.
	Text string
	// Binds is as in [protocol.ToolData].
	Binds string
	// Pictures follow the text.
	Pictures []picture.Picture
	// ExitCode is set for a command.
	ExitCode *int
	// FailedStages, Refusal and Job are a command's too, as in [protocol.ToolFinished].
	FailedStages []protocol.FailedStage
	Refusal      protocol.Refusal
	Job          *protocol.JobState
	// Checklist, if set, is the model's new plan.
	Checklist *protocol.Plan
	// Hosts is where a command went. It alone counts beside an error too.
	Hosts *protocol.Hosts
	// Agent is set for an outside agent, whose Text is its stderr.
	Agent *protocol.AgentExited
	// Seen are the files whose content the model knows from now on.
	Seen []protocol.SeenFile
	// Masked are the secret files that were hidden from a command.
	Masked []string
	// Authored is as in [protocol.ToolFinished].
	Authored []protocol.SeenFile
	// Blobs are for the ledger to keep.
	Blobs [][]byte
}

// Run carries the plan out. A command that exits non-zero is a result; one
// that is canceled or passes its limit is an error that holds its output so far.
func (p *Plan) Run(ctx context.Context, live Live) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrNotRun, err)
	}
	result, err := p.Do(ctx, live)
	if err != nil {
		return Result{Hosts: result.Hosts}, p.masker.cleanError(err)
	}
	result.Summary, result.Text = OneLine(p.masker.Clean(result.Summary)), p.masker.Clean(result.Text)
	return result, nil
}

// misfit says how a plan departs from its tool's class, if it does. Policy would then miss a part of the call.
func (p *Plan) misfit(class policy.Class, sealed guard.Paths) string {
	if class.Effect() == "" {
		return "is of no class that policy knows"
	}
	for _, part := range []struct {
		name          string
		given, wanted bool
	}{
		{"file to write", len(p.Writes) > 0, class == policy.ClassWrite},
		{"path to read", len(p.Paths) > 0, class.ReadsFiles()},
		{"command", p.Command != "", class.StartsProcess()},
		{"host", p.Host != "", class == policy.ClassFetch},
		{"subagent", p.Delegation != nil, class == policy.ClassDelegate},
		{"work", p.Do != nil, class != policy.ClassDelegate},
		{"fingerprint", p.Fingerprint != "", true},
	} {
		if part.given && !part.wanted {
			return "has a " + part.name
		} else if part.wanted && !part.given {
			return "has no " + part.name
		}
	}
	stray := func(file string) bool { return !filepath.IsLocal(file) || path.Clean(file) != file }
	for _, write := range p.Writes {
		if len(write.Paths) == 0 || stray(write.File()) || sealed.Cover(write.File()) {
			return "writes to what is not a file of the workspace"
		}
	}
	return ""
}

// WriteError is why a write could not be planned. Policy may have a better reason against it than this one.
type WriteError struct {
	// Path is as the model gave it, so it may lead anywhere.
	Path string
	Err  error
}

func (e *WriteError) Error() string { return e.Err.Error() }
func (e *WriteError) Unwrap() error { return e.Err }

// AboutWrite, when deferred, turns any error into a [WriteError].
func AboutWrite(path string, err *error) {
	if *err != nil && path != "" {
		*err = &WriteError{Path: path, Err: *err}
	}
}
