package schema

import (
	"hash/maphash"
	"sync"
)

// Every run parses the schemas of all its tools, and validates against few of them. A compiled
// schema is large, so only some are kept. That a text is usable takes a hash to remember, and
// spares compiling it until it is used.
const (
	maxCompiled      = 1000
	maxCompiledBytes = 4 << 20 // of their texts
	maxUsable        = 1 << 18
)

var seen = newCache()

type cache struct {
	seed maphash.Seed

	mu            sync.Mutex
	compiled      map[string]*Schema
	compiledBytes int
	usable        map[uint64]struct{}
}

func newCache() *cache {
	return &cache{seed: maphash.MakeSeed(), compiled: map[string]*Schema{}, usable: map[uint64]struct{}{}}
}

// get returns the compiled schema of a text if it is kept, and whether the text is known to be usable.
func (c *cache) get(text []byte) (s *Schema, isUsable bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s = c.compiled[string(text)]; s != nil {
		return s, true
	}
	_, isUsable = c.usable[maphash.Bytes(c.seed, text)]
	return nil, isUsable
}

// put keeps a compiled schema. It makes room at random, in a map's own order: runs go through
// their tools in a cycle, in which the least recently used is the next to be needed.
func (c *cache) put(s *Schema) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.compiled[string(s.JSON)] != nil {
		return
	}
	for text := range c.compiled {
		if len(c.compiled) < maxCompiled && c.compiledBytes+len(s.JSON) <= maxCompiledBytes {
			break
		}
		delete(c.compiled, text)
		c.compiledBytes -= len(text)
	}
	c.compiled[string(s.JSON)] = s
	c.compiledBytes += len(s.JSON)

	for hash := range c.usable {
		if len(c.usable) < maxUsable {
			break
		}
		delete(c.usable, hash)
	}
	c.usable[maphash.Bytes(c.seed, s.JSON)] = struct{}{}
}
