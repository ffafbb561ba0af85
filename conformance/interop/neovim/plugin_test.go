//go:build interop

package neovim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"plato/conformance/internal/harness"
	"plato/conformance/scripted"
)

// obey writes the files that "write A B" names, one after the other, and repeats the last result. It echoes all else.
func obey(request *scripted.Request) scripted.Reply {
	words, step := strings.Fields(request.Question()), request.Step()
	switch {
	case words[0] != "write":
		return scripted.Reply{Text: "echo " + request.Question()}
	case step+1 < len(words):
		return scripted.Reply{Text: "Writing.", Calls: []scripted.Call{harness.Call("file.write", "path", words[step+1], "content", "new\n")}}
	}
	return scripted.Reply{Text: "Result: " + request.Results()[0].Text}
}

func TestAsksAboutASelectionAndStartsTheDaemon(t *testing.T) {
	e := newSite(t, obey)
	// The workspace is above the current folder, and its socket is not at the standard path, which is too long.
	e.Root = filepath.Join(e.Dir, "Ünï "+strings.Repeat("Long_", 30))
	e.must(os.MkdirAll(filepath.Join(e.Root, ".git"), 0o700))
	e.must(os.Mkdir(filepath.Join(e.Root, "sub"), 0o700))
	e.Env["LATIN_1"] = "caf\xe9"
	e.write("sub/a.txt", "one\ntwo\nthree\nfour\n")
	e.launch().press(":cd sub<CR>:edit a.txt<CR>jA unsaved 語<Esc>Vj:Plato ask what is 100% | this?<CR>")

	shown := e.sees(session, "· finished")
	for _, part := range []string{"> what is 100% | this?\n> [a.txt:2-3]\n", "two unsaved 語\nthree\n"} {
		if !strings.Contains(shown, part) || strings.Contains(shown, "four") {
			t.Errorf("want %q, and only the selected lines, in:\n%s", part, shown)
		}
	}
	e.is("bufname()", "a.txt")
	e.press(":Plato say and then?<CR>")
	e.sees(session, "· finished\n\n> and then?\n\necho and then?\n· finished")
}

func TestGrantsADiffAndReloadsOnlyUnmodifiedBuffers(t *testing.T) {
	e := newSite(t, obey)
	e.write("a.txt", "old\n")
	e.write("b.txt", "old\n")
	e.launch().press(":edit b.txt<CR>Amine<Esc>:edit a.txt<CR>:Plato ask write a.txt b.txt<CR>")
	e.sees(approval, "-old\n+new")
	e.press("<C-W>jgy")
	e.sees(approval, "b.txt")
	e.press(":Plato grant session<CR>")
	e.sees(session, "· finished")
	e.sees(session, "granted by neovim")
	e.is(approval, "")
	e.is(`getbufline("a.txt", 1)[0] .. " " .. getbufline("b.txt", 1)[0]`, "new oldmine")
	if grants := e.Run("plato", "grants").Stdout; !strings.Contains(grants, "b.txt") || strings.Contains(grants, "a.txt") {
		t.Errorf("want a grant for b.txt alone, got:\n%s", grants)
	}
	e.press(":Plato diff<CR>")
	e.sees(diff, "a.txt\n@@ -1 +1 @@\n-old\n+new")
}

func TestDeniesWithAReason(t *testing.T) {
	e := newSite(t, obey).launch()
	e.press(":Plato ask write a.txt<CR>")
	e.sees(approval, "+new")
	e.press(":Plato deny not today<CR>")
	_, answer, _ := strings.Cut(e.sees(session, "· finished"), "Result: ")
	if !strings.Contains(answer, "not today") || e.exists("a.txt") {
		t.Errorf("the model was told %q; the file exists: %v", answer, e.exists("a.txt"))
	}
}

func TestSharesASessionWithTheTerminal(t *testing.T) {
	e := newSite(t, obey).launch()
	e.plato("run", "--detach", "write a.txt")
	e.press(":Plato watch<CR>")
	e.sees(approval, "a.txt")
	e.plato("approve")
	e.is(approval, "")
	e.plato("attach")
	e.plato("--continue", "from the terminal")
	e.sees(session, "· finished\n\n> from the terminal\n\necho from the terminal\n· finished")
}

