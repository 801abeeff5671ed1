package js

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// All Sandboxes share these, so that a zero value has limits too.
var (
	running   = pool{semaphore.NewWeighted(poolSize)}
	withTools = pool{semaphore.NewWeighted(poolSize)}
)

const poolSize = 1 << 40

// A pool limits how many programs do something at once.
type pool struct{ *semaphore.Weighted }

// slot returns a share of p, of which there is room for n.
func (p pool) slot(n int) *slot { return &slot{pool: p, share: poolSize / int64(n)} }

type slot struct {
	pool   pool
	share  int64
	isHeld bool
}

func (s *slot) take(ctx context.Context) error {
	if s.pool.Acquire(ctx, s.share) != nil {
		return context.Cause(ctx)
	}
	s.isHeld = true
	return nil
}

func (s *slot) release() {
	if s.isHeld {
		s.isHeld = false
		s.pool.Release(s.share)
	}
}
