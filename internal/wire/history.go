package wire

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// This file changes the messages of a request for a model that does not take them as they are.

// schemaPrompt asks in words for what a server will not enforce.
func schemaPrompt(schema []byte) string {
	return "Reply with only JSON that fits this JSON Schema: " + string(schema)
}

// WithSchemaPrompt returns messages that ask for the schema in their system prompt.
func WithSchemaPrompt(messages []llm.Message, schema []byte) []llm.Message {
	if messages[0].Role != llm.RoleSystem {
		return append([]llm.Message{llm.System(schemaPrompt(schema))}, messages...)
	}
	messages = slices.Clone(messages)
	messages[0].Content += "\n\n" + schemaPrompt(schema)
	return messages
}

func isSystem(m llm.Message) bool { return m.Role == llm.RoleSystem }

func hasLaterSystemPrompt(messages []llm.Message) bool {
	return slices.ContainsFunc(messages[1:], isSystem)
}

// WithOneSystemPrompt joins the system messages at the start, and makes each later one the user's.
// Moving that to the top would change the prefix, which caches and signatures depend on.
func WithOneSystemPrompt(messages []llm.Message) []llm.Message {
	if !hasLaterSystemPrompt(messages) {
		return messages
	}
	var opening []string
	for len(messages) > 0 && isSystem(messages[0]) {
		opening, messages = append(opening, messages[0].Content), messages[1:]
	}
	var out, held []llm.Message // nothing may come between a call and its results
	if opening != nil {
		out = append(out, llm.System(strings.Join(opening, "\n\n")))
	}
	for _, m := range messages {
		switch m.Role {
		case llm.RoleSystem:
			m.Role = llm.RoleUser
			held = append(held, m)
		case llm.RoleTool:
			out = append(out, m)
		default:
			out, held = append(append(out, held...), m), nil
		}
	}
	return append(out, held...)
}

func isSigned(m llm.Message) bool { return m.Provider != nil }

func withoutSignatures(messages []llm.Message) []llm.Message {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Provider = nil
	}
	return messages
}
