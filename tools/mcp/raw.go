package mcp

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK decodes numbers as floats, sorts the properties of schemas, and fails a whole result for
// one member that it does not expect. This file takes results as the server wrote them.

type resultKey struct{}

// rawResult makes a request through the SDK, and returns its result as JSON. That is exact if the
// session has a [rawTransport], and otherwise what the SDK made of it.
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

// A rawTransport gives [rawResult] the results of its requests, and the SDK only what it needs
// to carry on the protocol.
type rawTransport struct{ sdk.Transport }

func (t rawTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &rawConn{Connection: conn}, nil
}

type rawConn struct {
	sdk.Connection
	awaited sync.Map // by jsonrpc.ID, the *atomic.Pointer[json.RawMessage] that takes the result
}

func (c *rawConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	request, isRequest := msg.(*jsonrpc.Request)
	if written := ctx.Value(resultKey{}); written != nil && isRequest && request.IsCall() {
		c.awaited.Store(request.ID, written)
		context.AfterFunc(ctx, func() { c.awaited.Delete(request.ID) })
	}
	return c.Connection.Write(ctx, msg)
}

func (c *rawConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	response, isResponse := msg.(*jsonrpc.Response)
	if err != nil || !isResponse || response.Error != nil {
		return msg, err
	}
	if written, ok := c.awaited.Load(response.ID); ok {
		written.(*atomic.Pointer[json.RawMessage]).Store(new(response.Result))
		response.Result = protocolPart(response.Result)
	}
	return response, nil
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
