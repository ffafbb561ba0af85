package policy

import (
	"regexp"
	"slices"
	"strings"

	"plato/daemon/internal/host/lazy"
	"plato/daemon/internal/safety/egress"
	"plato/protocol"
)

// wordNetwork starts a grant of hosts, as in "network a.example, b.example". It is stored, so it never changes.
const wordNetwork = "network"

const registriesAre = ". The package registries are "

// packageManagers are the programs for which the registries are offered in place of the whole network.
var packageManagers = strings.Fields("npm npx pnpm yarn bun bunx pip pip3 uv uvx poetry pipenv go cargo mvn mvnw gradle gradlew")

// StandingHosts are those that commands reach without a question: the config's and the granted ones.
func (p Policy) StandingHosts() egress.List {
	if !p.Contract.allowsHosts() {
		return nil
	}
	hosts := p.Hosts
	for _, grant := range p.Grants {
		if entries, found := strings.CutPrefix(grant.Rule, wordNetwork+" "); found {
			hosts = hosts.With(egress.ListOf(strings.Split(entries, ","))...)
		} else if grant.Pattern && strings.HasSuffix(grant.Rule, andRegistries) {
			hosts = hosts.With(egress.Registries)
		}
	}
	return hosts
}

func (p Policy) registries() egress.List {
	if p.Registries == nil {
		return nil
	}
	return p.Registries()
}

// registryNames leaves out which of them may be private, as all are that the user has named.
func (p Policy) registryNames() string {
	var names egress.List
	for _, host := range p.registries() {
		host.Private = false
		names = names.With(host)
	}
	return names.String()
}

// allowsHosts is wider than the action for the network: a task that builds has to fetch, and the user has named from where.
func (c *Contract) allowsHosts() bool {
	return c.Allows(ActionNetwork) || c.Allows(ActionEdit) && !slices.Contains(c.Forbidden, ActionNetwork)
}

// judgeReach decides a command, and which hosts it reaches.
func (p Policy) judgeReach(call Call) Decision {
	decision := p.judge(call)
	if !call.Network && !call.Insists && len(call.Hosts) == 0 && decision.Sandbox == protocol.SandboxWorkspace && p.mayFetch(call.Command) {
		return p.withRegistries(decision, call)
	}
	if !call.Network || call.Insists || call.Unsandboxed || !p.Sandbox().Present {
		return p.withHosts(decision, call)
	}
	// Models ask for the whole network by habit. Where that alone would stop a command, it is tried with the standing hosts.
	narrow, standing := call, p.StandingHosts()
	narrow.Network, narrow.Hosts = false, standing
	firstInstall, denied := !standing.Covers(egress.Registries) && installs(call.Command), decision.Decision == protocol.VerdictDeny
	if firstInstall && denied {
		narrow.Hosts = standing.With(egress.Registries)
	}
	if tried := p.judge(narrow); len(narrow.Hosts) > 0 && (tried.Decision == protocol.VerdictAllow || denied) {
		tried.Narrowed = true
		return p.withHosts(tried, narrow)
	}
	switch {
	case firstInstall:
		decision.offer(wordNetwork + " " + egress.Registries.String())
		decision.Reason += registriesAre + p.registryNames()
	case denied && p.Contract.allowsHosts() && !p.Contract.Allows(ActionNetwork):
		decision.Reason += `. A command that needs only some hosts can name them in "hosts" instead`
	}
	return decision
}

func installs(command string) bool {
	return slices.ContainsFunc(parse(command).commands, func(words []string) bool {
		return len(words) > 0 && slices.Contains(packageManagers, programName(words[0])) || len(words) > 2 && words[1] == "-m" && words[2] == "pip"
	})
}

// fetching matches the commands that are sure to need a registry.
var fetching = lazy.Regexp(`^((npm|pnpm|yarn|bun) (install|i|ci|add|update)|(pip3?|python3? -m pip|uv pip|poetry|pipenv) install|` +
	`(uv|poetry) (add|sync|lock)|go (get|mod (download|tidy))|cargo (add|fetch|update))( |$)`)

// buildingGo matches what may have Go fetch the modules that it lacks.
var buildingGo = lazy.Regexp(`^(go (build|test|vet|run|generate)|golangci-lint run|make|just)( |$)`)

