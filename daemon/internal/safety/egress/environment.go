package egress

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"plato/daemon/internal/host/proc"
)

const (
	proxyUser = "plato"
	// ownLoopback is reached directly, so that commands find the servers that commands start.
	ownLoopback = "localhost,.localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8"
)

// overriding are the variables, in lower case, by which a tool would go past ours to a proxy that is out of reach.
var overriding = []string{
	"http_proxy", "https_proxy", "all_proxy", "no_proxy", "npm_config_proxy", "npm_config_https_proxy", "npm_config_noproxy",
	"yarn_http_proxy", "yarn_https_proxy", "pip_proxy", "cargo_http_proxy",
}

// environment is a list of NAME=value, in which a later value wins.
type environment []string

func (e environment) get(name string) string { return proc.Getenv(e, name) }

// through gives the environment that sends a command's tools to the proxy at an address.
func (e environment) through(address netip.AddrPort, token string, anyAllowed bool) []string {
	env := slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(overriding, strings.ToLower(name))
	})
	proxy := fmt.Sprintf("http://%s:%s@%s", proxyUser, token, address)
	env = append(env, "http_proxy="+proxy, "https_proxy="+proxy, "no_proxy="+ownLoopback, "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "NO_PROXY="+ownLoopback)
	// A look for a newer version would be named as a refused host, beside whatever really failed.
	env = append(env, "npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	if anyAllowed {
		// Some versions of Node print a warning for the first, so it is not set in vain.
		env = append(env, "NODE_USE_ENV_PROXY=1", "YARN_HTTP_PROXY="+proxy, "YARN_HTTPS_PROXY="+proxy)
	}
	// Java reads no variable but JAVA_TOOL_OPTIONS, which it would print at each start.
	properties := fmt.Sprintf("-Dhttp.proxyHost=%s -Dhttp.proxyPort=%d -Dhttp.proxyUser=%s -Dhttp.proxyPassword=%s ", address.Addr(), address.Port(), proxyUser, token)
	java := properties + strings.ReplaceAll(properties, "-Dhttp.", "-Dhttps.") +
		"-Daether.connector.http.useSystemProperties=true -Djdk.http.auth.tunneling.disabledSchemes="
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS"} {
		env = append(env, name+"="+strings.TrimSpace(e.get(name)+" "+java))
	}
	return env
}
