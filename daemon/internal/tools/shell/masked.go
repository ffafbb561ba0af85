package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/host/proc"
	"plato/daemon/internal/safety/sandbox"
	"plato/daemon/internal/tools"
	"plato/protocol"
)

const (
	maxSecretFiles = 64
	maxNamedFiles  = 12
	toOpen         = `If the command needs some, repeat it with those in "secret_files", which asks the user.`
)

var listsNewFiles = lazy.Regexp(`\bgit\b[^;&|\n]*\s(?:add|status)\b`)

// planSecretFiles puts the files that a call asks to see into its plan.
func planSecretFiles(c tools.Call, p *tools.Plan, in execInput) error {
	switch {
	case len(in.SecretFiles) == 0:
		return nil
	case len(in.SecretFiles) > maxSecretFiles:
		return fmt.Errorf(`"secret_files" takes at most %d; the user can open more with allow = ["file.read fixtures/*.pem"] under [policy]`, maxSecretFiles)
	case in.Interactive:
		return errors.New(`"secret_files" is for one command, and not for an interactive job`)
	}
	for _, given := range in.SecretFiles {
		file := filepath.Clean(c.OnHost(given))
		if relative, err := filepath.Rel(c.Root, file); err == nil {
			file = relative
		}
		if !filepath.IsLocal(file) || strings.ContainsFunc(file, unicode.IsControl) {
			return fmt.Errorf(`%.80q in "secret_files" is not a path from the workspace's root`, given)
		}
		p.SecretFiles = append(p.SecretFiles, filepath.ToSlash(file))
	}
	p.Fingerprint = c.Fingerprint(p.Fingerprint, fmt.Sprintf("secret files %q", p.SecretFiles))
	return nil
}

// told remembers which hidden files each session has heard of, so that not every command repeats them.
type told struct {
	mu    sync.Mutex
	heard map[hearing]bool
}

// hearing is of a file, in general or as what may have made a command fail.
type hearing struct {
	owner, file string
	failed      bool
}

// news gives the files that an owner has not heard of in this way, and takes them for heard.
func (t *told) news(owner string, files []string, failed bool) (news []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.heard == nil {
		t.heard = map[hearing]bool{}
	}
	for _, file := range files {
		if !t.heard[hearing{owner, file, failed}] {
			news = append(news, file)
		}
		t.heard[hearing{owner, file, failed}], t.heard[hearing{owner, file, false}] = true, true
	}
	return news
}

// masked is what the sandbox has hidden from one command.
type masked struct {
	told *told
	mu   sync.Mutex
	// leftOut are those of the files that the command's git would have taken for new.
	files, leftOut []string
}

func (m *masked) hidden() []string {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.files
}

// confined runs a process in the sandbox, and notes what was hidden from it.
func (c command) confined(ctx context.Context, process proc.Command, out io.Writer) (code int, err error) {
	if c.masked == nil { // an outside agent, whose model is not ours to tell
		return c.Sandbox.Run(ctx, process, *c.profile, out)
	}
	var hidden []string
	profile := *c.profile
	profile.Masked = func(files []string) {
		c.masked.mu.Lock()
		defer c.masked.mu.Unlock()
		hidden, c.masked.files = slices.AppendSeq(slices.Clone(files), maps.Keys(profile.Authored)), files
	}
	if code, err = c.Sandbox.Run(ctx, process, profile, out); err == nil && len(hidden) > 0 && listsNewFiles().MatchString(c.text) {
		leftOut := c.untracked(ctx, hidden)
		c.masked.mu.Lock()
		defer c.masked.mu.Unlock()
		c.masked.leftOut = leftOut
	}
	return code, err
}

// untracked picks the files that git neither tracks nor has a .gitignore for.
func (c command) untracked(ctx context.Context, files []string) []string {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil
	}
	args := append([]string{"git", "--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore", "--"}, files...)
	var listed strings.Builder
	profile := sandbox.Profile{ReadOnly: true, Rules: c.profile.Rules}
	// Where this fails, so did the command's git.
	_, _ = c.Sandbox.Run(ctx, proc.Command{Path: git, Args: args, Dir: c.Root, Env: c.Env, Stderr: io.Discard}, profile, &listed)
	return slices.DeleteFunc(strings.Split(listed.String(), "\x00"), func(file string) bool { return !slices.Contains(files, file) })
}

// pinsFolder reports whether an output says that a folder above a hidden file could not be moved.
func pinsFolder(file, output string) bool {
	for line := range strings.Lines(output) {
		for dir := path.Dir(file); dir != "." && strings.Contains(line, "resource busy"); dir = path.Dir(dir) {
			if strings.Contains(line, dir) {
				return true
			}
		}
	}
	return false
}

// withMasked adds to a hint what the model should know of hidden files. The person is told only if they were plainly in the way.
func (c command) withMasked(h hint, output string, failed bool) hint {
	if c.masked == nil {
		return h
	}
	c.masked.mu.Lock()
	files, leftOut := c.masked.files, c.masked.leftOut
	c.masked.mu.Unlock()
	news := c.masked.told.news(c.Owner, files, failed)
	named := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !strings.Contains(c.text, file) && !strings.Contains(output, file) && !pinsFolder(file, output)
	})
	hides := func(files []string) string {
		return "The sandbox hides secret files, so commands find at most a placeholder in: " + c.nameFiles(files) + ", and cannot change or move them. " + toOpen
	}
	var own hint
	switch shown := len(files) > 0 && strings.Contains(output, strings.TrimSpace(sandbox.Placeholder)); {
	case len(leftOut) > 0:
		own = hint{protocol.RefusalSecret, "the sandbox keeps git from seeing " + c.nameFiles(leftOut),
			"The sandbox hides secret files, so git leaves out these new ones: " + c.nameFiles(leftOut) + `. To add some, name them in "secret_files", which asks the user.`}
	case len(named) > 0 && (failed || shown || len(news) > 0):
		own = hint{protocol.RefusalSecret, "the sandbox hides " + c.nameFiles(named), hides(distinctFiles(named, news))}
	case shown:
		own = hint{protocol.RefusalSecret, hintSecret.summary, hides(files)}
	case len(news) > 0:
		own.note = hides(news)
	default:
		return h
	}
	if h.kind == "" || h == hintSecret && own.kind != "" {
		return own
	}
	if h != hintAccess || own.kind == "" { // else the hidden file is what was refused
		own.note += " " + h.note
	}
	h.note = own.note
	return h
}

func distinctFiles(first, more []string) []string {
	return append(slices.Clip(first), slices.DeleteFunc(more, func(file string) bool { return slices.Contains(first, file) })...)
}

func (c command) nameFiles(files []string) string {
	var names []string
	for _, file := range files[:min(len(files), maxNamedFiles)] {
		names = append(names, strconv.Quote(tools.Clip(c.Masker.Clean(file), 200)))
	}
	if more := len(files) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}
