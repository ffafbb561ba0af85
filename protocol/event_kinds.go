package protocol

// Turn places an event in a run's steps. Retries and resumed calls share their step.
type Turn struct {
	// TurnID is "turn_" and Step plus one.
	TurnID string `json:"turn_id"`
	Step   int    `json:"step"`
}

// AssistantDelta is a piece of the text that the model is writing.
type AssistantDelta struct {
	Turn
	// DeltaIndex counts from 0 in each step, through all of its attempts.
	DeltaIndex int    `json:"delta_index"`
	Text       string `json:"text"`
}

// ReasoningDelta is a piece of the model's reasoning, which is no part of its answer.
type ReasoningDelta struct {
	Turn
	Text string `json:"text"`
}

// ToolOutput is a piece of what a running command has printed.
type ToolOutput struct {
	CallID string `json:"call_id"`
	Text   string `json:"text"`
	// Stream is [StreamErrors] for an outside agent's stderr. A command's two streams are one.
	Stream string `json:"stream,omitzero"`
}

// StreamErrors marks the output that is no part of an outside agent's answer.
const StreamErrors = "stderr"

// ApprovalRequested says that the run waits for approval/decide.
type ApprovalRequested struct {
	ToolCallID      string `json:"tool_call_id"`
	ToolName        string `json:"tool_name"`
	Effect          Effect `json:"effect"`
	Reason          string `json:"reason"`
	ApprovalPreview string `json:"approval_preview,omitzero"`
	DiffPreview     string `json:"diff_preview,omitzero"`
	// Fingerprint is a hash of what the previews show. A granted call runs only if it still holds.
	Fingerprint string `json:"fingerprint,omitzero"`
	// Grant is the rule that remembering the approval would save. It is absent if none names just this call.
	Grant string `json:"grant,omitzero"`
	// GrantOptions are all the rules that may be saved, from narrow to wide. It is a pointer so that the event stays comparable.
	GrantOptions *[]string `json:"grant_options,omitzero"`
	Reach        Reach     `json:"reach,omitzero"`
	// AllowedIn is a mode that session/mode can give the session, and that allows this call and its like inside the sandbox.
	AllowedIn Mode `json:"allowed_in,omitzero"`
}

// Pending is the approval as it waits in a run, without the call's input.
func (e *ApprovalRequested) Pending(runID string) PendingApproval {
	return PendingApproval{
		RunID: runID, ToolCallID: e.ToolCallID, ToolName: e.ToolName, Effect: e.Effect, Reason: e.Reason, ApprovalPreview: e.ApprovalPreview,
		DiffPreview: e.DiffPreview, Grant: e.Grant, GrantOptions: e.GrantOptions, Reach: e.Reach, AllowedIn: e.AllowedIn,
	}
}

// Options are the rules that may be saved with the approval. A call that has none always asks.
func (e *ApprovalRequested) Options() []string { return grantOptions(e.Grant, e.GrantOptions) }

// grantOptions also reads an approval that was recorded with a grant alone.
func grantOptions(grant string, options *[]string) []string {
	switch {
	case options != nil:
		return *options
	case grant != "":
		return []string{grant}
	}
	return nil
}

// Reach is the furthest way in which a command would go beyond its sandbox. It is empty if it would not.
type Reach string

// The reaches, the furthest first.
const (
	ReachUnsandboxed Reach = "unsandboxed"
	ReachNetwork     Reach = "network"
	ReachPort        Reach = "port"
	ReachSecretFiles Reach = "secret_files"
)

// CancelRequested says that a cancel was asked for. The run ends with [RunCanceled].
type CancelRequested struct {
	ActorID string `json:"actor_id,omitzero"`
}

func (*AssistantDelta) EventName() string    { return "assistant_delta" }
func (*ReasoningDelta) EventName() string    { return "reasoning_delta" }
func (*ToolOutput) EventName() string        { return "tool_output" }
func (*ApprovalRequested) EventName() string { return "approval_requested" }
func (*CancelRequested) EventName() string   { return "canceled" }

func (*AssistantDelta) bare()    {}
func (*ReasoningDelta) bare()    {}
func (*ToolOutput) bare()        {}
func (*ApprovalRequested) bare() {}
func (*CancelRequested) bare()   {}