func TestGrantsAndStopsAsking(t *testing.T) {
	e := newSite(t, obey)
	e.launch().press(":Plato ask write a.txt b.txt<CR>")
	e.sees(approval, ":Plato grant auto")
	e.press(":Plato grant auto<CR>")
	e.sees(session, "· finished")
	if !e.exists("b.txt") {
		t.Error("the second write did not go ahead")
	}
}

func TestGrantsAWiderRuleByItsNumber(t *testing.T) {
	e := newSite(t, obey)
	e.launch().press(":Plato ask write a.txt b.txt<CR>")
	e.sees(approval, "session 2, or workspace 2, allows all that matches: file.write **")
	e.press(":Plato grant workspace 2<CR>")
	e.sees(session, "· finished")
	if grants := e.Run("plato", "grants").Stdout; !strings.Contains(grants, "workspace     all that matches file.write **") {
		t.Errorf("want a grant for all edits, got:\n%s", grants)
	}
}

func TestGrantsOnlyWhatIsOnScreen(t *testing.T) {
	e := newSite(t, obey).launch()
	e.press(":Plato ask write a.txt b.txt<CR>")
	e.sees(approval, "a.txt")
	e.press(":Plato grant")
	e.is("getcmdline()", "Plato grant")
	e.plato("approve")
	e.sees(session, "file.write b.txt")
	e.press("<CR>")
	e.sees(messages, "read the call that waits")
	e.sees(approval, "b.txt")

	e.press("<C-W>jq:messages clear<CR>:Plato grant<CR>")
	e.sees(approval, "b.txt")
	e.press(":Plato cancel<CR>")
	e.sees(session, "· canceled")
	e.is(approval, "")
	if e.exists("b.txt") {
		t.Error("a call was granted unseen")
	}
}

func TestSteersARun(t *testing.T) {
	e := newSite(t, obey).launch()
	e.press(":Plato ask write a.txt b.txt<CR>")
	e.sees(approval, "a.txt")
	e.press(":Plato say that is enough<CR>")
	e.sees(messages, "joins the run")
	e.press(":Plato grant<CR>")
	if shown := e.sees(session, "> that is enough\n\necho that is enough\n· finished"); strings.Count(shown, "· finished") != 1 {
		t.Errorf("want one run, got:\n%s", shown)
	}
}

func TestPicksUpAfterTheDaemonIsKilled(t *testing.T) {
	e := newSite(t, obey)
	daemon, err := e.Start()
	e.must(err)
	e.launch().press(":Plato ask write a.txt<CR>")
	e.sees(approval, "+new")
	daemon.Kill()
	e.press(":Plato grant<CR>")
	if shown := e.sees(session, "· finished"); strings.Count(shown, "Writing.") != 1 || !e.exists("a.txt") {
		t.Errorf("want the file, and each event once, got:\n%s", shown)
	}
}

func TestFollowsTheSessionAcrossARestartWhileIdle(t *testing.T) {
	e := newSite(t, obey).launch()
	e.press(":Plato ask first<CR>")
	e.sees(session, "· finished")
	e.plato("stop")
	e.plato("--continue", "second")
	e.is(session, "> first\n\necho first\n· finished\n\n> second\n\necho second\n· finished\n")
}

func TestResumesAnAnswerThatWasCutOff(t *testing.T) {
	e := newSite(t, scripted.Sequence(scripted.Reply{Text: "Half an", Hang: true}, scripted.Reply{Text: "A whole answer."}))
	daemon, err := e.Start()
	e.must(err)
	e.launch().press(":Plato ask why?<CR>")
	e.sees(session, "Half an")
	daemon.Kill()
	e.sees(session, "Half an\n· interrupted")
	e.press(":Plato resume<CR>")
	e.is(session, "> why?\n\nA whole answer.\n· finished\n")
}

