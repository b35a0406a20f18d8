package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

const (
	pageSize  = "100"
	chunkSize = 64 << 10 // of an answer, between charges
	// A chain has less JSON than this for each token that its provider counted only if a part is missing.
	leastBytesPerToken = 2
	// attachmentBytes stand for an image or a file, which may be listed by its name alone.
	attachmentBytes = 8 << 10
)

// includes ask for what a provider leaves out by default. Some refuse the last for a stored response.
var includes = []string{
	"message.input_image.image_url", "computer_call_output.output.image_url",
	"code_interpreter_call.outputs", "file_search_call.results", "reasoning.encrypted_content",
}

var errBadRequest = errors.New("the provider answered 400")

// A ChainRequest names a response whose history is wanted.
type ChainRequest struct {
	ID      string
	Posted  *url.URL    // the target of a request that names it
	Header  http.Header // of that request
	MaxSize int         // of the history, in bytes
	// Charge counts what is read against the body budget.
	Charge func(bytes int) *apierror.Error
}

// A Chain is the history of a response, as its provider lists it. Its errors hold nothing of the conversation.
type Chain struct {
	Items []*responses.Item // the oldest first, and the response's output last
	Size  int               // of the items, in bytes

	client   Client
	request  ChainRequest
	includes []string
	places   map[string]int // of the items, by id
	// unchecked is the newest ancestor whose output is yet to be looked for, or "". It must lie before checkedFrom.
	unchecked   string
	checkedFrom int
}

// FetchChain reads a response's history. It fails if the provider's own count,
// or the output of the response's parent, shows that something is missing.
func (c Client) FetchChain(ctx context.Context, request ChainRequest) (*Chain, error) {
	chain := &Chain{client: c, request: request, includes: includes, places: map[string]int{}}
	response, err := chain.response(ctx, request.ID)
	if errors.Is(err, errBadRequest) {
		chain.includes = includes[:len(includes)-1]
		response, err = chain.response(ctx, request.ID)
	}
	if err != nil {
		return nil, err
	}
	if err := chain.addInput(ctx); err != nil {
		return nil, err
	}
	if err := chain.checkCount(response); err != nil {
		return nil, err
	}
	chain.unchecked = response.Get("previous_response_id").Str()
	chain.checkedFrom = len(chain.Items)
	if err := chain.add(response.Get("output")); err != nil {
		return nil, err
	}
	return chain, chain.CheckAncestors(ctx, 0)
}

// CheckAncestors follows the parent links from where it last stopped, and fails
// unless each response's output is in its place. It follows one, and more while patience lasts.
func (c *Chain) CheckAncestors(ctx context.Context, patience time.Duration) error {
	began := time.Now()
	for c.unchecked != "" {
		ancestor, err := c.response(ctx, c.unchecked)
		if err != nil {
			return err
		}
		for _, item := range slices.Backward(slices.Collect(ancestor.Get("output").All())) {
			place, listed := c.places[item.Get("id").Str()]
			if !listed || place >= c.checkedFrom {
				return errors.New("the list lacks an earlier response's output")
			}
			c.checkedFrom = place
		}
		c.unchecked = ancestor.Get("previous_response_id").Str()
		if time.Since(began) >= patience {
			return nil
		}
	}
	return nil
}

func (c *Chain) response(ctx context.Context, id string) (responses.Value, error) {
	response, err := c.get(ctx, id, "", url.Values{})
	if err != nil {
		return response, err
	}
	status := response.Get("status").Str()
	ended := status == "completed" || status == "incomplete"
	isResponse := response.Get("id").Str() == id && response.Get("output").IsArray()
	if !ended || !isResponse {
		return response, errors.New("the answer is not the finished response")
	}
	if !response.Get("conversation").IsEmpty() {
		return response, errors.New("the response belongs to a conversation")
	}
	return response, nil
}

