package policy

import (
	"path"
	"slices"
	"strings"

	"plato/protocol"
)

// andRegistries ends a grant of prefixes that also allows the package registries. It is stored, so it never changes.
const andRegistries = ", and " + wordNetwork + " registries"

// projectTools are the prefixes by which each tool installs, builds, tests and lints a project.
// Yarn and Bun get no families of scripts, since their "run" also takes a program or a file.
var projectTools = []string{
	"npm install; npm i; npm ci; npm test; node --test; npm run test*; npm run build*; npm run lint*",
	"pnpm install; pnpm i; pnpm test; pnpm build; pnpm lint; pnpm run test*; pnpm run build*; pnpm run lint*",
	"yarn install; yarn test; yarn build; yarn lint; yarn run test; yarn run build; yarn run lint",
	"bun install; bun test; bun run test; bun run build; bun run lint",
	"go mod download; go mod tidy; go build; go test; go vet; gofmt",
	"cargo fetch; cargo build; cargo check; cargo test; cargo clippy; cargo fmt",
	"uv sync; uv build; uv run pytest; uv run python -m pytest; uv run ruff; uv run mypy",
	"poetry install; poetry build; poetry run pytest; poetry run ruff; poetry run mypy",
	"hatch test; hatch run test; hatch run pytest; hatch fmt; hatch build",
	pythonTools + "; " + activation,
}

const (
	pythonTools = "pip install; pytest; ruff; mypy; python -m pip install; python -m pytest; python3 -m pip install; python3 -m pytest"
	// activation in a grant stands for all the usual ways to make and use a project's virtual environment. It is stored, so it never changes.
	activation = "source .venv/bin/activate"
)

var environments = []string{".venv", "venv", "./.venv", "./venv"}

// spelledOut adds those ways to a grant's prefixes.
func spelledOut(prefixes []string) []string {
	if !slices.Contains(prefixes, activation) {
		return prefixes
	}
	modules := []string{"python -m ruff", "python -m mypy", "python3 -m ruff", "python3 -m mypy"}
	all := slices.Concat(prefixes, modules, []string{"pip3 install"})
	for _, folder := range environments {
		all = append(all, "source "+folder+"/bin/activate", ". "+folder+"/bin/activate", "python -m venv "+folder, "python3 -m venv "+folder)
		for _, prefix := range slices.Concat(prefixes, modules) {
			if slices.Contains(strings.Split(pythonTools, "; "), prefix) || slices.Contains(modules, prefix) {
				all = append(all, folder+"/bin/"+prefix)
			}
		}
	}
	return all
}

// withToolchain adds the widest rule for a command of a project's tool: all of that tool's everyday
// commands, the line's other prefixes, and the registries. It is offered only if it would allow the call.
// A line that sets a project up may also name packages: the approval covers those, this once.
func (p Policy) withToolchain(decision Decision, call Call) Decision {
	if decision.Decision != protocol.VerdictRequireApproval || p.Mode != protocol.ModeSuggesting || !p.Sandbox().Holds {
		return decision
	}
	script := parse(call.Command)
	_, rest, _ := p.cover(p.permissions(call), script.plain)
	first := slices.IndexFunc(rest, func(c command) bool { return toolchainOf(unwrapped(c.words)) != nil })
	rule := wordCommand + " "
	switch {
	case first >= 0:
		rule += strings.Join(toolchainOf(unwrapped(rest[first].words)), "; ")
		if others := p.granting(rule).prefixes(call, script); len(others) <= maxPrefixes {
			rule = strings.Join(append([]string{rule}, others...), "; ")
		}
	case decision.NewHosts: // as for "make test", which then asks only once
		own := p.prefixes(call, script)
		if len(own) == 0 || len(own) > maxPrefixes {
			return decision
		}
		rule += strings.Join(own, "; ")
	default:
		return decision
	}
	opens := p.offersRegistries()
	if opens {
		rule += andRegistries
	}
	granted := p.granting(rule)
	if granted.anyPackage = len(rest) > 1; slices.Contains(decision.Options(), rule) || granted.judgeReach(call).Decision != protocol.VerdictAllow {
		return decision
	}
	if named := p.registryNames(); opens && !strings.Contains(decision.Reason, named) {
		decision.Reason += registriesAre + named
	}
	decision.Wider = append(slices.Clip(decision.Wider), rule)
	return decision
}

// toolchainOf gives the prefixes of the toolchain that a command belongs to, in the folder that it names, as in ".venv/bin/pytest".
func toolchainOf(words []string) []string {
	folder, program := path.Split(words[0])
	if !bareWord().MatchString(words[0]) {
		return nil
	}
	for _, toolchain := range projectTools {
		prefixes := strings.Split(toolchain, "; ")
		if startsWithAny(words, spelledOut(prefixes)) {
			return prefixes
		}
		if prefixes = slices.DeleteFunc(prefixes, func(prefix string) bool { return prefix == activation }); startsWithAny(append([]string{program}, words[1:]...), prefixes) {
			for i := range prefixes {
				prefixes[i] = folder + prefixes[i]
			}
			return prefixes
		}
	}
	return nil
}

func startsWithAny(words, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return hasPrefix(words, strings.Fields(prefix)) })
}

// addsEnvironments reports whether a further folder follows that of "-m venv", which --clear would empty.
func addsEnvironments(prefix, words []string) bool {
	return len(prefix) == 4 && prefix[2] == "venv" && !all(words[len(prefix):], func(word string) bool { return strings.HasPrefix(word, "-") && word != "--" })
}

// addsPackages reports whether what follows an install's prefix names anything but the project, its lists of requirements and Python's own tools.
// Any package can run a script, so a grant that covered those would allow anything.
func addsPackages(prefix, words []string) bool {
	if last := prefix[len(prefix)-1]; len(prefix) < 2 || last != "install" && last != "i" || !installs(strings.Join(prefix, " ")) {
		return false
	}
	for i := len(prefix); i < len(words); i++ {
		word := words[i]
		isProject := word == "." || strings.HasPrefix(word, ".[")
		isList := words[i-1] == "-r" && strings.HasSuffix(word, ".txt") && !strings.Contains(word, ":")
		isTool := slices.Contains([]string{"pip", "pytest", "ruff", "mypy"}, word)
		suitsPip := strings.HasSuffix(prefix[len(prefix)-2], "pip") && (isList || isTool)
		if !isProject && !suitsPip && (!strings.HasPrefix(word, "-") || strings.ContainsAny(word, ":/")) {
			return true
		}
	}
	return false
}
