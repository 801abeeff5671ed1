package llm

import (
	"cmp"
	"container/list"
	"context"
	"maps"
	"slices"
	"sync"
)

// Cache bounds the memory of [WithCache]. The zero value is the default.
type Cache struct {
	// MaxEntries is the most replies kept. Default 1024.
	MaxEntries int
	// MaxBytes is the most reply text kept. Default 64 MiB.
	MaxBytes int
}

// WithCache returns an LLM that remembers next's replies in memory, and forgets
// the least recently used first.
//
// The key is the request's Label and its hash, so the samples of a vote stay
// different from each other. A request with a temperature above zero and with
// neither label nor seed is a wish for a fresh sample, and is never cached.
// Neither are errors, nor replies that were cut off or filtered. A reply from
// the cache reports a usage of zero.
func WithCache(next LLM, limits Cache) LLM {
	limits.MaxEntries = cmp.Or(limits.MaxEntries, 1024)
	limits.MaxBytes = cmp.Or(limits.MaxBytes, 64<<20)
	return &cache{middleware: middleware{next}, Cache: limits, entries: map[cacheKey]*list.Element{}}
}

type cache struct {
	middleware
	Cache
	hasher Hasher

	mu      sync.Mutex
	entries map[cacheKey]*list.Element
	order   list.List // of *cacheEntry, most recently used first
	bytes   int
}

type cacheKey struct{ label, hash string }

type cacheEntry struct {
	key  cacheKey
	resp Response
	size int
}

func (c *cache) Generate(ctx context.Context, req Request) (Response, error) {
	if req.Label == "" && req.Seed == nil && req.Temperature != nil && *req.Temperature > 0 {
		return c.next.Generate(ctx, req)
	}
	if err := ctx.Err(); err != nil {
		return Response{}, err
	}
	key := cacheKey{req.Label, c.hasher.Hash(req)}
	if resp, ok := c.get(key); ok {
		if req.OnDelta != nil {
			req.OnDelta(Delta{Content: resp.Message.Content, Thinking: resp.Message.Thinking})
		}
		return resp, nil
	}
	resp, err := c.next.Generate(ctx, req)
	if err == nil && resp.Finish != FinishLength && resp.Finish != FinishFiltered {
		c.put(key, resp)
	}
	return resp, err
}

func (c *cache) get(key cacheKey) (Response, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	el, ok := c.entries[key]
	if !ok {
		return Response{}, false
	}
	c.order.MoveToFront(el)
	return freeCopy(el.Value.(*cacheEntry).resp), true
}

func (c *cache) put(key cacheKey, resp Response) {
	m := resp.Message
	size := len(key.label) + len(m.Content) + len(m.Thinking) + len(m.Provider)
	for _, call := range m.ToolCalls {
		size += len(call.Name) + len(call.Arguments) + len(call.Provider)
	}
	for _, image := range m.Images {
		size += len(image.Data) + len(image.URL)
	}
	const tokenSize = 56 // with its text
	for _, token := range resp.LogProbs {
		size += tokenSize * (1 + len(token.Top))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.entries[key]; ok || size > c.MaxBytes {
		return
	}
	c.entries[key] = c.order.PushFront(&cacheEntry{key, freeCopy(resp), size})
	c.bytes += size
	for c.order.Len() > max(c.MaxEntries, 0) || c.bytes > c.MaxBytes {
		oldest := c.order.Remove(c.order.Back()).(*cacheEntry)
		delete(c.entries, oldest.key)
		c.bytes -= oldest.size
	}
}

// freeCopy returns a copy of resp that shares nothing and cost nothing.
func freeCopy(resp Response) Response {
	resp.Message = resp.Message.Clone()
	resp.Warnings = slices.Clone(resp.Warnings)
	resp.LogProbs, resp.Probabilities = cloneTokens(resp.LogProbs), maps.Clone(resp.Probabilities)
	resp.Usage = Usage{Reported: true}
	return resp
}