// firstBuilds has the tools that fetch as they go, by the folder that shows that they have done so. Under "" are those that leave none.
var firstBuilds = map[string]func() *regexp.Regexp{
	"target":  lazy.Regexp(`^(cargo (build|check|test|run|clippy)|mvnw?)( |$)`),
	".gradle": lazy.Regexp(`^gradlew?( |$)`),
	".venv":   lazy.Regexp(`^uv run `),
	".tox":    lazy.Regexp(`^tox( |$)`),
	".nox":    lazy.Regexp(`^nox( |$)`),
	"":        lazy.Regexp(`^(uvx|hatch (run|test|fmt))( |$)`),
}

// routineFetch follows many an edit, and then mostly finds all that it needs in the cache.
const routineFetch = "go mod tidy"

func (p Policy) mayFetch(line string) bool {
	commands := onlineCommands(line)
	for folder, tool := range firstBuilds {
		if slices.ContainsFunc(commands, tool().MatchString) && (folder == "" || p.Lacks != nil && p.Lacks(folder)) {
			return true
		}
	}
	return slices.ContainsFunc(commands, fetching().MatchString) || slices.ContainsFunc(commands, p.mustFetch)
}

func (p Policy) mustFetch(command string) bool {
	return fetching().MatchString(command) && command != routineFetch || buildingGo().MatchString(command) && p.LacksModules != nil && p.LacksModules()
}

// onlineCommands spells a line's commands, but for those that are told to stay offline.
func onlineCommands(line string) (commands []string) {
	for _, words := range parse(line).commands {
		if words = unwrapped(words); !givesAny(words, "--offline", "--no-index") {
			commands = append(commands, strings.Join(append([]string{programName(words[0])}, words[1:]...), " "))
		}
	}
	return commands
}

// withRegistries has an install ask for the registries if it must ask anyway, which spares a second question,
// or if only the mode allows it and a person will answer, which spares a failure. With nobody there, a question
// would stop an install that the caches could serve.
func (p Policy) withRegistries(decision Decision, call Call) Decision {
	wouldFail := p.Attended && !p.Check && decision.Rule == modeRule(protocol.ModeAutonomous) && slices.ContainsFunc(onlineCommands(call.Command), p.mustFetch)
	if (decision.Decision == protocol.VerdictRequireApproval || wouldFail) && p.offersRegistries() {
		call.Hosts = egress.List{egress.Registries}
	}
	decision = p.withHosts(decision, call)
	decision.Installs = decision.Hosts.Covers(egress.Registries)
	return decision
}

// offersRegistries reports whether there are registries to offer. A user who has allowed any has picked among them.
func (p Policy) offersRegistries() bool {
	registries := p.registries()
	return p.Contract.allowsHosts() && len(registries) > 0 && len(p.StandingHosts().Resolve(p.registries).Lacks(registries)) == len(registries)
}

// withHosts has a call ask for the hosts that it names and that are not allowed yet.
func (p Policy) withHosts(decision Decision, call Call) Decision {
	switch {
	case decision.Decision == protocol.VerdictDeny || decision.Sandbox == protocol.SandboxNone || call.Network:
		return decision
	case len(call.Hosts) > 0 && !p.Contract.allowsHosts():
		refusal := deny("task envelope", p.Contract.breach(Call{Network: true}))
		refusal.Effect = decision.Effect
		return refusal
	case len(call.Hosts) == 0 && decision.Sandbox == protocol.SandboxReadOnly && p.Contract.Allows(ActionEdit):
		return decision // it goes unasked because it can do nothing but read
	}
	standing := p.StandingHosts().Resolve(p.registries)
	decision.Hosts = standing.With(call.Hosts...).Resolve(p.registries)
	missing := standing.Lacks(call.Hosts)
	if len(missing) == 0 {
		if decision.Reason != "" && len(standing) > 0 {
			decision.Reason += ", and reach the hosts that you allow"
		}
		return decision
	}
	reason := "the command asks to reach " + missing.String()
	if missing.Covers(egress.Registries) {
		reason += " (" + p.registryNames() + ")"
	}
	if decision.Reason != "" {
		reason += "; " + decision.Reason
	}
	decision.Decision, decision.Rule, decision.Reason, decision.NewHosts = protocol.VerdictRequireApproval, "network hosts", reason, true
	rules := []string{wordNetwork + " " + missing.String()}
	if len(p.registries().Lacks(missing)) == 0 {
		rules = append(rules, wordNetwork+" "+egress.Registries.String())
	}
	decision.offer(rules...)
	return decision
}

// offer sets the rules that a person may save, the narrowest first.
func (d *Decision) offer(rules ...string) { d.Grant, d.Wider = rules[0], rules[1:] }
