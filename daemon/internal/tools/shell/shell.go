// Package shell holds the tools that run commands, and keeps those that go on in the background.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plato/daemon/internal/host/proc"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/safety/sandbox"
	"plato/daemon/internal/tools"
	"plato/protocol"
)

const (
	defaultTimeoutSeconds = 120
	maxTimeoutSeconds     = 600
	// maxCommandBytes is just under Linux's limit for one argument.
	maxCommandBytes = 127 << 10
)

// unattended makes whatever would wait for a person pass through or fail at once.
var unattended = []string{
	"TERM=dumb",
	"EDITOR=false", "VISUAL=false", "GIT_SEQUENCE_EDITOR=false",
	"GIT_EDITOR=true", // a merge keeps its proposed message; a commit without one fails
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
	"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "GH_PROMPT_DISABLED=1",
	"SSH_ASKPASS_REQUIRE=never", "SUDO_ASKPASS=", "GPG_TTY=",
	"DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1",
}

// Exec is the tool that runs a command. One in the background goes into jobs.
func Exec(jobs *Jobs) tools.Tool {
	return tools.Define("shell.exec", policy.ClassCommand,
		"Run a bash command; gives its output and exit code. Each call is a new shell, and what it starts with & ends with it.", jobs.planExec)
}

type execInput struct {
	Command        string   `json:"command"`
	Workdir        string   `json:"workdir,omitzero"`
	TimeoutSeconds int      `json:"timeout_seconds,omitzero" jsonschema:"Default 120, at most 600."`
	Hosts          []string `json:"hosts,omitzero" jsonschema:"Ask to reach these; \"registries\" for installs."`
	Network        bool     `json:"network,omitzero" jsonschema:"Ask for all hosts."`
	Unsandboxed    bool     `json:"unsandboxed,omitzero" jsonschema:"Ask the user to lift the sandbox. A last resort."`
	Background     bool     `json:"background,omitzero" jsonschema:"Keep it running, with no timeout, as a job: for a server or a long build."`
	ExposePort     int      `json:"expose_port,omitzero" jsonschema:"With background: let the user's browser reach this port."`
	Interactive    bool     `json:"interactive,omitzero" jsonschema:"With background: keep its stdin open."`
	Job            string   `json:"job,omitzero" jsonschema:"Send command as a line to this interactive job."`
	// The note that names hidden files explains this.
	SecretFiles []string `json:"secret_files,omitzero"`
}

func (t *Jobs) planExec(c tools.Call, in execInput) (*tools.Plan, error) {
	p := &tools.Plan{Command: enter(commandDir(c), c.OnHost(in.Workdir), in.Command), Network: in.Network, Unsandboxed: in.Unsandboxed, Background: in.Background, Port: in.ExposePort}
	if err := refusePatch(p.Command); err != nil && in.Job == "" {
		return nil, err
	}
	seconds := in.TimeoutSeconds
	switch {
	case in.Job != "" && in.Workdir != "":
		return nil, errors.New(`a job keeps the folder that it is in; leave out "workdir"`)
	case in.Job != "":
		return t.planInput(c, in)
	case strings.TrimSpace(in.Command) == "":
		return nil, errors.New(`"command" is empty`)
	case strings.ContainsRune(p.Command, 0):
		return nil, errors.New(`"command" holds a NUL character; write it as an escape for printf`)
	case len(p.Command) > maxCommandBytes:
		return nil, fmt.Errorf(`"command" is longer than %d bytes; write it to a file and run that`, maxCommandBytes)
	case p.Port > math.MaxUint16:
		return nil, fmt.Errorf(`"expose_port" is at most %d`, math.MaxUint16)
	case p.Port != 0 && !p.Background:
		return nil, errors.New(`"expose_port" is for a server; set "background" too`)
	case in.Interactive && !p.Background:
		return nil, errors.New(`"interactive" is for a job; set "background" too`)
	case p.Background:
		seconds = 0 // it has no limit
	case seconds > maxTimeoutSeconds && !c.Check:
		return nil, fmt.Errorf(`"timeout_seconds" counts seconds and is at most %d; for longer, set "background"`, maxTimeoutSeconds)
	case seconds == 0:
		seconds = defaultTimeoutSeconds
	}
	// Nobody should be asked about a command that cannot start.
	if _, err := (proc.Command{}).Bash(p.Command); err != nil {
		return nil, err
	}
	p.Preview = p.Command
	p.Fingerprint = c.Fingerprint(p.Command, fmt.Sprint(seconds, p.Network, p.Unsandboxed, p.Background, p.Port))
	if in.Interactive {
		p.Fingerprint = c.Fingerprint(p.Fingerprint, "interactive")
	}
	if err := errors.Join(planHosts(c, p, in.Hosts), planSecretFiles(c, p, in)); err != nil {
		return nil, err
	}
	p.Do = func(ctx context.Context, live tools.Live) (tools.Result, error) {
		if p.Profile != nil && c.Sandbox == nil {
			return tools.Result{}, fmt.Errorf("%w: the command is to be confined, but there is no sandbox", tools.ErrNotRun)
		}
		cmd := command{Call: c, text: p.Command, dir: commandDir(c), profile: p.Profile, logs: t.Logs, narrowed: p.Narrowed, masked: &masked{told: &t.told}}
		if p.Background {
			return t.background(ctx, cmd, in, live.Stream(""))
		}
		return cmd.foreground(ctx, seconds, live.Stream(""))
	}
	return p, nil
}

