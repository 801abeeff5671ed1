package chat

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// IsUnsendable reports whether [Sendable] would change a message.
func IsUnsendable(m llm.Message) bool {
	return IsResultWithImages(m) || slices.ContainsFunc(m.ToolCalls, HasBrokenArguments)
}

// IsResultWithImages reports whether m is a tool's result that has any, which many servers refuse.
func IsResultWithImages(m llm.Message) bool { return m.Role == llm.RoleTool && len(m.Images) > 0 }

// Sendable returns a conversation in a form that every server takes. Arguments that are no
// JSON object become an empty one, and the images in a round's results follow them, in a
// turn of the user's.
func Sendable(prompts prompt.Renderer, messages []llm.Message) []llm.Message {
	var sendable []llm.Message
	var images []llm.Image
	for at, m := range messages {
		m.ToolCalls = slices.Clone(m.ToolCalls)
		for i, call := range m.ToolCalls {
			if HasBrokenArguments(call) {
				m.ToolCalls[i].Arguments = "{}"
			}
		}
		if m.Role == llm.RoleTool {
			images, m.Images = append(images, m.Images...), nil
		}
		sendable = append(sendable, m)
		if len(images) > 0 && !awaitsResult(messages[at:]) {
			sendable = append(sendable, llm.User(prompts.Render("tool.images", nil), images...))
			images = nil
		}
	}
	return sendable
}

// HasBrokenArguments reports whether a call has arguments that are no JSON object.
func HasBrokenArguments(call llm.ToolCall) bool {
	arguments := strings.TrimSpace(call.Arguments)
	return arguments != "" && (arguments[0] != '{' || !json.Valid([]byte(arguments)))
}

// WithoutImages returns a tool's result with a note in place of its images.
func WithoutImages(prompts prompt.Renderer, result llm.Message) llm.Message {
	if n := len(result.Images); n > 0 {
		result.Content = prompts.Render("tool.images_unseen", prompt.Values{"result": result.Content, "n": strconv.Itoa(n)})
		result.Images = nil
	}
	return result
}
