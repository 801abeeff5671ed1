package wire

import (
	"context"
	"net/url"
	"sync"
)

// A CallInfo learns of a call what its Response does not say, for telemetry.
type CallInfo struct {
	mu             sync.Mutex
	server         url.URL
	protocol, stop string
}

type callInfoKey struct{}

// WithCallInfo returns a context for one call.
func WithCallInfo(ctx context.Context) (context.Context, *CallInfo) {
	w := &CallInfo{}
	return context.WithValue(ctx, callInfoKey{}, w), w
}

// Seen returns the latest server that was called, its protocol, and its own reason for stopping.
func (w *CallInfo) Seen() (server *url.URL, protocol, stop string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &url.URL{Scheme: w.server.Scheme, Host: w.server.Host}, w.protocol, w.stop
}

func updateCallInfo(ctx context.Context, change func(*CallInfo)) {
	if w, ok := ctx.Value(callInfoKey{}).(*CallInfo); ok {
		w.mu.Lock()
		defer w.mu.Unlock()
		change(w)
	}
}

// Calling tells the CallInfo in ctx, if there is one, of the server that is being called.
func Calling(ctx context.Context, protocol string, server *url.URL) {
	updateCallInfo(ctx, func(w *CallInfo) { w.protocol, w.server = protocol, *server })
}
