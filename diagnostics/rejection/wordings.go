package rejection

import (
	"regexp"
	"strings"
)

// The rules in this file match prose: lower case, with spaces for underscores,
// no apostrophes, and § for whatever was quoted. Within a table the first match
// wins. They are for what structure.go cannot tell from a place and a kind of
// complaint. A new wording takes a line in testdata/wordings.txt.

func anyOf(patterns ...string) string { return `(?:` + strings.Join(patterns, `|`) + `)` }

const (
	near = `.{0,60}`

	notFound    = `(?:not (?:be )?found|does ?(?:not|nt) exist|no longer (?:exists|available)|(?:has |is )?expired)`
	unsupported = `(?:unsupported|(?:not|nt) (?:currently |yet )?(?:support|enabled|implemented|allowed|available|permitted)|only supported|no longer supported|deprecated)`
	unknownKey  = `(?:(?:unknown|unrecognized|unexpected|unsupported|extra|additional)(?: request| keyword)? (?:param|field|key|argument|propert|name)|extra inputs|` +
		`extra forbidden|(?:property|field) [^.,:]{1,48} is (?:unsupported|not (?:allowed|supported|permitted)))`

	toolCall   = `(?:tool|function|patch|shell|computer|search) ?(?:call|use)s?`
	toolOutput = `(?:(?:tool|function|call) ?(?:output|result|response)s?|tool messages?|role:? tool)`
	attachment = `(?:images?|files?|pdfs?|audio|attachments?|documents?)`
	partType   = `(?:(?:input|output|summary|reasoning) text|input (?:image|file)|refusal)`
	window     = `(?:context[ -](?:length|window|size|limit)|max model len|max seq len|n ctx)`
)

var (
	// validationOpening starts a complaint about the shape of the request.
	validationOpening = regexp.MustCompile(`^(?:\[[^ ]*(?: \w+)*\]+ )*` + anyOf(
		`(?:invalid|unsupported|unknown) (?:value|type|schema|variant|parameter|field|property|tool|function|§|input\[|tools\[)`,
		`unrecognized (?:request )?(?:argument|key)`, `missing required`, `failed to (?:deserialize|parse)`, `could not parse`, `\d+ validation errors?`,
	))
	// validatorList is a validator that goes on to list its errors as objects.
	validatorList = regexp.MustCompile(`^\d+ validation errors?:? ?\[?$`)
)

