package protocol

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

const maxKeyBytes = 256

// RunOptions are the params that run/start and message/append share.
type RunOptions struct {
	// ConfigPath is relative to the workspace; ~ expands.
	ConfigPath string `json:"config_path,omitzero"`
	// Wait holds the reply back until the run has ended.
	Wait bool `json:"wait,omitzero"`
	Env  Env  `json:"env,omitzero"`
	// Key makes the request safe to retry: the same key gives the same run again.
	Key string `json:"key,omitzero"`
	// Mode, Provider, Model and Effort hold for the session from now on. Another provider ends the session's choice of model.
	Mode        Mode         `json:"mode,omitzero"`
	Provider    string       `json:"provider,omitzero"`
	Model       string       `json:"model,omitzero"`
	Effort      Effort       `json:"effort,omitzero"`
	Attachments []Attachment `json:"attachments,omitzero"`
	// MCPServers are kept in memory only, since they may hold credentials.
	MCPServers []MCPServer `json:"mcp_servers,omitzero"`
	// Folder is where in the workspace the caller is, by default at its root. The model is told, and given its instructions.
	Folder string `json:"folder,omitzero"`
	// ExternalSandbox is [sandbox] external = true for this run. A client sets it only at its user's word.
	ExternalSandbox bool `json:"external_sandbox,omitzero"`
	// AllowHosts are added to [sandbox] allow_hosts for this run. A client sets them only at its user's word.
	AllowHosts []string `json:"allow_hosts,omitzero"`
	// Attended says that a person is there to answer. An install then asks for the registries where it would otherwise go without.
	Attended bool `json:"attended,omitzero"`
	// Verify holds the commands that must pass before this run may finish, in place of the config's. An empty list is none.
	Verify []string `json:"verify,omitzero"`
	// OutputSchema is a JSON Schema. This run finishes only with an answer that is JSON and fits it.
	OutputSchema jsontext.Value `json:"output_schema,omitzero"`
}

func (o *RunOptions) validate() error {
	for i, attachment := range o.Attachments {
		if (attachment.Path == "") == (attachment.Data == nil) {
			return fmt.Errorf(`member "attachments.%d" needs either "path" or "data"`, i)
		}
	}
	return cmp.Or(validateServers(o.MCPServers), validateChecks(o.Verify), atMost("key", o.Key, maxKeyBytes), o.Mode.validate(), o.Effort.validate(), o.Env.validate())
}

// Attachment is a text file or an image that goes with a question. Its content says which.
type Attachment struct {
	// Path is read by the daemon. It is absolute, or relative to the workspace.
	Path string `json:"path,omitzero"`
	// Data is the content itself, and Name what to call it.
	Data []byte `json:"data,omitzero"`
	Name string `json:"name,omitzero"`
}

// RunStartParams opens a session with a first run.
type RunStartParams struct {
	Question string `json:"question"`
	// Draft has the session work in its own copy of the workspace, by default in the mode autonomous.
	Draft bool `json:"draft,omitzero"`
	RunOptions
}

func (p *RunStartParams) validate() error {
	return cmp.Or(notBlank("question", p.Question), p.RunOptions.validate())
}

// MessageAppendParams adds a run to a session, by default the latest.
type MessageAppendParams struct {
	Message   string   `json:"message"`
	SessionID *string  `json:"session_id,omitzero"`
	WhenBusy  WhenBusy `json:"when_busy,omitzero"`
	RunOptions
}

func (p *MessageAppendParams) validate() error {
	return cmp.Or(notBlank("message", p.Message), p.WhenBusy.validate(), p.RunOptions.validate())
}

// RunResumeParams continues an interrupted run.
type RunResumeParams struct {
	RunID string `json:"run_id"`
	Env   Env    `json:"env,omitzero"`
	Wait  bool   `json:"wait,omitzero"`
}

func (p *RunResumeParams) validate() error { return p.Env.validate() }

// RunRetryParams starts a run that takes up a failed one's question, which the model is not told twice.
type RunRetryParams struct {
	RunID string `json:"run_id"`
	RunOptions
}

