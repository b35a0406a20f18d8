// Package config turns flags and a YAML file into what serve runs with.
//
// Both fill the same structs, in which nil means "not given". Load lays one
// over another: the defaults, the file's top level, an upstream's entry, and
// the flags. Each value's type reads and checks its own text, so a flag and
// its key take the same spellings and give the same errors.
package config

import (
	"iter"
	"reflect"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/sanitize"
)

// Settings can be given as flags, or at the top of the file.
type Settings struct {
	Upstream  *URL `key:"upstream" placeholder:"URL" group:"Upstream" help:"The provider's base URL, such as https://api.openai.com/v1."`
	Treatment `group:"Upstream"`
	Process   `group:"Process"`
}

// A Treatment holds the settings that each upstream can have for itself.
type Treatment struct {
	Profile        *Profile  `key:"profile" placeholder:"NAME" help:"The kind of provider: ${profiles}. By default it follows the host name, or else the server is asked."`
	API            *API      `key:"api" name:"api" placeholder:"auto|responses|chat" help:"How turns go to the upstream. Default: ${api}, which sends Responses, and Chat Completions where those are not served."`
	Mode           *Mode     `key:"mode" placeholder:"enforce|report" help:"Edit requests, or only count what would be edited. Default: ${mode}."`
	IDs            *IDPolicy `key:"ids" name:"ids" placeholder:"auto|strip|keep" help:"When items lose their ids. Default: ${ids}."`
	RulesOff       []Rule    `key:"rules_off" placeholder:"RULE" help:"Rules to leave out."`
	RequireTools   []Name    `key:"require_tools" placeholder:"TOOL" help:"Refuse a turn that does not offer all of these tools."`
	DropTools      []Name    `key:"drop_tools" placeholder:"TYPE" help:"Types of tool to remove from requests, such as image_generation."`
	ContextWindow  *Tokens   `key:"context_window" placeholder:"TOKENS" help:"The model's context window, such as 128k. By default the server is asked, or else it is learnt from overflows."`
	NoCompaction   *bool     `key:"no_compaction" help:"Make and use no checkpoints."`
	KeepTools      []Name    `key:"keep_tools" placeholder:"TOOL" help:"Tools whose outputs outlast masks and summaries, up to a sixth of the window."`
	SummaryModel   *Name     `key:"summary_model" placeholder:"MODEL" help:"The model that writes summaries. By default the turn's own does."`
	KeepResponses  *Keeping  `key:"keep_responses" placeholder:"auto|memory|store|off" help:"Where responses are kept for later requests that name them. Default: ${keep_responses}, which stores those that a client relies on."`
	TenantHeader   *Header   `key:"tenant_header" placeholder:"HEADER" help:"A request header that tells tenants apart, where credentials rotate."`
	ClientHeader   *Header   `key:"client_header" placeholder:"HEADER" help:"A request header that names the calling service. Without it, the client is the SDK's family."`
	Clients        []Name    `key:"clients" placeholder:"NAME" help:"Values of that header that get their own series in metrics. The rest count as other."`
	Models         []Name    `key:"models" placeholder:"NAME" help:"Models that get their own series in metrics, beside those in windows and prices. A final * covers a prefix."`
	UpstreamCA     *Path     `key:"upstream_ca" name:"upstream-ca" placeholder:"FILE" help:"PEM certificates to trust for the upstream, in place of the system's."`
	ConnectTimeout *Duration `key:"connect_timeout" placeholder:"TIME" help:"How long connecting to the upstream may take. Default: ${connect_timeout}."`
	HeaderTimeout  *Duration `key:"header_timeout" placeholder:"TIME" help:"How long the upstream may take to start a reply. Default: ${header_timeout}."`
	IdleTimeout    *Duration `key:"idle_timeout" placeholder:"TIME" help:"How long the upstream may be silent within a reply. Default: ${idle_timeout}."`
	OverloadWait   *Wait     `key:"overload_wait" placeholder:"TIME" help:"How long to keep trying when the upstream is overloaded and says so in a way that clients do not retry; 0s for never. Default: ${overload_wait}."`

	Windows          map[Name]Tokens `key:"windows" kong:"-"`
	Prices           map[Name]price  `key:"prices" kong:"-"`
	SummaryPatterns  []Pattern       `key:"summary_patterns" kong:"-"`
	Wordings         []*wording      `key:"wordings" kong:"-"`
	Compaction       shares          `key:"compaction" kong:"-"`
	ProfileOverrides overrides       `key:"profile_overrides" kong:"-"`
}

type shares struct {
	Start  *Share `key:"start"`
	Target *Share `key:"target"`
	Tail   *Share `key:"tail"`
}

type overrides struct {
	AddQuirks         []Quirk  `key:"add_quirks"`
	RemoveQuirks      []Quirk  `key:"remove_quirks"`
	DropParams        []Param  `key:"drop_params"`
	KeepParams        []Name   `key:"keep_params"`
	Compact           *Support `key:"compact"`
	Trigger           *Support `key:"compaction_trigger"`
	ContextManagement *Support `key:"context_management"`
}

