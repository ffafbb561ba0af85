package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSettingsStayAndCredentialsGo(t *testing.T) {
	w := newWorld(t)
	for _, test := range []struct{ file, text, stays string }{
		{".npmrc", "\ufeffregistry=https://me:SECRET@mirror.example/\r\n//mirror.example/:_authToken=SECRET\r\n; _auth = SECRET\r\ninit-author-name=A\r\n",
			"registry=https://mirror.example/ init-author-name=A"},
		{".yarnrc", "registry \"https://mirror.example\"\n\"//mirror.example/:_authToken\" \"SECRET\"\n_password SECRET\n", "https://mirror.example"},
		{".yarnrc.yml", "npmScopes:\n  a:\n    npmRegistryServer: https://mirror.example\n    npmAuthToken: >\n      SECRET\n", "https://mirror.example"},
		{".config/pip/pip.conf", "[global]\nextra-index-url =\n  https://__token__:SE@SECRET@mirror.example/simple\n", "[global] https://mirror.example/simple"},
		{".cargo/config.toml", "[registries]\na = { index = 'sparse+https://mirror.example/', token = '''\nSECRET''' }\n", "sparse+https://mirror.example/"},
		{".pip/pip.conf", "[global]\nproxy = me:SECRET@proxy.example:3128\n", "proxy.example:3128"},
		{".cargo/config", "[http]\nproxy = 'me:SECRET@proxy.example:3128'\n", "proxy.example:3128"},
		{".bunfig.toml", "[install]\nregistry = 'https://mirror.example/?access_token=SECRET'\n", "https://mirror.example/"},
		{".config/go/env", "GOPROXY=https://me:SECRET@mirror.example,direct\n", "GOPROXY=https://mirror.example,direct"},
		{".config/uv/uv.toml", "token = SECRET [", ""},
		{".gradle/gradle.properties", "#old=SECRET\norg.gradle.jvmargs=-Xmx1g -Dhttp.proxyPassword=SECRET\nSTORE_PW : a\\\n  SECRET\nrepo=https://mirror.example\n",
			"org.gradle.jvmargs=-Xmx1g STORE_PW= repo=https://mirror.example"},
		{".m2/settings.xml", `<settings><!-- SECRET --><offline/><servers><server><id>a</id><value>SECRET</value></server></servers>
			<mirrors><mirror><url>https://mirror.example</url></mirror></mirrors><proxies><proxy><password>SECRET</password></proxy></proxies>
			<profiles><profile><properties><sonar.login>SECRET</sonar.login><jdk>17</jdk></properties></profile></profiles></settings>`,
			"<offline/> <url>https://mirror.example</url> <jdk>17</jdk> </settings>"},
	} {
		path := filepath.Join(w.base, "home", test.file)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(test.text), 0o600))
		seen := w.allows("cat " + path)
		for setting := range strings.FieldsSeq(test.stays) {
			if !strings.Contains(seen, setting) {
				t.Errorf("%s has lost %s:\n%s", test.file, setting, seen)
			}
		}
		sight, err := w.Sight(t.Context(), w.env, Profile{})
		if must(t, err); strings.Contains(seen, "SECRET") || sight.Shows(path) {
			t.Errorf("%s shows a credential; to a command:\n%s", test.file, seen)
		}
	}
	w.refuses("echo >>~/.npmrc")
}

func TestNpmFindsItsMirrorUnderEveryBackend(t *testing.T) {
	eachBackend(t, func(w *world) {
		w.host(`printf 'registry=a\n_auth=SECRET\n' >~/.npmrc`)
		w.equal(w.allows("cat ${npm_config_userconfig:-~/.npmrc}"), "registry=a\n")
		w.refuses("grep SECRET ~/.npmrc")
	})
}

