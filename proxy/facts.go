package proxy

import (
	"cmp"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/turnmend/turnmend/internal/window"
)

const maxFacts = 256

// Facts are what is known of one model at one upstream, as of the last turn that had any.
type Facts struct {
	Upstream, Model string
	Profile         string // in force
	API             API    // that its turns go by: responses or chat
	Server          string // the kind and version that the upstream has shown; "" if it was not asked, or has not said
	Window          int    // in tokens, or 0
	WindowSource    string // configured, listed, published, stated or accepted
	OutputCap       int    // as the server lists it, or 0
}

type factsKey struct{ upstream, model string }

func newFacts() *otter.Cache[factsKey, Facts] {
	return otter.Must(&otter.Options[factsKey, Facts]{MaximumSize: maxFacts})
}

// Facts returns what is known of the models in use, by upstream and name.
func (p *Proxy) Facts() []Facts {
	return slices.SortedFunc(p.facts.Values(), func(a, b Facts) int {
		return cmp.Or(cmp.Compare(a.Upstream, b.Upstream), cmp.Compare(a.Model, b.Model))
	})
}

// noteFacts keeps what a turn knows for the operator, and logs what the server has newly said.
func (c *caller) noteFacts(ofModel window.Window) {
	if c.route.Discovery == nil {
		return
	}
	facts := Facts{
		Upstream: c.route.Name, Model: c.asker.model, Profile: c.route.Profile.Name, API: APIResponses,
		Window: ofModel.Tokens, WindowSource: string(ofModel.Source), OutputCap: c.listing.Output,
	}
	if c.route.speaksChat() {
		facts.API = APIChat
	}
	if !c.route.Discovery.KeepProfile || c.listing.version != "" {
		facts.Server = string(c.listing.kind)
	}
	if c.listing.version != "" {
		facts.Server += " " + c.listing.version
	}
	key := factsKey{facts.Upstream, facts.Model}
	last, _ := c.proxy.facts.GetIfPresent(key)
	speaksOrSpokeChat := facts.API == APIChat || last.API == APIChat
	saysNothing := facts.Server == "" && facts.Window == 0 && !speaksOrSpokeChat
	if saysNothing || last == facts {
		return
	}
	c.proxy.facts.Set(key, facts)
	if facts.Server != "" || speaksOrSpokeChat || ofModel.Source == window.Listed {
		c.proxy.log.Info("upstream known", "upstream", facts.Upstream, "model", facts.Model, "server", facts.Server, "profile", facts.Profile, "api", string(facts.API),
			"window", facts.Window, "window_source", facts.WindowSource, "output_cap", facts.OutputCap)
	}
}