// historyRules are about how the items of a history fit together. Their
// wordings are distinctive, and hold ids that could spell anything.
var historyRules = []rule{
	says(ReasoningWithoutFollowingItem, `without (?:its |the |a )?(?:required )?(?:following|subsequent) item`,
		`reasoning (?:items? )?must be (?:immediately )?followed`),
	says(MissingRequiredReasoningItem, `without (?:its |the |a )?(?:required |corresponding )`+near+`reasoning`,
		`(?:missing|requires?) (?:its |the |a )?(?:required |preceding )*reasoning item`, `required reasoning item`),
	says(ItemNotPersisted, `items? (?:are|is|was|were) not (?:persisted|stored)`, `\bitem\b.*`+notFound+`.*\bstore\b`+near+`false`),
	says(ItemFromOtherAccount, `\b(?:item|id)s?\b`+near+`(?:not belong to|belongs? to (?:a different|another))`,
		`\bitem\b`+near+`(?:created|issued) (?:under|by|in|with|for) (?:a different|another)`),
	says(UnsupportedParameter, `encrypted content (?:is )?`+unsupported),
	says(InvalidEncryptedContent, `(?:^|[^.])encrypted (?:content|reasoning|payload).{0,200}(?:not|invalid|different|mismatch|fail|missing|malformed|expired)`,
		`(?:invalid|decrypt|decode|verify|malformed|foreign)`+near+`(?:encrypted|compaction (?:blob|item))`,
		`(?:invalid|corrupted) (?:thought |thinking )?signature(?: in thinking|\.?$)`, `thought signature is (?:not valid|invalid)`,
		`continuation identit`),
	says(PreviousResponseNotFound, `(?:previous response|\bresponse with id|^conversation)\b.{0,120}`+notFound,
		`(?:unknown|invalid|expired|not find|no such) previous response`),
	says(PreviousResponseUnsupported, `previous response`+near+`(?:`+unsupported+`|cannot be used (?:for|with|when) (?:this|store|zero)|must be null|disabled)`,
		`(?:`+unsupported+`|`+unknownKey+`)[^.]{0,40}previous response`),
	says(ItemNotFound, `\bitem(?: reference)?(?: with)?(?: id)?:? [^.]{0,100}`+notFound, `^item not found`, `(?:not find|no such|unknown) (?:referenced )?item(?: with| id|:|$)`),
	says(DuplicateItem, `duplicated? (?:input )?(?:item|id|call id|message id|`+toolCall+`|`+toolOutput+`)`, `\bids? (?:must be|are not|is not) unique`,
		`(?:multiple|more than one) (?:`+toolOutput+`|outputs)`, `\bid\b`+near+`(?:is duplicated|more than once|already (?:exists|used))`),
	says(OrphanToolOutput, `\bno (?:matching |corresponding )?`+toolCall+` (?:was )?found`, `unexpected tool (?:use|call) id`, `unexpected role tool`,
		toolOutput+`.{0,100}(?:must be a response to|(?:without|no) (?:a |its )?(?:matching|corresponding|preceding|previous)|does not (?:match|follow)|comes immediately after)`,
		`tool (?:call )?id`+near+`not found`, `tool ?result blocks`+near+`exceeds the number of tool ?use`, `orphan(?:ed)? (?:tool|function)`,
		`(?:unknown|unmatched|no matching) (?:tool )?call id`),
	says(MissingToolOutput, `\b(?:no|missing) (?:matching |corresponding )?(?:`+toolOutput+`|output (?:found )?for)`,
		toolCall+`.{0,100}(?:must be followed by|(?:without|no) (?:a |its )?(?:matching |corresponding )?(?:`+toolOutput+`|output))`,
		`did not have response messages`, `number of function (?:calls and responses|response parts)`, `expected tool ?result blocks`),
}

