package wire

import (
	"context"
	"net/url"
	"sync"
)

// A Witness learns of a call what its Response does not say, for telemetry.
type Witness struct {
	mu             sync.Mutex
	server         url.URL
	protocol, stop string
}

type witnessKey struct{}

// WithWitness returns a context for one call.
func WithWitness(ctx context.Context) (context.Context, *Witness) {
	w := &Witness{}
	return context.WithValue(ctx, witnessKey{}, w), w
}

// Seen returns the latest server that was called, its protocol, and its own reason for stopping.
func (w *Witness) Seen() (server *url.URL, protocol, stop string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &url.URL{Scheme: w.server.Scheme, Host: w.server.Host}, w.protocol, w.stop
}

func tell(ctx context.Context, change func(*Witness)) {
	if w, ok := ctx.Value(witnessKey{}).(*Witness); ok {
		w.mu.Lock()
		defer w.mu.Unlock()
		change(w)
	}
}

// Calling tells a witness in ctx, if there is one, of the server that is being called.
func Calling(ctx context.Context, protocol string, server *url.URL) {
	tell(ctx, func(w *Witness) { w.protocol, w.server = protocol, *server })
}
