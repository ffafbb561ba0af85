package command

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"plato/protocol"
)

// The help of flags that several commands have.
const (
	SessionUsage  = "of the session `ID` (default: the latest)"
	ReasonUsage   = "say why in `TEXT`, for plato audit"
	DetachUsage   = "print the run's id and leave it running"
	JSONUsage     = "print the daemon's result as JSON"
	ProviderUsage = "ask the provider `NAME`; plato models --all lists them"
	EffortNames   = "none, minimal, low, medium, high, xhigh or max"
	ModeNames     = "locked, suggesting or autonomous"
)

// ConfigFlag declares --config, and returns what gives its path as the daemon should read it.
func ConfigFlag(flags *pflag.FlagSet) func() string {
	flags.String("config", "", "read the config from `FILE` first")
	return func() string { return ConfigPath(flags) }
}

// HostsFlag declares --allow-hosts.
func HostsFlag(flags *pflag.FlagSet, hosts *[]string) {
	flags.StringSliceVar(hosts, "allow-hosts", nil, "let commands reach `HOSTS` unasked, such as registries,github.com")
}

// ExternalFlag declares --external-sandbox.
func ExternalFlag(flags *pflag.FlagSet, value *bool) {
	flags.BoolVar(value, "external-sandbox", false, "this machine is the sandbox: run commands unconfined")
}

// DraftFlag declares --draft.
func DraftFlag(flags *pflag.FlagSet, value *bool) {
	flags.BoolVar(value, "draft", false, "work unasked in a copy of the workspace, for plato land")
}

// VerifyFlag declares --verify.
func VerifyFlag(flags *pflag.FlagSet, commands *[]string) {
	flags.StringArrayVar(commands, "verify", nil, "finish only once `COMMAND` passes; repeatable")
}

// ConfigPath is the value of --config, as the daemon should read it.
func ConfigPath(flags *pflag.FlagSet) string {
	path, _ := flags.GetString("config") // empty for a command without the flag
	// A file that is not under the current folder is left for the daemon to find in the workspace.
	if _, err := os.Lstat(path); err == nil && !flags.Changed("via") {
		if whole, err := filepath.Abs(path); err == nil {
			return whole
		}
	}
	return path
}

// ParseMode takes an empty word for no mode.
func ParseMode(word string) (protocol.Mode, error) {
	mode := protocol.Mode(strings.ToLower(word))
	if mode != "" && !mode.Valid() {
		return "", Usagef("the mode must be %s, not %q", ModeNames, word)
	}
	return mode, nil
}

// ChooseEffort checks the value of --effort.
func ChooseEffort(effort *protocol.Effort) error {
	return Choose("--effort", effort, protocol.Efforts()...)
}

// Choose puts a word into lower case, and checks that it is empty or one of the choices.
func Choose[T ~string](name string, word *T, choices ...T) error {
	typed := *word
	if *word = T(strings.ToLower(string(typed))); *word == "" || slices.Contains(choices, *word) {
		return nil
	}
	var names []string
	for _, choice := range choices[:len(choices)-1] {
		names = append(names, string(choice))
	}
	return Usagef("%s must be %s or %s, not %q", name, strings.Join(names, ", "), choices[len(choices)-1], typed)
}