// serviceRules are about the account, the service and the request as a whole.
var serviceRules = []rule{
	says(ConversationLocked, `\b(?:conversation|thread)\b`+near+`(?:\block|\bbusy|in use|already (?:has|being)|another (?:process|request))`,
		`(?:another|concurrent) (?:process|request|response|operation)`+near+`conversation`, `\block`+near+`conversation`),
	says(ContainerExpired, `\bcontainer\b`+near+`(?:`+notFound+`|not running|deleted)`, `expired container`),
	says(HostedToolFailed, `(?:error|fail|unable|could not|cannot|time(?:d )?out)`+near+`\b(?:mcp server|connector)\b`, `\b(?:mcp server|connector)\b`+near+`(?:error|fail|unreachable|time(?:d )?out|returned)`),
	says(EndpointNotSupported, `(?:not|nt) (?:\w+ )?(?:support|available|accessible|enabled)\w* (?:\w+ ){0,2}\S*responses(?: api| endpoint|\.?$)`,
		`\bresponses (?:api|endpoint) (?:is )?(?:`+unsupported+`|enabled only)`, `only supported in \S*(?:chat/)?completions`, `unsupported (?:api|endpoint)\b`,
		`(?:unknown|invalid|unrecognized|no such) (?:request url|endpoint|route)\b`, `^invalid url \(`, `^cannot post /`, `\baction is invalid`, `^invalid action$`),
	says(RateLimit, `\brate[ -]limit`, `\b(?:tokens?|requests?)[ -]per[ -](?:min|sec|hour|day)`, `\b(?:tpm|rpm|tpd|rpd)\b`, `per minute`,
		`too many (?:tokens|requests), please wait`, `concurren\w+ (?:\w+ )?limit`, `too many concurrent`),
	says(Overloaded, `overloaded`, `\b(?:at|no|over|insufficient|out of) capacity`, `capacity (?:\w+ )?(?:exceeded|exhausted)`,
		`(?:high|heavy) (?:demand|traffic|load)`, `(?:server|service|system|model) (?:is )?(?:too |currently )?busy`, `queue (?:is )?(?:full|exceeded)`),
	// A cache that all requests share is full. It says nothing about the size of this one.
	says(Overloaded, `\bcontext size has been exceeded`, `\bkv[ -]?cache(?: pool)? (?:is )?(?:full|exhausted)`,
		`(?:failed to|could not|cannot|unable to) find (?:a |any )?(?:(?:kv(?: cache)?|memory) slot|(?:free )?space in the kv cache)`,
		`\bno (?:free |available |idle )?(?:kv cache )?(?:slots?|blocks) (?:is |are )?(?:available|left)`, `\bno (?:free|available|idle) (?:slots?|kv cache)`, `all slots are busy`),
	says(QuotaExceeded, `(?:insufficient|out of|not enough|no|more) (?:\w+ )?(?:quota|credits?|balance|funds)`, `exceeded (?:your |the )?(?:[\w-]+ ){0,3}(?:quota|credits|budget)`,
		`(?:quota|budget|credits?|balance) (?:\w+ ){0,3}(?:exceeded|exhausted|too low|insufficient|depleted|used up)`, `\b(?:usage|spend|spending|billing|credit|key|monthly|weekly) (?:hard )?limits?\b`,
		`quota limit`, `payment required`, `billing (?:not active|details)`, `usage not included`, `used all available credits`),
	says(ContextLengthExceeded, `(?:exceed|greater than|longer than|larger than|too (?:long|large)|overflow|beyond|not fit|ran out of).{0,80}`+window,
		window+`.{0,100}(?:exceed|overflow|too (?:small|long)|is full)`, `\bcontext (?:exceeded|overflow|too long)`, `maximum (?:context|prompt|input|sequence) length`,
		`\b(?:prompt|input|conversation|context|messages)(?: length| tokens)? (?:is |was |are )?too long`, `reduce the length of (?:the|your) (?:messages|prompt|input)`,
		`\b(?:prompt|input|total|message)s? (?:\w+ )?(?:tokens?|length)\b.{0,80}(?:exceed|longer than|must be <|too (?:long|large))`,
		`too many (?:input |prompt |total text )?(?:tokens|bytes)`, `(?:exceed\w*) `+near+`(?:token limit|number of tokens)`, `tokens? limit (?:exceeded|reached)`,
		`range of input length`, `\bprompt exceeds\b`, `too (?:large|long|big)`+near+`\bmax\w*`+near+`\d tokens`, `max tokens must be at least 1, got -`),
	says(RequestTooLarge, `(?:request|payload|entity|body|content) (?:body |size )?(?:is )?too (?:large|big)`,
		`(?:request|payload|body) (?:\w+ )?(?:size )?exceed\w* `+near+`(?:size|bytes|\d ?mi?b|limit)`, `too many (?:input )?(?:items|messages|images)`),
	says(ContentPolicy, `content[ -](?:\w+ )?(?:policy|filter|moderation)`, `\b(?:usage|safety|cyber|bio|ai) ?polic(?:y|ies)`, `\bflagged\b`, `policy violation`,
		`\bsafety (?:system|reasons|filter|check|settings)`, `(?:inappropriate|prohibited|sensitive|unsafe|harmful) (?:content|words)`, `(?:input|output) (?:new )?sensitive`, `content exists risk`, `^(?:request|prompt|content) (?:was )?blocked\.?$`,
		`violat\w+ `+near+`(?:polic|guidelines)`, `guardrail (?:intervened|violat)`, `moderation blocked`, `data inspection failed`, `^(?:image )?safety$`),
	says(Authentication, `(?:invalid|incorrect|missing|wrong|no|expired|bad) (?:x-)?(?:api[ -]?key|(?:auth\w*|access|bearer|subscription) (?:token|key|header|credentials)|credentials|bearer)`,
		`\b(?:api[ -]?key|token|credentials?|jwt)\b[^.,]{0,40}(?:is invalid|not valid|expired|revoked|invalidated|is missing|not (?:found|provided))`,
		`authentication (?:error|fail|required)`, `(?:invalid|missing) auth`, `unauthenticated`, `provide an api key`, `signature we calculated`),
	says(ModelNotFound, `\b(?:model|deployment)\b(?: [^ ]+){0,6}? (?:is |was )?(?:`+notFound+`|(?:has been |is )(?:decommissioned|deprecated|retired))`,
		`(?:unknown|invalid|unsupported|no such|not a valid|unavailable|not find(?: the)?) model\b`, `(?:^|the )(?:requested |§ )?model (?:§ |identifier )?(?:is )?(?:not supported|invalid)`,
		`no endpoints found for`, `^models/\S+ is not found`, `invocation of model id`, `model requires a newer version`, `no models? (?:are )?loaded`, `model not (?:exist|supported|available)`, `^model: `),
	says(PermissionDenied, `permission[ -](?:denied|error)`, `(?:insufficient|missing) (?:permissions?|scopes?)`, `access (?:is )?denied`, `\baccess to `+near+`(?:not allowed|denied)`, `not authorized to`,
		`(?:not|nt) have (?:access|permission)`, `(?:country|region|territory|location)[^.]{0,30}not supported`, `unsupported country`,
		`(?:account|organization) (?:has been |is |was )?(?:deactivated|suspended|disabled)`),
}

