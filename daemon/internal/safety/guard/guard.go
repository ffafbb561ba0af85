// Package guard says which of a workspace's paths hold secrets, and which decide what runs later.
//
// Paths are clean, slash-separated and relative to the workspace. Case is
// ignored, because on some file systems another spelling opens the same file.
package guard

import (
	"path"
	"slices"
	"strings"
)

var (
	secretNames = []string{
		".env", ".envrc", ".netrc", "_netrc", ".pgpass", ".git-credentials", ".pypirc", ".htpasswd",
		"credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "terraform.tfstate",
	}
	secretExtensions  = []string{".env", ".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx"}
	secretPrefixes    = []string{".env.", ".env-", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	openExtensions    = []string{".example", ".sample", ".template", ".dist", ".pub"}
	dependencyFolders = []string{"node_modules", "site-packages", "__pycache__", ".gradle", ".tox"}
	secretFolders     = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube"}
)

// Secret reports whether reading a file would be secret_access.
func Secret(file string) bool {
	var name string
	for name = range strings.SplitSeq(strings.ToLower(file), "/") {
		if slices.Contains(secretFolders, name) {
			return true
		}
	}
	named := slices.Contains(secretNames, name) || slices.Contains(secretExtensions, path.Ext(name)) ||
		slices.ContainsFunc(secretPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return named && !Sample(name)
}

// Sample reports whether a file's name says that it is a sample of a secret one, or its public half.
func Sample(file string) bool {
	return slices.Contains(openExtensions, strings.ToLower(path.Ext(file)))
}

// SecretFolder reports whether all that is in a folder of this name is secret.
func SecretFolder(name string) bool { return slices.Contains(secretFolders, strings.ToLower(name)) }

// Dependencies reports whether a folder of this name is not searched for secrets: it is large, and its keys are public test data and certificates.
func Dependencies(name string) bool { return slices.Contains(dependencyFolders, name) }

// Protected reports whether writing a file could change Plato's policy, or have
// git run a program outside the sandbox. All of .git counts, since files such as
// commondir say where git looks for its config and hooks.
func Protected(file string) bool {
	var name string
	for name = range strings.SplitSeq(strings.ToLower(file), "/") {
		if name == ".git" {
			return true
		}
	}
	inClaude := strings.EqualFold(path.Base(path.Dir(file)), ".claude")
	return name == "plato.toml" || name == ".mcp.json" || inClaude && (name == "settings.json" || name == "settings.local.json")
}

// Paths are files and folders.
type Paths []string

// Cover reports whether a file is one of the paths, or lies below one.
func (p Paths) Cover(file string) bool {
	return slices.ContainsFunc(p, func(top string) bool {
		return (len(file) == len(top) || len(file) > len(top) && file[len(top)] == '/') && strings.EqualFold(file[:len(top)], top)
	})
}