func (p *RunRetryParams) validate() error {
	if p.Attachments != nil {
		return errors.New(`member "attachments" cannot go with a retry; send a new message`)
	}
	return p.RunOptions.validate()
}

// RunResult answers whatever starts or resumes a run.
type RunResult struct {
	RunID      string `json:"run_id"`
	SessionID  string `json:"session_id"`
	LedgerPath string `json:"ledger_path"`
	Status     Status `json:"status"`
	// FinalAnswer is null until the run has finished.
	FinalAnswer *string `json:"final_answer"`
	// QueuedID is set for a message that had to wait. The run is then the one that was active, and the reply does not wait for it.
	QueuedID string `json:"queued_id,omitzero"`
	// Mode is the mode in force, for a run that has just been set going.
	Mode Mode `json:"mode,omitzero"`
	// Warnings are about the config, and did not stop the run.
	Warnings []string `json:"warnings,omitzero"`
	// Worktree is where a draft or a task that has just been set going works, if it has one.
	Worktree *Worktree `json:"worktree,omitzero"`
	// Agent is set once an outside agent has finished.
	Agent *AgentExited `json:"agent,omitzero"`
}

// RunParams names a run.
type RunParams struct {
	RunID string `json:"run_id"`
}

// RunStatus is where a run stands after a request.
type RunStatus struct {
	RunID  string `json:"run_id"`
	Status Status `json:"status"`
}

// ApprovalDecideParams answers a run's pending approval.
type ApprovalDecideParams struct {
	RunID      string   `json:"run_id"`
	ToolCallID string   `json:"tool_call_id"`
	Decision   Decision `json:"decision"`
	// Reason goes to the model with a denial.
	Reason string `json:"reason,omitzero"`
	// Remember saves the approval's grant, for later calls of the same session or of any.
	Remember Scope `json:"remember,omitzero"`
	// GrantRule is the one of the approval's options to save instead. Without Remember, it is saved for the session.
	GrantRule string `json:"grant_rule,omitzero"`
	// Env and MCPServers supply the keys and the servers that a restart made the daemon forget.
	Env        Env         `json:"env,omitzero"`
	MCPServers []MCPServer `json:"mcp_servers,omitzero"`
}

func (p *ApprovalDecideParams) validate() error {
	if p.Decision != DecisionGrant && p.Decision != DecisionDeny {
		return errors.New(`member "decision" must be grant or deny`)
	}
	if p.Remember != "" && (p.Decision != DecisionGrant || p.Remember != ScopeSession && p.Remember != ScopeWorkspace) {
		return errors.New(`member "remember" must be session or workspace, and goes only with a grant`)
	}
	if p.GrantRule != "" && p.Decision != DecisionGrant {
		return errors.New(`member "grant_rule" goes only with a grant`)
	}
	return cmp.Or(validateServers(p.MCPServers), p.Env.validate())
}

// PendingApproval is a tool call that waits for a person.
type PendingApproval struct {
	RunID           string `json:"run_id"`
	ToolCallID      string `json:"tool_call_id"`
	ToolName        string `json:"tool_name"`
	Effect          Effect `json:"effect"`
	Reason          string `json:"reason,omitzero"`
	InputPreview    string `json:"input_preview,omitzero"`
	ApprovalPreview string `json:"approval_preview,omitzero"`
	// DiffPreview is a unified diff.
	DiffPreview string `json:"diff_preview,omitzero"`
	// Grant, GrantOptions, Reach and AllowedIn are as in [ApprovalRequested].
	Grant        string    `json:"grant,omitzero"`
	GrantOptions *[]string `json:"grant_options,omitzero"`
	Reach        Reach     `json:"reach,omitzero"`
	AllowedIn    Mode      `json:"allowed_in,omitzero"`
}

// Options is as [ApprovalRequested.Options].
func (p PendingApproval) Options() []string { return grantOptions(p.Grant, p.GrantOptions) }