func TestRetriesAndNamesASilentModel(t *testing.T) {
	e := newSite(t, scripted.Sequence(scripted.Reply{Status: 401, Body: "bad key"}, scripted.Reply{Hang: true})).launch()
	e.press(":Plato ask why?<CR>")
	e.sees(session, ":Plato retry")
	e.press(":Plato retry<CR>")
	const marks = `string(nvim_buf_get_extmarks(bufnr("plato://session"), nvim_create_namespace("plato.waiting"), 0, -1, {"details": v:true}))`
	e.sees(marks, "waiting for scripted (")
	e.press(":Plato cancel<CR>")
	if shown := e.sees(session, "· trying again\n· canceled"); strings.Count(shown, "why?") != 1 {
		t.Errorf("want the question once, got:\n%s", shown)
	}
	e.is(marks, "[]")
}

func TestReadsARunOfManyPages(t *testing.T) {
	line := strings.Repeat("語", 100_000)
	reads := slices.Repeat([]scripted.Call{harness.Call("file.read", "path", "a.txt")}, 50)
	e := newSite(t, scripted.Steps(scripted.Reply{Calls: reads}, scripted.Reply{Text: line}))
	e.write("a.txt", "old\n")
	e.plato("run", "read a lot")
	e.launch().press(":Plato watch<CR>")
	if shown := e.sees(session, "· finished"); strings.Count(shown, "· file.read a.txt") != len(reads) || !strings.Contains(shown, line) {
		t.Errorf("want %d calls and the long line, got:\n%.3000s", len(reads), shown)
	}
}

func TestModelTextStaysText(t *testing.T) {
	const modeline = "vim: set textwidth=33 :"
	e := newSite(t, scripted.Steps(scripted.Reply{
		Text:  modeline + "\n\x1b[2J\x00\u202e %{1+1} | quit",
		Calls: []scripted.Call{harness.Call("file.write", "path", "a|quit.txt", "content", "a\u200b\U000e0041\rb\n"+modeline+"\n")},
	})).launch()
	e.press(":Plato ask anything<CR>")
	e.sees(session, `\x1b[2J\x00\u202e %{1+1} | quit`)
	e.sees(approval, `+a\u200b\U000e0041\rb`)
	// :doautocmd reads the modelines of a buffer that allows them.
	e.press(":autocmd User Look :<CR>:windo doautocmd User Look<CR>:let g:done = 1<CR>")
	e.is("g:done", "1")
	e.is(`join(map(getwininfo(), {_, w -> getbufvar(w.bufnr, "&textwidth")}))`, "0 0 0")
}

func TestClosingTheSessionLeavesTheRun(t *testing.T) {
	e := newSite(t, obey).launch()
	e.press(":Plato ask write a.txt<CR>")
	e.sees(approval, "a.txt")
	e.press(":bwipeout plato://session<CR>")
	e.is(approval, "")
	e.press(":Plato watch<CR>")
	e.sees(approval, "a.txt")
	e.press(":Plato ask another<CR>")
	e.is(session, "> another\n\necho another\n· finished\n")
	e.is(`winnr("$")`, "2")
}

func TestSaysWhatToDoNext(t *testing.T) {
	e := newSite(t, obey).launch()
	e.must(os.WriteFile(e.ConfigPath, []byte("[provider"), 0o600))
	for _, misuse := range []struct{ keys, want string }{
		{":Plato", "one of ask, cancel"},
		{":Plato ask", "what is the question?"},
		{":Plato grant", "no session is open"},
		{":let g:plato_command = 'absent'<CR>:Plato watch", "absent is not found"},
		{":unlet g:plato_command<CR>:Plato watch", "no sessions yet"},
		{":Plato watch ffff", "no id starts with ffff"},
		{":Plato ask why?", "config.toml"},
		{":call setline(1, repeat('x', 13000000))<CR>:%Plato ask why?", "16 MiB at most"},
	} {
		e.press(misuse.keys + "<CR>")
		e.sees(messages, misuse.want)
	}
}
