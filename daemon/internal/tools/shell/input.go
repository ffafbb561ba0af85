package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"plato/daemon/internal/safety/egress"
	"plato/daemon/internal/tools"
)

// planInput plans a line for a job. To a shell or a REPL that is a command, and it has the job's reach. So policy
// is shown the line, with the earlier ones that it completes, together with the job's own command and requests.
func (t *Jobs) planInput(c tools.Call, in execInput) (*tools.Plan, error) {
	j, err := t.find(c.Owner, in.Job)
	switch {
	case err != nil:
		return nil, err
	case j.ended():
		return nil, fmt.Errorf("%s has ended: %s", j.id, j.state(true))
	case j.stdin == nil:
		return nil, fmt.Errorf(`%s takes no input; stop it, and start it again with "interactive": true`, j.id)
	case in.ExposePort != 0 || len(in.SecretFiles) > 0 || in.Network && j.command.profile != nil && !j.command.profile.Network || in.Unsandboxed && j.command.profile != nil ||
		j.command.profile != nil && !j.command.profile.Network && len(j.command.pass().Allowed.Lacks(egress.ListOf(in.Hosts))) > 0:
		return nil, errors.New("a job keeps the sandbox that it was started in; start another for more access")
	}
	line, profile := strings.TrimSuffix(in.Command, "\n")+"\n", j.command.profile
	j.mu.Lock()
	script := j.unfinished + line
	j.mu.Unlock()
	if len(script) > maxCommandBytes {
		return nil, fmt.Errorf("the input, with the unfinished lines before it, is longer than %d bytes; write it to a file", maxCommandBytes)
	}
	p := &tools.Plan{Command: script + "\n" + j.command.text, Background: true, Unsandboxed: profile == nil, Network: profile != nil && profile.Network}
	p.Hosts, p.Insists, p.ToJob = j.command.pass().Allowed, true, true
	p.Preview = fmt.Sprintf("# input for %s: %s\n%s", j.id, tools.OneLine(c.Masker.Clean(j.command.text)), strings.TrimSuffix(script, "\n"))
	p.Fingerprint = c.Fingerprint("input", j.id, script)
	p.Do = func(ctx context.Context, live tools.Live) (tools.Result, error) {
		if err := j.send(line, script, live.Stream("")); err != nil {
			return tools.Result{}, err
		}
		if err := j.wait(ctx, t.startWait); err != nil {
			j.hush()
			return tools.Result{}, fmt.Errorf("the input was sent, and %s is left running: %w", j.id, err)
		}
		return j.report(), nil
	}
	return p, nil
}

// send does not wait for the job to read the line. script is the line, after the unfinished ones.
func (j *job) send(line, script string, live func(string)) error {
	select {
	case j.sending <- struct{}{}:
	case <-time.After(startWait):
		return fmt.Errorf("%w: %s has not read its earlier input", tools.ErrNotRun, j.id)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.output.live, j.unfinished = liveOutput{show: live}, ""
	if _, err := parse(script); syntax.IsIncomplete(err) || strings.HasSuffix(script, "\\\n") {
		j.unfinished = script
	}
	go func() {
		_, _ = j.stdin.WriteString(line) // fails once the job has ended, which its report says
		<-j.sending
	}()
	return nil
}

// hush ends the live view, and leaves the output unread.
func (j *job) hush() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.output.live.show = nil
}
