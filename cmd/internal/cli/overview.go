package cli

import (
	"fmt"
	"slices"
	"strings"

	"plato/cmd/internal/cli/runs"
)

// The commands and the flags of a run that the overview describes. It only names the others.
const (
	everydayCommands = "diff undo drafts land sessions attach resume approve login doctor"
	everydayFlags    = "continue steer yolo draft verify model file detach"
)

// otherFlags holds the rest of a run's flags, each row under its title.
var otherFlags = [][2]string{
	{"Sessions", "--session --queue --tui"},
	{"Safety", "--mode --allow-hosts --external-sandbox"},
	{"The model", "--provider --effort --config"},
	{"Input", "--image --command"},
	{"Output", "--json --output-schema --quiet --verbose"},
	{"The daemon", "--workspace --via --version"},
}

const introduction = `Plato is a coding agent whose runs outlive the terminal.

Usage:
  plato                               open the chat
  plato "why does the build fail?"    ask a question; piped input joins it
  plato -c "fix it"                   go on in the same session
  plato --draft "fix the flaky test"  hand a task over, to land it later
  plato COMMAND [flags] [ARGS]
`

const (
	commandRow = "  %-12s%s\n"
	groupRow   = "  %-17s%s\n"
)

func overview() string {
	var out strings.Builder
	out.WriteString(introduction + "\nEveryday commands:\n")
	everyday := strings.Fields(everydayCommands)
	for _, name := range everyday {
		cmd, _ := lookup(commands(), name)
		fmt.Fprintf(&out, commandRow, name, cmd.Summary)
	}
	out.WriteString("\nEveryday flags:\n" + flagRows(slices.DeleteFunc(options(runs.Run), func(o option) bool {
		return !slices.Contains(strings.Fields(everydayFlags), o.long)
	})))
	out.WriteString("\nMore commands (plato help --all describes them):\n")
	for _, g := range groups() {
		var names []string
		for _, cmd := range g.commands {
			if !slices.Contains(everyday, cmd.Name) {
				names = append(names, cmd.Name)
			}
		}
		title := g.title
		for row := range slices.Chunk(names, 7) {
			fmt.Fprintf(&out, groupRow, title, strings.Join(row, " "))
			title = ""
		}
	}
	out.WriteString("\nMore flags (plato help run describes them):\n")
	for _, row := range otherFlags {
		fmt.Fprintf(&out, groupRow, row[0], row[1])
	}
	out.WriteString("\nplato COMMAND --help explains a command and its flags.\n")
	return out.String()
}

func allCommands() string {
	var out strings.Builder
	for _, g := range groups() {
		out.WriteString(g.title + ":\n")
		for _, cmd := range g.commands {
			fmt.Fprintf(&out, commandRow, cmd.Name, cmd.Summary)
		}
		out.WriteString("\n")
	}
	out.WriteString(aboutIDs + "\n")
	return out.String()
}
