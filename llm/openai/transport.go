package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// An exchange is what one call needs beyond go-openai, which addresses,
// authenticates and encodes the request.
//
// Its request types cannot say everything (a temperature of 0, an empty
// content, a signature), so the transport patches the body. Its reply types
// drop thinking, signatures and the difference between no usage and zero, and
// its stream reader takes a broken stream for a finished one, so the transport
// hands the reply to read instead.
type exchange struct {
	patch map[string]any
	read  func(io.Reader) error
}

type exchangeKey struct{}

// exchange runs call, a go-openai method, with x in its context.
func (c *Client) exchange(ctx context.Context, x exchange, call func(context.Context) error) error {
	if x.patch != nil {
		maps.Copy(x.patch, c.cfg.Extra)
	}
	err := call(context.WithValue(ctx, exchangeKey{}, x))
	if errors.Is(err, goopenai.ErrChatCompletionInvalidModel) {
		return &llm.Error{Kind: llm.ErrUnknownModel, Message: "it is not a chat model", Remedy: "name a current chat model", Err: err}
	}
	return err
}

type transport struct{ c *Client }

func (t transport) Do(req *http.Request) (*http.Response, error) {
	x := req.Context().Value(exchangeKey{}).(exchange)
	if x.patch != nil {
		if err := x.patchBody(req); err != nil {
			return nil, err
		}
	}
	if t.c.base.RawQuery != "" {
		query := req.URL.Query()
		maps.Copy(query, t.c.base.Query())
		req.URL.RawQuery = query.Encode()
	}
	if err := t.c.sender.Send(req, x.read); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func (x exchange) patchBody(req *http.Request) error {
	// Raw members keep the order of a schema's properties; map[string]any would sort them.
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(req.Body).Decode(&fields); err != nil {
		return err
	}
	for name, value := range x.patch {
		raw, err := json.Marshal(value)
		if err != nil {
			return wire.BadRequest("field "+name+" cannot be written as JSON: "+err.Error(), "check Config.Extra and Request.Options")
		}
		if fields[name] = raw; value == nil {
			delete(fields, name)
		}
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	if x.patch["stream"] == true {
		req.Header.Set("Accept", "text/event-stream")
	}
	return nil
}

// decode reads one document of a reply into v, unless it is an error.
func decode(data []byte, v any) error {
	if data[0] == '[' && bytes.Contains(data, []byte(`"error"`)) {
		return wire.Failure(0, nil, data)
	}
	if json.Unmarshal(data, v) != nil {
		return wire.Unreadable(data)
	}
	return nil
}