func commandDir(c tools.Call) string { return filepath.Join(c.Root, c.Workdir) }

// command is a shell command that is cleared to run.
type command struct {
	tools.Call
	text, dir string
	profile   *sandbox.Profile
	masked    *masked
	logs      Logs
	narrowed  bool // as in [tools.Plan]
}

// ending is how a command ended. Without an error it ran to its end.
type ending struct {
	code   int
	stages []protocol.FailedStage
	err    error
}

func (e ending) failed() bool { return e.err != nil || e.code != 0 || len(e.stages) > 0 }

func (e ending) String() string {
	if e.err != nil {
		return e.err.Error()
	}
	text, joint := fmt.Sprintf("exit code %d", e.code), ", but"
	if e.code != 0 {
		joint = ", and"
	}
	for _, stage := range e.stages {
		text += fmt.Sprintf("%s `%s` failed with %d", joint, tools.Clip(stage.Command, 60), stage.ExitCode)
		joint = ", and"
	}
	return text
}

// run has add put the command's output into out, on the calling goroutine. stdin may be nil.
func (c command) run(ctx context.Context, stdin io.Reader, out *commandOutput, add func(text string)) (end ending) {
	base := proc.Command{Dir: c.dir, Env: slices.Concat(c.Env, unattended, []string{"PWD=" + c.dir}), Stdin: stdin}
	script, watched := watchPipelines(c.text)
	shell, err := base.Bash(script)
	if err != nil || shell.Args[0] != "bash" {
		if shell, err = base.Bash(c.text); err != nil {
			return ending{err: err}
		}
	}
	var stages []protocol.FailedStage
	out.forModel.Command = func(report string) { stages = watched.note(stages, report, c.Masker) }
	end.code, end.err = c.start(ctx, shell, add)
	end.stages = stages
	return end
}

func (c command) start(ctx context.Context, process proc.Command, add func(text string)) (code int, err error) {
	out := &cleanWriter{cleaner: tools.Cleaner{Masker: c.Masker}, add: add}
	defer out.flush()
	if c.profile == nil {
		return process.Run(ctx, out)
	}
	return c.confined(ctx, process, out)
}

func (c command) foreground(ctx context.Context, seconds int, live func(string)) (tools.Result, error) {
	timedOut := fmt.Errorf("the command timed out after %s and was killed", tools.Count(seconds, "second", "seconds"))
	limited, stop := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second, timedOut)
	defer stop()

	out := c.newOutput(live)
	end := c.run(limited, nil, out, out.add)
	output := out.take(true)
	switch {
	case end.err == nil:
		return c.result(output, end.String(), &end), nil
	case ctx.Err() != nil:
		end.err = fmt.Errorf("the command was killed: %w", ctx.Err())
	}
	went := c.pass().Take()
	return c.withHosts(tools.Result{}, went), withOutput(end.err, c.hostsHint(went, c.hintFor(output, true), true).after(output))
}

// result reports on a command in some state. end is nil unless it has run to its end.
func (c command) result(output, state string, end *ending) tools.Result {
	went, failed := c.pass().Take(), end != nil && end.failed()
	hint := c.withMasked(c.hostsHint(went, c.hintFor(output, failed), failed), output, failed)
	result := tools.Result{Summary: state, Text: tools.WithNote(hint.after(output), state), Refusal: hint.kind, Masked: c.masked.hidden()}
	if hint.kind != "" {
		result.Summary = tools.Clip(state, 110) + "; " + hint.summary
	}
	if end != nil {
		result.ExitCode, result.FailedStages = &end.code, end.stages
	}
	return c.withHosts(result, went)
}

func withOutput(err error, output string) error {
	if output == "" {
		return err
	}
	return fmt.Errorf("%w; its output so far:\n%s", err, output)
}