// itemRules are about one item.
var itemRules = []rule{
	says(InvalidToolName, `invalid (?:tool|function) name`),
	says(UnmetProviderRequirement, `(?:invalid|unknown|unsupported|unexpected) (?:value|variant|(?:message )?role):? (?:system|developer)\b`),
	says(UnknownItemField, `remove the reasoning content`),
	says(MissingItemField, `missing (?:a |its )?(?:namespace|call id|thought signature|summary)`),
	says(InvalidCallID, `invalid (?:tool )?call id`, `call id`+near+`(?:too long|(?:must|should|has to) (?:be|match)|invalid|empty)`),
	says(InvalidItemID, `expected an id that`, `invalid (?:item id|id prefix)`),
	says(UnsupportedItemType, `(?:supported values|expected one of|expected tags|must be one of|should be)[^.]*(?:function call|item reference|apply patch call|code interpreter call)`,
		`(?:unknown|unsupported|invalid|unrecognized) (?:input )?(?:item|input) type`, `determine type of item`, `\bitem (?:of )?type\b`+near+unsupported,
		`(?:item reference|compaction|\w+ call(?: output)?)(?: items?)? (?:is |are )`+unsupported),
	says(InvalidContentPart, `(?:supported values|one of|expected tags|expected|should be)[^.]{0,40}`+partType, `expected (?:one of )?text\b`, `type must be `+partType, `output of tool call should be`,
		`(?:unknown|unsupported|invalid) (?:message )?(?:content|part)(?: part| block| item)? type`, `content type`+near+unsupported),
	says(InvalidAttachment, `\b(?:invalid|unsupported|corrupt\w*|malformed|empty|valid) (?:base64|mime|data url|`+attachment+`)\b`,
		`\b`+attachment+` (?:id|url|with)\b`+near+notFound, `support (?:image|vision|file|audio)`,
		`\b`+attachment+`\b`+near+`(?:`+unsupported+`|invalid|corrupt|too large|exceeds?|not be (?:processed|decoded|read)|does not match)`,
		`(?:failed to|unable to|could not|cannot|error while|timeout while|not support) (?:\w+ ){0,2}`+attachment+`\b`, `while downloading`, `image parse error`, `\b(?:media|mime) type`, `not a multimodal model`),
	says(InvalidItem, `must be passed back`, `call (?:input|arguments)`+near+`(?:must|invalid|parse)`, `function\.arguments`,
		`pars\w+ tool call arguments`, `invalid (?:function|tool call) arguments`,
		`approval requests? do(?:es)? not have`, `(?:message content|content blocks?) (?:must|cannot)`),
}

