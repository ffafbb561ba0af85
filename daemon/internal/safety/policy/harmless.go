package policy

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"plato/daemon/internal/host/lazy"
)

var (
	// harmlessSetting matches the variables that say how a program is to print, with values that name no file or program.
	harmlessSetting = lazy.Regexp(`^((CI|NO_COLOR|FORCE_COLOR|CLICOLOR|CLICOLOR_FORCE|PY_COLORS|CARGO_TERM_COLOR|COLUMNS|LINES|` +
		`PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|RUST_BACKTRACE)=\w*|TERM=dumb|TZ=UTC|(GIT_)?PAGER=cat|(LANG|LC_ALL)=(C|C\.UTF-8|en_US\.UTF-8))$`)
	// sourcePath has pytest find the project's own code, which it runs anyway.
	sourcePath = lazy.Regexp(`^PYTHONPATH=(\.|(\./)?(src|lib))(:(\.|(\./)?(src|lib|tests)))*$`)
	duration   = lazy.Regexp(`^\d+(\.\d+)?[smh]?$`)
)

// isHarmless takes the words of the command that a variable is set for.
func isHarmless(assign *syntax.Assign, words []string) bool {
	if assign.Name == nil || assign.Append || assign.Naked || assign.Index != nil || assign.Array != nil {
		return false
	}
	setting := assign.Name.Value + "="
	if assign.Value != nil {
		setting += literal(assign.Value)
	}
	return harmlessSetting().MatchString(setting) || sourcePath().MatchString(setting) && isPytest(unwrapped(words))
}

func isPytest(words []string) bool {
	program := path.Base(words[0])
	return program == "pytest" || strings.HasPrefix(program, "python") && hasPrefix(words[1:], []string{"-m", "pytest"})
}

// unwrapped drops each leading "timeout 60" and "env CI=1".
func unwrapped(words []string) []string {
	for len(words) > 2 {
		switch {
		case words[0] == "timeout" && duration().MatchString(words[1]):
			words = words[2:]
		case words[0] == "env" && harmlessSetting().MatchString(words[1]):
			for words = words[2:]; len(words) > 1 && harmlessSetting().MatchString(words[0]); {
				words = words[1:]
			}
		default:
			return words
		}
	}
	return words
}
