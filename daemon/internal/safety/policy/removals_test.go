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
			"cd missing && rm -rf /ws/web/build", "cd missing && cd /ws/web && rm -rf build",
		},
		"no": {
			"rm -rf web/build/*", "rm -rf web/build/cache", "rm -rf dist/* /tmp/build", "rm *", "mv a.js web", "git clean -fd", "git clean -xdn", "git clean",
			`rm -rf "$tmp"; web/build/run`, "find . -name build", "npm cache clean", "echo rm -rf web", "rm -rf .", "mv", "A=1",
		},
	} {
		for _, line := range lines {
			got := "no"
			if r := RemovalsOf(line, "/ws", "/ws"); r.Surely("web/build") {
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