func TestToolsWriteStandInsAndLeaveTheUsersFoldersAlone(t *testing.T) {
	eachBackend(t, func(w *world) {
		const dist = "wrapper/dists/g/hash"
		w.host("mkdir -p ~/.cache/browsers ~/.cache/deno ~/.gradle/caches ~/.gradle/init.d ~/.gradle/" + dist +
			"/g; echo b >~/.cache/browsers/b; cd ~/.gradle/" + dist + "; echo g >g/g; touch g.lck")
		w.equal(w.allows("cd $XDG_CACHE_HOME; mkdir new deno; cat browsers/b; cd $GRADLE_USER_HOME; mkdir native; touch caches/c "+dist+"/g.lck; cat "+dist+"/g/g"), "b\ng\n")
		w.refuses("touch $XDG_CACHE_HOME/browsers/x", "touch $GRADLE_USER_HOME/init.d/x", "touch $GRADLE_USER_HOME/"+dist+"/g/x", "touch ~/.gradle/init.gradle")
		w.host("test -e ~/.gradle/caches/c; test ! -e ~/.gradle/native; test ! -e ~/.cache/new; rm -r ~/.cache/browsers")
		w.allows("test -d $XDG_CACHE_HOME/new; mkdir $XDG_CACHE_HOME/browsers")

		// The next command's links are not made through one that this one leaves.
		w.allows("rm -r $GRADLE_USER_HOME; ln -s $BASE $GRADLE_USER_HOME")
		w.allows("test ! -e $BASE/init.d")
	})
}

func TestToolsThatKeepStateInTheHomeAreSentElsewhere(t *testing.T) {
	eachBackend(t, func(w *world) {
		w.host("mkdir -p ~/bin ~/.local/share/virtualenvs/old; cd ~/bin; touch pipenv pipx hatch")
		w.env = append(w.env, "PATH="+w.base+"/home/bin:"+os.Getenv("PATH"))
		w.allows(`mkdir -p "${SPAWN_WRAP_SHIM_ROOT:?}/.node-spawn-wrap-1" "${PDM_LOG_DIR:?}" "${WORKON_HOME:?}/new"; test -d $WORKON_HOME/old`)
		w.allows(`mkdir "${UV_TOOL_DIR:?}" "${PIPX_HOME:?}/logs"; test -f "$HATCH_CONFIG"`)
		w.host("mkdir -p ~/.config/hatch; touch ~/.config/hatch/config.toml")
		w.allows(`test -z "$HATCH_CONFIG"`)
		w.refuses("touch $WORKON_HOME/old/x", "mkdir ~/.node-spawn-wrap-1")
		w.host("test ! -e ~/.local/share/virtualenvs/new")
	})
}

func TestToolsThatKnowOnlyHomeGetANewOneEachTime(t *testing.T) {
	eachBackend(t, func(w *world) {
		w.host("mkdir -p ~/.ssh ~/.cache/plato-sandbox/homes/2001-01-01/a; echo key >~/.ssh/id")
		w.host(`echo '{"devDependencies": {"nyc": "^15.1.0"}}' >` + w.root + "/package.json")
		w.refuses("mkdir ~/.node-spawn-wrap-1")
		w.host("sed -i s/15.1/10.3/ " + w.root + "/package.json")
		w.equal(w.allows("mkdir ~/.node-spawn-wrap-1 && git config user.name && rm ~/.gitconfig"), "T\n")
		w.equal(w.allows("test ! -e ~/.node-spawn-wrap-1 && git config user.name"), "T\n")
		w.refuses("cat ~/.ssh/id", "echo >>~/.gitconfig", "mkdir $BASE/home/.new")
		w.host("test ! -e ~/.node-spawn-wrap-1 && test ! -e ~/.cache/plato-sandbox/homes/2001-01-01")
	})
}

func TestAppArmorsRestrictionComesWithTheCommands(t *testing.T) {
	sysctl := filepath.Join(t.TempDir(), "restrict")
	for value, restricted := range map[string]bool{"0\n": false, "1\n": true} {
		must(t, os.WriteFile(sysctl, []byte(value), 0o600))
		if advice := appArmorAdvice(sysctl, "/usr/local/bin/bwrap"); strings.Contains(advice, "profile bwrap /usr/local/bin/bwrap") != restricted {
			t.Errorf("with %q: %q", value, advice)
		}
	}
}