// Process holds the settings that all upstreams share.
type Process struct {
	Listen         *Address   `key:"listen" placeholder:"HOST:PORT" help:"Where clients connect. Default: ${listen}."`
	TLSCert        *Path      `key:"tls_cert" name:"tls-cert" placeholder:"FILE" help:"A PEM certificate chain. With it, clients connect over TLS."`
	TLSKey         *Path      `key:"tls_key" name:"tls-key" placeholder:"FILE" help:"The certificate's PEM private key."`
	AdminListen    *Address   `key:"admin_listen" placeholder:"HOST:PORT" help:"Where metrics, health, diagnostics and the status page are served. Default: ${admin_listen}."`
	AdminToken     *Token     `key:"admin_token" placeholder:"TOKEN" help:"A bearer token for all admin routes but health. Other users can see a flag: prefer the variable or a file."`
	AdminTokenFile *Path      `key:"admin_token_file" placeholder:"FILE" help:"A file that holds that token."`
	AllowedHosts   []Host     `key:"allowed_hosts" placeholder:"HOST" help:"Names by which turnmend is reached, and sites whose pages may call it, beside the local ones. *.example.com covers a domain."`
	Store          *Location  `key:"store" placeholder:"DIR|memory:|URL" help:"Where checkpoints and lessons are kept: a directory, memory: or a redis:// URL. Default: the user's state directory."`
	StoreSize      *Size      `key:"store_size" placeholder:"SIZE" help:"The cap on what a directory or memory: holds. The default depends on the store."`
	ResponsesSize  *Size      `key:"responses_size" placeholder:"SIZE" help:"The cap on kept responses, in memory and in the store each. Default: ${responses_size}."`
	MaxBody        *Size      `key:"max_body" placeholder:"SIZE" help:"The largest request, after decompression. Default: ${max_body}."`
	BodyBudget     *Size      `key:"body_budget" placeholder:"SIZE" help:"Memory for all requests in flight; at least three times the largest. Default: ${body_budget}."`
	NoWebSocket    *bool      `key:"no_websocket" name:"no-websocket" help:"Answer a WebSocket on /responses with 426, so that clients use HTTP."`
	ClientTimeout  *Duration  `key:"client_timeout" placeholder:"TIME" help:"How long a client may stall while it sends or receives. Default: ${client_timeout}."`
	DrainTimeout   *Duration  `key:"drain_timeout" placeholder:"TIME" help:"How long open requests may go on after SIGTERM. Default: ${drain_timeout}."`
	LogLevel       *LogLevel  `key:"log_level" placeholder:"debug|info|warn|error" help:"The least that is logged. Default: ${log_level}."`
	LogFormat      *LogFormat `key:"log_format" placeholder:"json|text" help:"The form of the log lines on standard error. Default: ${log_format}."`
}

type file struct {
	Settings
	Upstreams []*upstream `key:"upstreams"`
}

type upstream struct {
	Name   *Label  `key:"name"`
	Prefix *Prefix `key:"prefix"`
	URL    *URL    `key:"url"`
	Treatment
}

func defaults() Settings {
	return Settings{
		Treatment: Treatment{
			API:            new(API("auto")),
			Mode:           new(Mode("enforce")),
			IDs:            new(IDPolicy(sanitize.IDsAuto)),
			KeepResponses:  new(Keeping(proxy.KeepAuto)),
			ConnectTimeout: new(Duration(proxy.DefaultConnectTimeout)),
			HeaderTimeout:  new(Duration(proxy.DefaultHeaderTimeout)),
			IdleTimeout:    new(Duration(proxy.DefaultIdleTimeout)),
			OverloadWait:   new(Wait(proxy.DefaultOverloadWait)),
			Compaction:     shares{new(Share(compaction.DefaultStart)), new(Share(compaction.DefaultTarget)), new(Share(compaction.DefaultTail))},
		},
		Process: Process{
			Listen:        new(Address("127.0.0.1:8080")),
			AdminListen:   new(Address("127.0.0.1:9464")),
			ResponsesSize: new(Size(proxy.DefaultResponsesSize)),
			MaxBody:       new(Size(proxy.DefaultMaxBody)),
			BodyBudget:    new(Size(proxy.DefaultBodyBudget)),
			ClientTimeout: new(Duration(proxy.DefaultClientTimeout)),
			DrainTimeout:  new(Duration(10 * time.Minute)),
			LogLevel:      new(LogLevel("info")),
			LogFormat:     new(LogFormat("json")),
		},
	}
}

// fields yields a struct's settings by key, with those of embedded structs.
func fields(v reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for _, field := range reflect.VisibleFields(v.Type()) {
			if key := field.Tag.Get("key"); key != "" && !yield(key, v.FieldByIndex(field.Index)) {
				return
			}
		}
	}
}

// layered returns, of each setting, the last that was given. A list or a map
// is replaced whole. Pointers are kept, so a value's line can still be found.
func layered[T Process | Treatment](layers ...T) (result T) {
	for _, layer := range layers {
		overlay(reflect.ValueOf(&result).Elem(), reflect.ValueOf(layer))
	}
	return result
}

func overlay(under, over reflect.Value) {
	if over.Kind() == reflect.Struct {
		for at := range over.NumField() {
			overlay(under.Field(at), over.Field(at))
		}
	} else if !over.IsNil() {
		under.Set(over)
	}
}

// Value returns a setting, or its zero value if it was not given.
func Value[T any](setting *T) (value T) {
	if setting != nil {
		value = *setting
	}
	return value
}

// Strings returns a list of names as plain strings.
func Strings[T ~string](names []T) []string {
	var texts []string
	for _, name := range names {
		texts = append(texts, string(name))
	}
	return texts
}
