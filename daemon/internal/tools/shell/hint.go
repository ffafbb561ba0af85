package shell

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/host/proc"
	"plato/daemon/internal/safety/guard"
	"plato/daemon/internal/tools"
	"plato/protocol"
)

// What programs say, in lower case, when they run into the sandbox.
var (
	offlineSigns = []string{
		"could not resolve", "name resolution", "name or service not known", "no such host", "getaddrinfo", "enotfound", "eai_again",
		"network is unreachable", "enetunreach", "dial tcp", "dial udp", "failed to connect", "connection refused", "econnrefused",
		"behind a proxy", // all that is left of npm's report after a tail
	}
	readOnlySigns = []string{"read-only file system", "erofs"}
	refusalSigns  = append([]string{"permission denied", "eacces", "operation not permitted", "resource busy"}, readOnlySigns...)
	absenceSigns  = []string{"no such file", "enoent"}
)

// complaint matches a line in which a program reports such an error, and not one that quotes it, as source code does.
var complaint = lazy.Regexp(`(?:[:)\]] (?:read-only file system|permission denied|operation not permitted|(?:device or )?resource busy|` +
	`could not resolve host(?:name)?|temporary failure in name resolution|name or service not known|no such host|network is unreachable)|` +
	`getaddrinfo (?:enotfound|eai_again))(?:\s*$|[:,] [^"` + "`" + `]*$| \(os error| [\w.-]+(?:\s*$|:))`)

// hint is what the model and a person are told of a refusal.
type hint struct {
	kind          protocol.Refusal
	summary, note string
}

func (h hint) after(output string) string {
	if h.note == "" {
		return output
	}
	return tools.WithNote(output, h.note)
}

var (
	hintNetwork = hint{protocol.RefusalNetwork, "the sandbox has no network",
		`The sandbox has no network. If the command needs it, repeat it with "hosts", such as ["registries"], or for all with "network": true. That asks the user.`}
	hintSecret = hint{protocol.RefusalSecret, "the sandbox hides secret files",
		`The sandbox hides secret files. If the command needs one, repeat it with "unsandboxed": true, which asks the user.`}
	hintAccess = hint{protocol.RefusalAccess, "the sandbox may have refused something",
		`The sandbox may have refused this. If the command needs more access, repeat it with "unsandboxed": true, which asks the user.`}
	hintHome = hint{protocol.RefusalAccess, "the sandbox keeps the home folder read-only",
		`The sandbox keeps the home folder read-only. If the tool only wants room of its own there, repeat it after HOME=$TMPDIR. ` +
			`If the change to the home folder is the point, repeat it with "unsandboxed": true, which asks the user.`}
	// Git carries on past a file that it cannot replace, and reports success.
	hintGit = hint{protocol.RefusalAccess, "the sandbox kept git from replacing files",
		`The sandbox keeps some files read-only, so git left them as they were. Do not commit them: restore them with "unsandboxed": true, which asks the user.`}
	hintGitConfig = hint{protocol.RefusalAccess, "the sandbox kept git from changing its config",
		`The sandbox keeps git's config read-only, so git set no upstream, remote, submodule or path of hooks, whatever else it says. ` +
			`If that is needed, run the part that sets it (such as git branch -u, or git submodule init) with "unsandboxed": true, which asks the user.`}
	hintHooks = hint{protocol.RefusalAccess, "the sandbox keeps git's hooks read-only",
		`The sandbox keeps git's hooks read-only. Leave that step out or, if the hook is the point, repeat it with "unsandboxed": true, which asks the user.`}
	hintLayer = hint{protocol.RefusalAccess, "a folder that is a mount point was not removed",
		`A mount point cannot be removed or renamed. If this is one of your folder's large ignored ones, repeat the command with "rm -rf FOLDER && " at its start, which can remove it.`}
	// pyenv's pip and rbenv's gem end every install with this step.
	hintShims = hint{protocol.RefusalAccess, "the sandbox keeps the version manager's shims read-only",
		`The sandbox keeps the version manager's shims read-only. Only its rehash failed, and the step before it stands. ` +
			`If a new program needs a shim, run the rehash with "unsandboxed": true, which asks the user.`}
	hintSigning = hint{protocol.RefusalSecret, "the sandbox hides signing keys",
		`The sandbox hides signing keys and their agents, so git made no commit or tag. Do not turn signing off: repeat it with "unsandboxed": true, which asks the user.`}
)

// What git says at the start of a line. The exit code may be another command's, or 0 all the same.
var (
	configComplaint  = lazy.Regexp(`(?m)^(?:error|fatal): could not (?:write|commit|lock) config file .*(?:resource busy|read-only file system|not permitted|permission denied)`)
	signingComplaint = lazy.Regexp(`(?m)^(?:error|fatal): (?:gpg failed to sign|failed to write commit object|unable to sign the tag)`)
)

// hintFor is zero unless the output suggests that the sandbox stood in the way. If nothing is known to have failed, that takes a complaint.
func (c command) hintFor(output string, failed bool) hint {
	if c.profile == nil {
		return hint{}
	}
	text := strings.ToLower(output)
	switch {
	case configComplaint().MatchString(text):
		return hintGitConfig
	case signingComplaint().MatchString(text):
		return hintSigning
	}
	if !failed {
		lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
			return !containsAny(line, offlineSigns) && !containsAny(line, refusalSigns) || !complaint().MatchString(line)
		})
		text = strings.Join(lines, "\n")
	}
	switch {
	case !failed && strings.Contains(text, "unable to unlink"):
		return hintGit
	case !c.profile.Network && containsAny(text, offlineSigns):
		return hintNetwork
	case strings.Contains(text, "env: cannot rehash: "):
		return hintShims
	case c.SeenAt != "" && strings.Contains(text, "resource busy") && containsAny(text, []string{"remove", "rmdir"}):
		return hintLayer
	case missesSecret(text):
		return hintSecret
	case containsAny(text, readOnlySigns) && strings.Contains(text, ".git/hooks/"):
		return hintHooks
	case containsAny(text, readOnlySigns) && c.namesHomesDotFile(text):
		return hintHome
	case containsAny(text, refusalSigns):
		return hintAccess
	}
	return hint{}
}

// namesHomesDotFile reports whether a text in lower case has a path such as those under which tools keep their state.
func (c command) namesHomesDotFile(text string) bool {
	outside := strings.ReplaceAll(text, strings.ToLower(c.Root)+"/", "")
	home := proc.Getenv(c.Env, "HOME")
	return home != "" && strings.Contains(outside, strings.ToLower(home)+"/.")
}

// missesSecret reports whether a line names a secret file that could not be opened.
func missesSecret(text string) bool {
	endsPath := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("'\"`‘’:,()", r) }
	for line := range strings.Lines(text) {
		failed := containsAny(line, refusalSigns) || containsAny(line, absenceSigns)
		if failed && slices.ContainsFunc(strings.FieldsFunc(line, endsPath), guard.Secret) {
			return true
		}
	}
	return false
}

// containsAny goes by the starts of words, since "ModuleNotFoundError" has ENOTFOUND in it.
func containsAny(text string, signs []string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool {
		for before, after, found := strings.Cut(text, sign); found; before, after, found = strings.Cut(after, sign) {
			if last, _ := utf8.DecodeLastRuneInString(before); !unicode.IsLetter(last) {
				return true
			}
		}
		return false
	})
}
