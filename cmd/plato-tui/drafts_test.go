package main

import (
	"os/exec"
	"strings"
	"testing"

	"plato/conformance/scripted"
)

func draftSite(t *testing.T) *site {
	s := newSite(t, func(request *scripted.Request) scripted.Reply {
		steps := []scripted.Reply{call("file.write", `{"path":"new.txt","content":"fresh\n"}`), {Text: "Written."}}
		if strings.Contains(request.Question(), "conflict") {
			steps = []scripted.Reply{call("file.read", `{"path":"new.txt"}`), call("file.write", `{"path":"new.txt","content":"both\n"}`), {Text: "Resolved."}}
		} else if strings.Contains(request.Question(), "write two") {
			steps = append([]scripted.Reply{call("file.write", `{"path":"my notes.txt","content":"noted\n"}`)}, steps...)
		}
		return scripted.Steps(steps...)(request)
	})
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=Test -c user.email=test@example.invalid commit -qm Begin")
	git.Dir, git.Env = s.root, s.env
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("git: %v\n%s", err, out)
	}
	return s
}

func TestDraftLandsAfterAConflict(t *testing.T) {
	s := draftSite(t)
	sc := s.open("--draft", "--external-sandbox", "--verify", "test -f new.txt")
	sc.see("tiny · draft · autonomous")
	sc.say("write it")
	sc.see("Written.", "Check passed: test -f new.txt", "draft · checks passed", "/land shows the diff")
	if s.has("new.txt") {
		t.Fatal("the draft wrote in the workspace")
	}
	sc.say("/land")
	sc.see("Check passed", "+fresh", "Enter land 1 file")
	s.write("new.txt", "mine\n")
	sc.press(enter)
	sc.see("Nothing has landed", "Conflict: new.txt", "update, Enter")
	sc.say("update")
	sc.see("Resolved.", "/land shows the diff")
	sc.say("/land")
	sc.see("-mine", "+both", "Enter land 1 file")
	sc.press(enter)
	sc.see("landed 1 file", "This draft was landed")
	sc.say("/undo")
	sc.see("Undo: ", " in plato-tui landed 1 file", "Enter take back 1 change")
}

func TestLandTakesAPathWithASpace(t *testing.T) {
	s := draftSite(t)
	sc := s.open("--draft")
	sc.say("write two")
	sc.see("Written.", "/land shows the diff")
	sc.say(`/land @"my notes.txt"`)
	sc.see("+noted", "keeps its changes to 1 other file", "Enter land 1 file")
}

func TestDraftIsFoundAndDiscarded(t *testing.T) {
	s := draftSite(t)
	sc := s.open()
	sc.say("/discard")
	sc.see("no open draft")
	sc.say("/draft write it")
	sc.see("Written.", "/land shows the diff")
	sc.say("/new")
	sc.see("tiny · suggesting")
	sc.say("/drafts")
	sc.see("write it", "ready · 1 file +1 -0")
	sc.press(enter)
	sc.see("Written.", "/land shows the diff")
	sc.say("/discard")
	sc.see("yes, Enter discard it")
	sc.say("yes")
	sc.see("This draft was discarded")
	sc.say("write it")
	sc.see("goes on in a new copy of the workspace", "/land shows the diff")
	if s.has("new.txt") {
		t.Error("the draft wrote in the workspace")
	}
}
