package sandbox

import "errors"

const userCache = "$LOCALAPPDATA"

var errNoSandbox = errors.New("there is no sandbox for Windows; to have one, run Plato in WSL 2 with bubblewrap")

// systemPrivate is where this system keeps what others keep in the home's dot folders.
var systemPrivate = []string{
	"$APPDATA/plato", "$LOCALAPPDATA/plato-agent", "$APPDATA/GitHub CLI", "$APPDATA/gcloud", "$APPDATA/gnupg", "$APPDATA/Mozilla",
	"$APPDATA/Microsoft/Credentials", "$APPDATA/Microsoft/Protect", "$APPDATA/Microsoft/Windows/PowerShell/PSReadLine",
	"$LOCALAPPDATA/Microsoft/Credentials", "$LOCALAPPDATA/Microsoft/Edge/User Data", "$LOCALAPPDATA/Google/Chrome/User Data",
}

// With no backend, only [Sandbox.Private] and [Sandbox.Protected] do any work.

var sharedFolders []string

func newScratch() (*scratch, error) { return nil, errNoSandbox }

func chooseBackend(Options) (backend, Status) {
	return nil, Status{Kind: "none", Why: errNoSandbox.Error()}
}

func boundSockets() []string { return nil }

func sealDescriptors() {}

func searchable(string) bool { return true }

// trail gives where a path ends. The links on the way matter only to a backend.
func (links) trail(path string) (passed []string, end string) { return nil, resolve(path) }
