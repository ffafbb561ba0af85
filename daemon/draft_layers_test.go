package daemon

import (
	"os"
	"path/filepath"
	"testing"

	"plato/protocol"
)

// withLayers starts a draft that has deps and web/deps as layers, and has changed the first.
func withLayers(t *testing.T) (*fixture, protocol.RunResult) {
	f := byQuestion(t)
	f.write(".gitignore", "deps/\n")
	f.write("web/page.html", "page\n")
	f.write("web/.reset", "rm -r deps && mkdir deps && touch deps/new\n")
	for _, dir := range []string{"deps", "web/deps"} {
		for _, file := range []string{"lib/index.js", "lib/gone.js", "lib/same.js", "redone/old.js", "large"} {
			f.write(dir+"/"+file, "original\n")
		}
		if err := os.Truncate(filepath.Join(f.options.Workspace.Root, dir, "large"), 65<<20); err != nil {
			t.Fatal(err)
		}
	}
	f.commitAll()
	run := f.draft("cd deps; echo changed > lib/index.js; rm -r large lib/gone.js redone; mkdir redone; touch redone/new.js")
	f.needsLayers(run)
	return f, run
}

func TestALayerIsRemovedOrRenamedAtTheFirstTry(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"rm -rf ROOT/deps && mkdir deps && ls deps web/deps":      "deps:\n\nweb/deps:\nlarge\n",
		"mv deps old && cat old/lib/* && find old -type f | sort": "changed\noriginal\nold/lib/index.js\nold/lib/same.js\nold/redone/new.js\n[exit code 0]",
		"cat deps/lib/index.js && rm -r deps && ls":               "changed\nhello.txt\nweb\n[exit code 0]",
		"git clean -qxfd && ls . web":                             "hello.txt\nweb\n\nweb:\npage.html\n[exit code 0]",
		"rm -r web && ls":                                         "deps\nhello.txt\n[exit code 0]",
		"sh web/.reset && ls deps":                                "new\n[exit code 0]",
		"printf 'rm -r de%s' ps | sh":                             `"rm -rf FOLDER && "`,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			f, run := withLayers(t)
			contains(t, "its output", f.output(run, command), want)
			equal(t, "the user's", f.read("deps/lib/index.js")+f.read("web/deps/lib/index.js"), "original\noriginal\n")
		})
	}
}

func TestALayerIsRemovedBesideAJob(t *testing.T) {
	t.Parallel()
	f, run := withLayers(t)
	f.output(run, `shell.exec {"command":"sleep 600","background":true}`)
	contains(t, "its output", f.output(run, "rm -r web/deps && ls web && cat deps/lib/index.js"), "page.html\nchanged\n[exit code 0]")
}

func TestALayerThatCannotBeMountedAgainKeepsItsChanges(t *testing.T) {
	t.Parallel()
	f, run := withLayers(t)
	for _, dir := range must(filepath.Glob(run.Worktree.Path + ".store/layers/*/nothing")) {
		if err := os.Remove(dir); err != nil || os.WriteFile(dir, nil, 0o600) != nil {
			t.Fatal("cannot put a file in the way of the mount")
		}
	}
	// A link in a layer's place must not lead the copy to other files.
	if place := filepath.Join(run.Worktree.Path, "web/deps"); os.Remove(place) != nil || os.Symlink(".", place) != nil {
		t.Fatal("cannot make the link")
	}
	f.restart()
	contains(t, "its output", f.output(run, "cat deps/lib/* web/page.html; ls deps/redone"), "changed\noriginal\npage\nnew.js\n[exit code 0]")
	equal(t, "the copy", readIn(run, "deps/lib/index.js"), "changed\n")
}

func TestWhatAPersonPutBeneathALayerIsKept(t *testing.T) {
	t.Parallel()
	f, run := withLayers(t)
	if err := os.WriteFile(filepath.Join(run.Worktree.Path, "deps", "mine"), []byte("by hand\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	contains(t, "the copy", f.output(run, "mv deps old && cat old/lib/index.js"), "changed\n")
	equal(t, "what is kept", string(must(os.ReadFile(run.Worktree.Path+".kept/deps.from-outside/mine"))), "by hand\n")
}
