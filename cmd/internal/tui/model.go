package tui

import (
	"context"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"plato/cmd/internal/link"
	"plato/cmd/internal/tui/composer"
	"plato/cmd/internal/tui/render"
	"plato/protocol"
)

const (
	spinEvery = 100 * time.Millisecond
	// restFor is how long a question is on the screen before a key can answer it. Until then, keys were meant for something else.
	restFor = 400 * time.Millisecond

	plain protocol.Tone = ""
)

type model struct {
	ctx        context.Context
	link       *link.Link
	configPath string
	hosts      []string // --allow-hosts
	external   bool     // --external-sandbox
	verify     []string // the checks of each run
	first      tea.Cmd
	post       func(tea.Msg) // from any goroutine

	*session
	composer  *composer.Composer
	panel     panel
	shell     *shell // the user's own command, while it runs
	templates []protocol.Command
	jobs      background

	// front is the panel or the approval that is in view, and rested says that it has been for [restFor].
	front  front
	rested bool

	theme         *render.Theme
	width, height int
	// flash answers the last key, and goes with the next.
	flash string
	// naming is set while a file is being named, for which the list of files is read once.
	naming                     bool
	spinning, blurred, leaving bool
}

// step is the rest of some work, once its waiting is over.
type step func() tea.Cmd

func newModel(ctx context.Context, l *link.Link, configPath string) *model {
	m := &model{ctx: ctx, link: l, configPath: configPath, composer: composer.New()}
	m.session = newSession()
	m.offerCommands()
	// Until the terminal names its background, if it ever does.
	colours := os.Getenv("COLORFGBG")
	m.theme = render.NewTheme(!strings.HasSuffix(colours, ";15") && !strings.HasSuffix(colours, ";7"))
	return m
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, m.first) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case step:
		cmd = msg()
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.MouseMsg:
		m.point(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		m.composer.Arrange(m.theme, m.width, max(m.height/3, 1))
	case tea.BackgroundColorMsg:
		m.theme = render.NewTheme(msg.IsDark())
		m.composer.Arrange(m.theme, m.width, max(m.height/3, 1))
	case tea.FocusMsg:
		m.blurred, cmd = false, tea.RequestBackgroundColor
	case tea.BlurMsg:
		m.blurred = true
	}
	if m.leaving && len(m.outbox) == 0 {
		return m, tea.Quit
	}
	return m, tea.Batch(cmd, m.spin(), m.rest(), m.pageBack(), m.watchJobs())
}

type front struct {
	panel    panel
	approval *protocol.PendingApproval
	since    time.Time
}

func (m *model) rest() tea.Cmd {
	if m.front.panel == m.panel && m.front.approval == m.approval.pending {
		return nil
	}
	shown := front{m.panel, m.approval.pending, time.Now()}
	m.front, m.rested = shown, false
	return m.after(restFor, func() tea.Cmd {
		m.rested = m.rested || m.front == shown
		return nil
	})
}

// after takes a step later, unless another session has been opened by then.
func (m *model) after(wait time.Duration, then step) tea.Cmd {
	due := time.After(wait)
	return await(m, func() (time.Time, error) { return <-due, nil }, func(time.Time, error) tea.Cmd { return then() })
}

// spin keeps frames coming while something is under way, and only then.
func (m *model) spin() tea.Cmd {
	if _, moving := m.activity(); m.spinning || !moving {
		return nil
	}
	m.spinning = true
	return tea.Tick(spinEvery, func(time.Time) tea.Msg {
		return step(func() tea.Cmd {
			m.spinning = false
			return nil
		})
	})
}

// await does work off the main goroutine. Its outcome is dropped if another session has been opened since.
func await[R any](m *model, work func() (R, error), then func(R, error) tea.Cmd) tea.Cmd {
	s := m.session
	return func() tea.Msg {
		result, err := work()
		return step(func() tea.Cmd {
			if m.session != s {
				return nil
			}
			return then(result, err)
		})
	}
}

// try sends a request that is safe to repeat.
func try[P, R any](m *model, method protocol.Method[P, R], params P, then func(R, error) tea.Cmd) tea.Cmd {
	return await(m, func() (R, error) { return link.Call(m.ctx, m.link, method, params) }, then)
}

// call is [try], and shows a refusal.
func call[P, R any](m *model, method protocol.Method[P, R], params P, then func(R) tea.Cmd) tea.Cmd {
	return try(m, method, params, orFail(m, then))
}

// callOnce is [call] for a request that is not safe to repeat.
func callOnce[P, R any](m *model, method protocol.Method[P, R], params P, then func(R) tea.Cmd) tea.Cmd {
	return await(m, func() (R, error) { return link.CallOnce(m.ctx, m.link, method, params) }, orFail(m, then))
}

func orFail[R any](m *model, then func(R) tea.Cmd) func(R, error) tea.Cmd {
	return func(result R, err error) tea.Cmd {
		if err != nil {
			return m.note(protocol.ToneBad, err.Error())
		}
		if then == nil {
			return nil
		}
		return then(result)
	}
}

// note adds a notice, and brings it into view.
func (m *model) note(tone protocol.Tone, text string) tea.Cmd {
	m.log.Put(protocol.ViewItem{Kind: protocol.ItemNotice, Tone: tone, Text: text})
	m.log.ToEnd()
	return nil
}

// warn says each thing once, also if the view has it too.
func (m *model) warn(warnings ...string) {
	for _, warning := range warnings {
		if !m.warned[warning] {
			m.warned[warning] = true
			m.note(protocol.ToneWarning, warning)
		}
	}
}
