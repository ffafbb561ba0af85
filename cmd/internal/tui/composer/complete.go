package composer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"plato/cmd/internal/safetext"
	"plato/cmd/internal/tui/render"
)

const (
	maxChoices = 50
	menuRows   = 6
)

// Choice is something that the word at the cursor may become.
type Choice struct{ Text, Argument, About string }

// word is what has been typed of the word at the cursor.
func (c *Composer) word() string {
	before := c.beforeCursor()
	word := before[strings.LastIndexAny(before, " \n")+1:]
	if at := mentionStart.FindAllStringIndex(word, -1); at != nil && word[0] != '@' { // as in a script without spaces
		return word[at[len(at)-1][0]:]
	}
	return word
}

// WantsFiles reports whether a file is being named.
func (c *Composer) WantsFiles() bool { return strings.HasPrefix(c.word(), "@") }

// Completing reports whether the menu is open.
func (c *Composer) Completing() bool { return len(c.menu) > 0 }

// SetCommands sets what completion offers after a slash.
func (c *Composer) SetCommands(commands []Choice) {
	if !slices.Equal(commands, c.commands) {
		c.commands = commands
		c.suggest()
	}
}

// SetFiles sets what completion offers after an @.
func (c *Composer) SetFiles(files []string) {
	if !slices.Equal(files, c.files) {
		c.files = files
		c.suggest()
	}
}

// suggest fills the menu anew.
func (c *Composer) suggest() {
	c.menu, c.selected = nil, 0
	switch word := c.word(); {
	case strings.HasPrefix(word, "/") && word == c.area.Value() && c.Typed():
		for _, command := range c.commands {
			if strings.EqualFold(command.Text, word) {
				c.selected = len(c.menu)
			}
			if strings.HasPrefix(strings.ToLower(command.Text), strings.ToLower(word)) {
				c.menu = append(c.menu, command)
			}
		}
	case strings.HasPrefix(word, "@"):
		for _, file := range matching(c.files, word[1:]) {
			if strings.Contains(file, " ") {
				file = `"` + file + `"`
			}
			c.menu = append(c.menu, Choice{Text: "@" + file})
		}
	}
}

func (c *Composer) pressInMenu(key string) (used, send bool) {
	switch key {
	case "up", "ctrl+p":
		c.selected = (c.selected + len(c.menu) - 1) % len(c.menu)
	case "down", "ctrl+n":
		c.selected = (c.selected + 1) % len(c.menu)
	case "esc":
		c.menu = nil
	case "tab", "enter":
		word, choice := c.word(), c.menu[c.selected].Text
		for range []rune(word) {
			c.area, _ = c.area.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
		}
		if send = key == "enter" && (word[0] == '/' || word == choice); !send {
			choice += " "
		}
		c.area.InsertString(choice)
		c.menu = nil
	default:
		return false, false
	}
	return true, send
}

// Menu draws the choices.
func (c *Composer) Menu(theme *render.Theme, width int) []string {
	var rows []string
	first := max(c.selected-menuRows+1, 0)
	for i, choice := range c.menu[first:min(first+menuRows, len(c.menu))] {
		row := "  " + choice.Text
		if first+i == c.selected {
			row = theme.Accent.Bold(true).Render("▸ " + choice.Text)
		}
		row += " " + theme.Dim.Render(safetext.Line(choice.Argument))
		gap := strings.Repeat(" ", max(22-ansi.StringWidth(row), 2))
		rows = append(rows, render.Fit(row+gap+theme.Dim.Render(safetext.Line(choice.About)), width))
	}
	return rows
}

// matching returns the files that have the query's letters in order, the best first.
func matching(files []string, query string) []string {
	type match struct {
		file string
		rank int
	}
	var matches []match
	query = strings.ToLower(query)
	for _, file := range files {
		switch lower := strings.ToLower(file); {
		case strings.HasPrefix(lower, query), strings.HasPrefix(path.Base(lower), query):
			matches = append(matches, match{file, 0})
		case strings.Contains(lower, query):
			matches = append(matches, match{file, 1})
		case scattered(lower, query):
			matches = append(matches, match{file, 2})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.rank-b.rank, len(a.file)-len(b.file)) })
	var best []string
	for _, m := range matches[:min(len(matches), maxChoices)] {
		best = append(best, m.file)
	}
	return best
}

func scattered(text, letters string) bool {
	for _, letter := range letters {
		var found bool
		if _, text, found = strings.Cut(text, string(letter)); !found {
			return false
		}
	}
	return true
}
