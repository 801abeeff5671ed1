package mcp

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// The SDK decodes numbers as floats, sorts the properties of schemas, and fails a whole result for
// one member that it does not expect. This file takes results as the server wrote them.

type resultKey struct{}

// rawResult makes a request through the SDK, and returns its result as JSON. That is exact if the
// session is with a [process], and otherwise what the SDK made of it.
func rawResult(ctx context.Context, request func(context.Context) (any, error)) (raw json.RawMessage, isExact bool, err error) {
	var written atomic.Pointer[json.RawMessage]
	ctx, cancel := context.WithCancel(context.WithValue(ctx, resultKey{}, &written))
	defer cancel() // so that the connection forgets the request
	decoded, err := request(ctx)
	if err != nil {
		return nil, false, err
	}
	if result := written.Load(); result != nil {
		return *result, true, nil
	}
	raw, err = json.Marshal(decoded)
	return raw, false, err
}

// rawResults gives [rawResult] the results of its requests, and the SDK only what it needs
// to carry on the protocol.
type rawResults struct {
	awaited sync.Map // by jsonrpc.ID, the *atomic.Pointer[json.RawMessage] that takes the result
}

// await takes note of a message that is about to be sent.
func (r *rawResults) await(ctx context.Context, msg jsonrpc.Message) {
	request, isRequest := msg.(*jsonrpc.Request)
	if written := ctx.Value(resultKey{}); written != nil && isRequest && request.IsCall() {
		r.awaited.Store(request.ID, written)
		context.AfterFunc(ctx, func() { r.awaited.Delete(request.ID) })
	}
}

// deliver takes the result out of a message that has come, if that is awaited.
func (r *rawResults) deliver(msg jsonrpc.Message) {
	response, isResponse := msg.(*jsonrpc.Response)
	if !isResponse || response.Error != nil {
		return
	}
	if written, ok := r.awaited.Load(response.ID); ok {
		written.(*atomic.Pointer[json.RawMessage]).Store(new(response.Result))
		response.Result = protocolPart(response.Result)
	}
}

// protocolPart returns the members of a result that make the SDK repeat its request.
func protocolPart(result json.RawMessage) json.RawMessage {
	var part struct {
		ResultType    json.RawMessage `json:"resultType,omitempty"`
		InputRequests json.RawMessage `json:"inputRequests,omitempty"`
		RequestState  json.RawMessage `json:"requestState,omitempty"`
	}
	_ = json.Unmarshal(result, &part) // a result that is no object has none
	raw, _ := json.Marshal(part)      // it was decoded from JSON
	return raw
}
