package reasoning

import (
	"reflect"
	"sync"

	"github.com/reasoning/reasoning/llm"
)

// This file is what an Engine has learned of its models from their replies.

type trait uint8

const (
	thinksUnasked trait = 1 << iota
	lacksTools
)

type modelTraits struct {
	mu    sync.Mutex
	known map[modelID]trait
}

type modelID struct {
	client any
	name   string
}

// idOfClient returns a key for a client, which may be of a type that cannot be compared.
func idOfClient(client llm.LLM) any {
	if f, ok := client.(llm.Func); ok {
		return idOf(&f)
	}
	if reflect.ValueOf(client).Comparable() {
		return client
	}
	return reflect.TypeOf(client)
}

// maxModels bounds the memory of an Engine whose callers choose the model.
const maxModels = 1000

func (m *modelTraits) has(to *target, t trait) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.known != nil && m.known[modelID{idOfClient(to.client), to.name}]&t != 0
}

func (m *modelTraits) add(to *target, t trait) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil || len(m.known) >= maxModels {
		m.known = map[modelID]trait{}
	}
	m.known[modelID{idOfClient(to.client), to.name}] |= t
}
