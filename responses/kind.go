package responses

// The item types that code refers to by name.
const (
	Message             = "message"
	Reasoning           = "reasoning"
	FunctionCall        = "function_call"
	FunctionCallOutput  = "function_call_output"
	CustomToolCall      = "custom_tool_call"
	ComputerCall        = "computer_call"
	LocalShellCall      = "local_shell_call"
	LocalShellOutput    = "local_shell_call_output"
	ToolSearchCall      = "tool_search_call"
	ImageCall           = "image_generation_call"
	ApprovalRequest     = "mcp_approval_request"
	ApprovalResponse    = "mcp_approval_response"
	Program             = "program"
	AdditionalTools     = "additional_tools"
	ConfigurationUpdate = "configuration_update"
	Compaction          = "compaction"
	CompactionTrigger   = "compaction_trigger"
	ItemReference       = "item_reference"
	AgentMessage        = "agent_message"
)

// A Kind is what we know of one item type. An unknown type has the zero Kind.
type Kind struct {
	Name         string
	IDPrefix     string // the prefix that providers enforce on the id, if any
	Detachable   bool   // the item means the same with no id
	ByModel      bool   // the model makes it; a message goes by its role
	HoldsState   bool   // later turns depend on it, however old it is
	DefinesTools bool   // its `tools` may hold definitions
	Output       string // for a call: the type that answers it
	Call         string // for an output: the type that it answers
	Payload      string // the field that holds a call's arguments or a tool's result
}

var kinds = [...]Kind{
	{},
	{Name: Message, IDPrefix: "msg", Detachable: true},
	{Name: Reasoning, IDPrefix: "rs", Detachable: true, ByModel: true},

	{Name: FunctionCall, IDPrefix: "fc", Detachable: true, ByModel: true, Output: FunctionCallOutput, Payload: "arguments"},
	{Name: FunctionCallOutput, Detachable: true, Call: FunctionCall, Payload: "output"},
	{Name: CustomToolCall, IDPrefix: "ctc", Detachable: true, ByModel: true, Output: "custom_tool_call_output", Payload: "input"},
	{Name: "custom_tool_call_output", Detachable: true, Call: CustomToolCall, Payload: "output"},
	{Name: ComputerCall, Detachable: true, ByModel: true, Output: "computer_call_output"},
	{Name: "computer_call_output", Detachable: true, Call: ComputerCall, Payload: "output"},
	{Name: "shell_call", Detachable: true, ByModel: true, Output: "shell_call_output", Payload: "action"},
	{Name: "shell_call_output", Detachable: true, Call: "shell_call", Payload: "output"},
	{Name: "apply_patch_call", Detachable: true, ByModel: true, Output: "apply_patch_call_output", Payload: "operation"},
	{Name: "apply_patch_call_output", Detachable: true, Call: "apply_patch_call", Payload: "output"},
	{Name: LocalShellCall, ByModel: true, Output: LocalShellOutput, Payload: "action"},
	{Name: LocalShellOutput, Call: LocalShellCall, Payload: "output"},
	{Name: ToolSearchCall, Detachable: true, ByModel: true, HoldsState: true, Output: "tool_search_output", Payload: "arguments"},
	{Name: "tool_search_output", Detachable: true, HoldsState: true, DefinesTools: true, Call: ToolSearchCall, Payload: "tools"},
	{Name: Program, ByModel: true, Output: "program_output"},
	{Name: "program_output", Call: Program},

	{Name: "web_search_call", Detachable: true, ByModel: true},
	{Name: "file_search_call", ByModel: true, Payload: "results"},
	{Name: "code_interpreter_call", ByModel: true, Payload: "outputs"},
	{Name: ImageCall, ByModel: true},
	{Name: "mcp_list_tools", ByModel: true, HoldsState: true},
	{Name: ApprovalRequest, ByModel: true},
	{Name: ApprovalResponse},
	{Name: "mcp_call", ByModel: true, Payload: "output"},

	{Name: AgentMessage},
	{Name: AdditionalTools, HoldsState: true, DefinesTools: true},
	{Name: ConfigurationUpdate, HoldsState: true, DefinesTools: true},
	{Name: Compaction, HoldsState: true},
	{Name: CompactionTrigger},
	{Name: ItemReference},
}

// kindIndex finds a type in kinds. For an unknown one it gives 0, the zero Kind.
var kindIndex = indexKinds()

func indexKinds() map[string]uint8 {
	byName := make(map[string]uint8, len(kinds))
	for at, kind := range kinds {
		byName[kind.Name] = uint8(at)
	}
	return byName
}
