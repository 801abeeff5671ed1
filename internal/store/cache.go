package store

import "sync"

// A Cache keeps what has been learned of each K, such as what a model refuses. It is safe for
// concurrent use, and the zero value is empty.
type Cache[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

// maxEntries bounds a Cache whose keys the callers of a server choose. A full one starts afresh,
// since learning again costs only one call.
const maxEntries = 1000

// Of returns the value for key, or the zero V.
func (c *Cache[K, V]) Of(key K) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.values[key]
}

// Set replaces the value for key.
func (c *Cache[K, V]) Set(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || len(c.values) >= maxEntries {
		c.values = map[K]V{}
	}
	c.values[key] = value
}
