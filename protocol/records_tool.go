package protocol

import "github.com/go-json-experiment/json/jsontext"

// ToolCallProposed gives a call its id. The call then gets exactly one outcome:
// [ToolFinished], [ToolFailed], [ApprovalDenied], or a [PolicyEvaluated] that denies it.
type ToolCallProposed struct {
	TurnID string   `json:"turn_id"`
	Call   ToolCall `json:"call"`
}

// ToolCall is a call under our id: call_1, call_2, and so on in each run.
type ToolCall struct {
	ID     string         `json:"id"`
	Tool   string         `json:"tool"`
	Effect Effect         `json:"effect"`
	Input  jsontext.Value `json:"input"`
}

// PolicyEvaluated is policy's word on a call.
type PolicyEvaluated struct {
	CallID   string         `json:"call_id"`
	Decision PolicyDecision `json:"decision"`
}

// PolicyDecision is a verdict, with a reason unless it is to allow.
type PolicyDecision struct {
	Decision Verdict `json:"decision"`
	Reason   string  `json:"reason,omitzero"`
	// Rule names what decided: a rule and its place, a grant, or the mode.
	Rule string `json:"rule,omitzero"`
	// Sandbox is set for a command that may run.
	Sandbox Sandbox `json:"sandbox,omitzero"`
}

// Sandbox is how a command is confined.
type Sandbox string

// The ways of confining a command.
const (
	SandboxReadOnly  Sandbox = "read_only"
	SandboxWorkspace Sandbox = "workspace" // it may write there
	SandboxNetwork   Sandbox = "network"   // and use the network too
	SandboxNone      Sandbox = "none"
)

// ApprovalGranted lets a waiting call run.
type ApprovalGranted struct {
	CallID  string `json:"call_id"`
	ActorID string `json:"actor_id"`
	Account string `json:"account,omitzero"`
}

// ApprovalDenied is the outcome of a call that a person refused.
type ApprovalDenied struct {
	CallID  string `json:"call_id"`
	ActorID string `json:"actor_id"`
	Account string `json:"account,omitzero"`
	Reason  string `json:"reason"`
}

// ToolStarted is on disk before the call runs. A started call is never run again.
type ToolStarted struct {
	CallID string `json:"call_id"`
}

// ToolFinished is the outcome of a call that ran to its end. For a command, that may be any exit code.
type ToolFinished struct {
	Result ToolResult `json:"result"`
	// Pictures follow the result's text.
	Pictures []Picture `json:"pictures,omitzero"`
	// FailedStages are the failures inside pipelines, which the exit code does not show.
	FailedStages []FailedStage `json:"failed_stages,omitzero"`
	// Seen are the files whose content the model knows from here on, having read or written them.
	Seen []SeenFile `json:"seen,omitzero"`
	// Authored are the secret files that the call wrote from the model's own words. They are open to the session while they stay so.
	Authored []SeenFile `json:"authored,omitzero"`
}

// SeenFile is a file of the workspace, and the SHA-256 of its content.
type SeenFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
}

// ToolResult is what a call gave.
type ToolResult struct {
	CallID  string   `json:"call_id"`
	Summary string   `json:"summary"`
	Data    ToolData `json:"data"`
	// Artifacts is always empty, and Visibility always "both".
	Artifacts  []string `json:"artifacts"`
	Visibility string   `json:"visibility"`
}

// ToolData is the content of a result. It is comparable, and so holds no list.
type ToolData struct {
	// Text is the result exactly as the model saw it.
	Text     string `json:"text"`
	ExitCode *int   `json:"exit_code,omitzero"`
	// Binds names what the text is, such as "the skill deploy", if a compaction is to keep it word for word.
	Binds string `json:"binds,omitzero"`
	// Refusal is set if the output suggests that the sandbox stood in the command's way.
	Refusal Refusal `json:"refusal,omitzero"`
	// Job is set if the result reports on a background command.
	Job *JobState `json:"job,omitzero"`
	// Hosts is set if a command used the sandbox's proxy. For a job, it goes back to the last report.
	Hosts *Hosts `json:"hosts,omitzero"`
}

// Hosts is where a sandboxed command went, and where it was not let go. Each is spelled as in [sandbox] allow_hosts.
type Hosts struct {
	Contacted []string `json:"contacted,omitzero"`
	Refused   []string `json:"refused,omitzero"`
}

// FailedStage is a command that failed before the end of its pipeline.
type FailedStage struct {
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
}

// Refusal is what the sandbox seems to have kept from a command. The set grows.
type Refusal string

// The refusals.
const (
	RefusalNetwork Refusal = "network"
	RefusalSecret  Refusal = "secret"
	RefusalAccess  Refusal = "access"
)

// JobState is how a background command stood when it was reported on.
type JobState struct {
	ID      string `json:"id"`
	Running bool   `json:"running"`
}

// Picture is an image as the model was shown it. Blob is the hash under which it is stored.
type Picture struct {
	MediaType string `json:"media_type"`
	Blob      string `json:"blob"`
}

// ToolFailed is the outcome of a call that could not run, or did not get to its end.
type ToolFailed struct {
	CallID string `json:"call_id"`
	// Reason is in Plato's words up to the end of its first line. Further lines quote a file or a command.
	Reason string `json:"reason"`
	// Code is absent in old records: ask [FailureOf].
	Code Failure `json:"code,omitzero"`
	// Hosts is as in [ToolData].
	Hosts *Hosts `json:"hosts,omitzero"`
}

func (*ToolCallProposed) EventName() string { return "tool_call_proposed" }
func (*PolicyEvaluated) EventName() string  { return "policy_evaluated" }
func (*ApprovalGranted) EventName() string  { return "approval_granted" }
func (*ApprovalDenied) EventName() string   { return "approval_denied" }
func (*ToolStarted) EventName() string      { return "tool_started" }
func (*ToolFinished) EventName() string     { return "tool_finished" }
func (*ToolFailed) EventName() string       { return "tool_failed" }
