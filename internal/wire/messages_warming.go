package wire

import (
	"context"
	"crypto/sha256"
	"sync"
)

// warming lets one of several equal requests go ahead. The server can read a prompt from its
// cache only once its reply to the first has begun, and until then each would pay to write it.
type warming struct {
	mu      sync.Mutex
	leaders map[[sha256.Size]byte]chan struct{}
}

// wait returns when a request may be sent. The first calls begun when its reply has begun or failed.
func (w *warming) wait(ctx context.Context, body []byte) (begun func(), isFirst bool) {
	key := sha256.Sum256(body)
	w.mu.Lock()
	warm, hasLeader := w.leaders[key]
	if !hasLeader {
		if w.leaders == nil {
			w.leaders = map[[sha256.Size]byte]chan struct{}{}
		}
		warm = make(chan struct{})
		w.leaders[key] = warm
	}
	w.mu.Unlock()

	if hasLeader {
		select {
		case <-warm:
		case <-ctx.Done():
		}
		return func() {}, false
	}
	return sync.OnceFunc(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.leaders, key)
		close(warm)
	}), true
}
