package protocol

const maxClientNameBytes = 80

// HelloParams checks that a client has reached the daemon it meant.
type HelloParams struct {
	WorkspaceRoot string `json:"workspace_root"`
	WorkspaceID   string `json:"workspace_id"`
	// Client names the caller in the actor_id of what it decides on this connection.
	Client string `json:"client,omitzero"`
}

func (p *HelloParams) validate() error { return atMost("client", p.Client, maxClientNameBytes) }

// HelloResult describes the daemon.
type HelloResult struct {
	DaemonVersion string   `json:"daemon_version"`
	WorkspaceID   string   `json:"workspace_id"`
	LedgerPath    string   `json:"ledger_path"`
	Capabilities  []string `json:"capabilities"`
}

// ShutdownOutcome says whether the daemon is leaving.
type ShutdownOutcome string

// The outcomes of a request to shut down.
const (
	Shutdown      ShutdownOutcome = "shutdown"
	RefusedActive ShutdownOutcome = "refused_active"
)

// ShutdownResult answers a request to shut down.
type ShutdownResult struct {
	Result ShutdownOutcome `json:"result"`
}

// DaemonStatusResult is what the daemon is, and what it is doing.
type DaemonStatusResult struct {
	DaemonVersion string `json:"daemon_version"`
	WorkspaceID   string `json:"workspace_id"`
	WorkspaceRoot string `json:"workspace_root"`
	SocketPath    string `json:"socket_path"`
	LedgerPath    string `json:"ledger_path"`
	PID           int    `json:"pid"`
	StartedAtMS   int64  `json:"started_at_ms"`
	// IdleExitMS is how long the daemon stays once it is idle, and absent if it stays for good.
	IdleExitMS int64 `json:"idle_exit_ms,omitzero"`
	// Upgraded is set when the daemon's binary has been replaced since it started.
	Upgraded         bool              `json:"upgraded,omitzero"`
	Connections      int               `json:"connections"`
	ActiveRuns       []Session         `json:"active_runs"`
	PendingApprovals []PendingApproval `json:"pending_approvals"`
	Warnings         []string          `json:"warnings,omitzero"`
	// Jobs are the background commands that run.
	Jobs []BackgroundJob `json:"jobs,omitzero"`
}

// AuditParams asks for a check of the hash chains.
type AuditParams struct {
	// SessionID limits the check to one session's chain.
	SessionID string `json:"session_id,omitzero"`
}

// AuditResult is the outcome of checking the hash chains.
type AuditResult struct {
	OK bool `json:"ok"`
	// Head is one hash over the heads of the chains checked; for one session, that chain's head.
	Head   string `json:"head"`
	Chains int    `json:"chains"`
	Events int    `json:"events"`
	// Anomalies holds the first bad event of each damaged chain.
	Anomalies []Anomaly `json:"anomalies"`
	// Changes are those to sessions' settings, grants and trust, and the undos and deletions, oldest first.
	Changes []Change `json:"changes"`
}

// Anomaly is a place where the ledger is not what was written.
type Anomaly struct {
	// Chain is a session's id, or "workspace".
	Chain         string  `json:"chain"`
	ChainPosition uint64  `json:"chain_position"`
	RunID         string  `json:"run_id,omitzero"`
	Offset        *uint64 `json:"offset,omitzero"`
	Problem       string  `json:"problem"`
}

// Change is an entry of the audit log.
type Change struct {
	Chain string   `json:"chain"`
	Event RawEvent `json:"event"`
}
