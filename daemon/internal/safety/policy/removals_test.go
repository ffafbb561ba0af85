package policy

import "testing"

func TestWhatALineRemoves(t *testing.T) {
	t.Parallel()
	for want, lines := range map[string][]string{
		"surely": {
			"rm -rf web/build && npm install", "rm -r web", "cd web && rm -f lock.json && rm -rf ./build/ 2>/dev/null; make",
			"cd ./web || exit\nrm --recursive build", "rm -rf /ws/web/build", "cd /ws && rm -rf /ws/web/build",
		},
		"may": {
			"mv web/build old", "git mv web site", "git clean -xfd", "ls web/build && rm -rf web/build", "test -f x || rm -rf web/build", "rm -rf web/*",
			"cd docs && rm -rf ../web/build", "rm -ri web", "rm -rf web/.", "rm lock.json && rm -rf web", "f() { rm -rf web; }", "sh -c 'rm -r web'", "npx rimraf web/build", "./gradlew clean test",
			"find . -name build -prune -exec rm -rf {} +", "find . -name build | xargs rm -rf", "rm -rf web/{build,dist}", "cd docs; rm -rf web",
			"npm run build", "cd missing && rm -rf /ws/web/build", "cd missing && cd /ws/web && rm -rf build",
		},
		"no": {
			"rm -rf web/build/*", "rm -rf web/build/cache", "rm -rf dist/* /tmp/build", "rm *", "mv a.js web", "git clean -fd", "git clean -xdn", "git clean",
			`rm -rf "$tmp"; web/build/run`, "find . -name build", "npm cache clean", "echo rm -rf web", "rm -rf .", "mv", "A=1",
		},
	} {
		for _, line := range lines {
			got := "no"
			if r := RemovalsOf(line, "/ws", ".", func(string) string { return "" }); r.Surely("web/build") {
				got = "surely"
			} else if r.May("web/build") {
				got = "may"
			}
			if got != want {
				t.Errorf("%q: got %s, want %s", line, got, want)
			}
		}
	}
}

func TestWhatALinesScriptsRemove(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"package.json":     `{"scripts": {"lint": "eslint ."}}`,
		"web/package.json": "\ufeff" + `{"scripts": {"prereset": "run-s wipe:*", "wipe:all": "shx rm -rf deps", "lint": "eslint .", "loop": "npm run loop"}}`,
		"Makefile":         ".PHONY: all\r\nOUT := web/deps\r\nall: test ## help\r\n\r\ntest:\r\n\tgo test\r\nfresh: | wipe\r\n\techo ok\r\nwipe:\r\n\t@-$(RM) -r $(OUT)\nmaybe:\nifeq ($(A),1)\n\trm -r web/deps\nendif\n\u00a0: x",
		"justfile":         "reset: wipe\n\nwipe dir='x':\n    echo\nzap:\n    rm -rf web/deps\n",
		"bin/reset":        "#!/bin/sh\ncd web\n. ./wipe.sh\n",
		"web/wipe.sh":      "rm -rf deps\n",
		"wipe.py":          "import shutil\nshutil.rmtree('web/deps/')\n",
		"use.py":           "import shutil\nshutil.rmtree('web/deps/cache')\n",
	}
	read := func(file string) string { return files[file] }
	for want, lines := range map[bool][]string{
		true: {
			"cd web && npm run reset", "pnpm -r reset", "make fresh", "make maybe", "timeout 9 make -j2 test wipe", "just zap", "bin/reset", "bash bin/reset", "python3.12 wipe.py",
			`node -e "fs.rmSync('web/deps', {recursive: true})"`,
		},
		false: {"npm run lint", "npm run loop", "make", "make -j 4 V=1", "make other", "make test", "just reset", "cat bin/reset", "python use.py", "npm install"},
	} {
		for _, line := range lines {
			if got := RemovalsOf(line, "/ws", ".", read).May("web/deps"); got != want {
				t.Errorf("%q: got %v", line, got)
			}
		}
	}
	if RemovalsOf("npm test", "/ws", ".", read).May("packages/lib/node_modules") {
		t.Error("what lies below a folder with an output's name is taken for output")
	}
	for line, want := range map[string]bool{"cargo clean && cargo test": true, "mvn clean verify": true, "cargo clean -p one": false, "CARGO_TARGET_DIR=x cargo clean": false, "mvn clean -pl one": false} {
		if got := RemovalsOf(line, "/ws", "app", read).Cleans("app/target"); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}
