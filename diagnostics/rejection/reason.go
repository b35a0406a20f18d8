package rejection

import "slices"

// A Reason says why a provider rejected a request. The set is closed, so a
// Reason is safe as a metric label.
type Reason string

// The reasons. [Reason.Entry] says what each one means.
const (
	MissingRequiredReasoningItem  Reason = "missing_required_reasoning_item"
	ReasoningWithoutFollowingItem Reason = "reasoning_without_following_item"
	ItemNotFound                  Reason = "item_not_found"
	ItemNotPersisted              Reason = "item_not_persisted"
	ItemFromOtherAccount          Reason = "item_from_other_account"
	InvalidItemID                 Reason = "invalid_item_id"
	InvalidCallID                 Reason = "invalid_call_id"
	DuplicateItem                 Reason = "duplicate_item"
	MissingToolOutput             Reason = "missing_tool_output"
	OrphanToolOutput              Reason = "orphan_tool_output"
	InvalidToolName               Reason = "invalid_tool_name"
	UnknownItemField              Reason = "unknown_item_field"
	MissingItemField              Reason = "missing_item_field"
	InvalidContentPart            Reason = "invalid_content_part"
	InvalidAttachment             Reason = "invalid_attachment"
	ItemTooLarge                  Reason = "item_too_large"
	UnsupportedItemType           Reason = "unsupported_item_type"
	InvalidItem                   Reason = "invalid_item"
	InvalidEncryptedContent       Reason = "invalid_encrypted_content"
	PreviousResponseNotFound      Reason = "previous_response_not_found"
	PreviousResponseUnsupported   Reason = "previous_response_unsupported"
	ConversationLocked            Reason = "conversation_locked"
	ContainerExpired              Reason = "container_expired"
	ToolChoiceWithoutTools        Reason = "tool_choice_without_tools"
	InvalidToolSchema             Reason = "invalid_tool_schema"
	ConflictingTools              Reason = "conflicting_tools"
	HostedToolFailed              Reason = "hosted_tool_failed"
	UnmetProviderRequirement      Reason = "unmet_provider_requirement"
	UnsupportedParameter          Reason = "unsupported_parameter"
	InvalidParameter              Reason = "invalid_parameter"
	ContextLengthExceeded         Reason = "context_length_exceeded"
	RequestTooLarge               Reason = "request_too_large"
	UnreadableRequest             Reason = "unreadable_request"
	ContentPolicy                 Reason = "content_policy"
	ModelNotFound                 Reason = "model_not_found"
	EndpointNotSupported          Reason = "endpoint_not_supported"
	Authentication                Reason = "authentication"
	PermissionDenied              Reason = "permission_denied"
	QuotaExceeded                 Reason = "quota_exceeded"
	RateLimit                     Reason = "rate_limit"
	Overloaded                    Reason = "overloaded"
	ProviderError                 Reason = "provider_error"
	Unknown                       Reason = "unknown"
)

// A Fault names who can remove the cause of a rejection.
type Fault string

// The parties that can be at fault.
const (
	FaultClient       Fault = "client"   // the program that builds the request
	FaultOperator     Fault = "operator" // whoever owns the account, the routing and the configuration
	FaultProvider     Fault = "provider"
	FaultUndetermined Fault = "undetermined"
)

// An Entry explains a reason. Meaning and Fix are whole sentences, with code
// between backticks.
type Entry struct {
	Reason   Reason `json:"reason"`
	Fault    Fault  `json:"fault"`
	handling handling
	Meaning  string `json:"meaning"`
	Fix      string `json:"fix"`
}

// Catalogue returns the entry of every reason, related ones side by side.
func Catalogue() []Entry { return slices.Clone(catalogue[:]) }

// Entry explains r. A string that is not in the catalogue gets [Unknown]'s entry.
func (r Reason) Entry() Entry { return catalogue[r.index()] }

// index is r's place in the catalogue, or that of Unknown, which is last.
func (r Reason) index() int {
	for i := range catalogue {
		if catalogue[i].Reason == r {
			return i
		}
	}
	return len(catalogue) - 1
}