// requestRules are about the top-level parameters.
var requestRules = []rule{
	says(InvalidToolSchema, `^invalid (?:json schema|function parameters)$`), // as codes
	says(ToolChoiceWithoutTools, `tool choice.{0,80}(?:no tools|without (?:any )?tools|with tools param|(?:when|if|unless) (?:\w+ )?tools|requires? tools|tools (?:must|are required|is required|(?:is |are )?empty))`,
		`\btools\b`+near+`(?:required|must be|empty)`+near+`tool choice`),
	says(UnmetProviderRequirement, `\binstructions (?:are|is) (?:required|not valid|invalid)`,
		`\b(?:system|developer) (?:messages?|role|prompts?|instructions?) (?:is |are )?`+unsupported, `\binput must be an? (?:list|array)`,
		`system message must be`, `only (?:supports? )?stream(?:ing| mode)`, `streaming is required`),
	says(InvalidParameter, `must contain the word`),
	says(UnsupportedParameter, unknownKey, `unsupported (?:tool|value|content|feature)`, `requires --\w`, `no endpoints found that`),
}

// vagueServiceRules are tried when wording, codes and status have said nothing exact.
var vagueServiceRules = []rule{
	says(RateLimit, `too many requests`, `throttl`, `resource (?:has been )?exhausted`, `slow down`),
	says(Authentication, `unauthorized`),
	says(PermissionDenied, `forbidden`, `must be verified`, `attention required`, `just a moment`, `been blocked`),
}

// failureRules are a server's ways of saying that it failed.
var failureRules = []rule{
	says(ProviderError, `(?:internal|server) (?:server )?(?:error|exception)`, `server had an error`, `error occurred while processing`, `bad gateway`, `timed? ?out`,
		`(?:service|temporarily) unavailable`, `upstream (?:connect )?error`, `no healthy upstream`, `connection (?:error|reset|refused|closed)`, `^api error$`),
}

// lastingFailure is what a server says with status 500 when it is the request that
// it cannot serve. A failure to read the model's own output is not among these:
// the next sample may do better.
var lastingFailure = regexp.MustCompile(anyOf(
	`\b(?:image|audio|video) input is not supported`, `does not support (?:image|audio|vision|multimodal|tools)`, `not a multimodal model`,
	`missing data required for image input`, `\brequires --jinja`, `^unsupported (?:param|content\[\]\.type)`,
	`\bjinja exception`, `\btemplate ?error\b`, `error rendering prompt with jinja template`,
	`\broles\b.{0,40}(?:must|should) alternate`, `successive (?:user|assistant|user or assistant) messages`,
	`\bsystem (?:messages?|prompts?|role) (?:must|should|can only)\b.{0,40}\b(?:beginning|first|start)\b`, `only one system (?:message|prompt)`,
	`failed to parse grammar`, `no user query found in messages`, `failed to parse tool call arguments as json`,
))

// vagueRequestRules are for complaints about the request that have no kind.
var vagueRequestRules = []rule{
	says(InvalidItem, `\binvalid (?:input|item|message)s?(?:$|[.:])`, `\bitem\[`, `malformed input`, `\b(?:input|messages): `, `invalid responses api request`),
	says(InvalidParameter, `not found in tools`),
}

// faintRules are the last resort.
var faintRules = []rule{
	says(UnsupportedParameter, unsupported),
	says(InvalidParameter, `\binvalid (?:value|type|param|§|model|max )`, `\b(?:must|should) (?:not )?(?:be|have|contain)\b`, `failed to deserialize`, `validation errors? `),
}