func (c *Chain) addInput(ctx context.Context) error {
	query := url.Values{"order": {"asc"}, "limit": {pageSize}}
	for {
		page, err := c.get(ctx, c.request.ID, "input_items", query)
		if err != nil {
			return err
		}
		before := len(c.Items)
		if err := c.add(page.Get("data")); err != nil {
			return err
		}
		if page.Get("has_more").IsFalse() {
			return nil
		}
		if len(c.Items) == before {
			return errors.New("the list of items has no end")
		}
		query.Set("after", c.Items[len(c.Items)-1].ID)
	}
}

func (c *Chain) add(list responses.Value) error {
	for value := range list.All() {
		it := responses.NewItem(value.Raw())
		it.Origin = -1 // it is not in the client's request
		if _, repeated := c.places[it.ID]; repeated || it.ID == "" {
			return errors.New("an item has no id of its own")
		}
		if slices.ContainsFunc(attachmentsOf(it), lacksSource) {
			return errors.New("an image or a file is listed without its content")
		}
		c.places[it.ID] = len(c.Items)
		c.Items = append(c.Items, it)
		c.Size += len(it.Raw()) + len(",")
	}
	if c.Size > c.request.MaxSize {
		return errors.New("the history is over the limit of a body")
	}
	return nil
}

// checkCount holds the input against the response's count of it.
func (c *Chain) checkCount(response responses.Value) error {
	size := c.Size + len(response.Get("instructions").Raw()) + len(response.Get("tools").Raw())
	for _, it := range c.Items {
		size += attachmentBytes * len(attachmentsOf(it))
	}
	counted := responses.UsageOf(response.Get("usage")).Input
	if counted <= 0 || size/leastBytesPerToken < counted {
		return fmt.Errorf("a list of %d bytes does not match a count of %d tokens", size, counted)
	}
	return nil
}

func attachmentsOf(it *responses.Item) []responses.Value {
	parts := []responses.Value{it.Get("output")}
	for _, field := range [...]string{"content", "output"} {
		parts = slices.AppendSeq(parts, it.Get(field).All())
	}
	return slices.DeleteFunc(parts, func(part responses.Value) bool {
		return !slices.Contains([]string{"input_image", "input_file", "computer_screenshot"}, part.Get("type").Str())
	})
}

func lacksSource(attachment responses.Value) bool {
	isGiven := func(field string) bool { return attachment.Get(field).Str() != "" }
	return !slices.ContainsFunc([]string{"file_id", "file_url", "file_data", "image_url"}, isGiven)
}

// get reads a response, or a route below it.
func (c *Chain) get(ctx context.Context, id, route string, query url.Values) (responses.Value, error) {
	target := responseURL(c.request.Posted, id)
	if target == nil {
		return responses.Value{}, errors.New("a response's id cannot go in a path")
	}
	if route != "" {
		target = transport.Below(target, route)
	}
	query["include[]"] = c.includes
	target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+query.Encode(), "&")
	answer, err := c.client.Fetch(ctx, target, c.request.Header)
	if err != nil {
		return responses.Value{}, errors.New("the provider did not answer") // the cause may quote a URL's secret
	}
	defer answer.Body.Close()
	if answer.StatusCode == http.StatusBadRequest {
		return responses.Value{}, errBadRequest
	}
	if answer.StatusCode != http.StatusOK {
		return responses.Value{}, fmt.Errorf("the provider answered %d", answer.StatusCode)
	}
	text, err := c.read(answer.Body)
	if err != nil {
		return responses.Value{}, err
	}
	value, err := responses.ParseValue(strings.TrimPrefix(text, "\ufeff"))
	if err != nil {
		return responses.Value{}, errors.New("the answer is not JSON")
	}
	return value, nil
}

// read charges for a body's text and its index as they grow.
func (c *Chain) read(body io.Reader) (string, error) {
	var text strings.Builder
	for text.Len() <= c.request.MaxSize {
		n, err := io.CopyN(&text, body, chunkSize)
		if fault := c.request.Charge(2 * int(n)); fault != nil {
			return "", fault
		}
		if errors.Is(err, io.EOF) {
			return text.String(), nil
		}
		if err != nil {
			return "", errors.New("the answer broke off")
		}
	}
	return "", errors.New("the answer is over the limit of a body")
}
