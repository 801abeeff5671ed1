package textutil

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// This file separates a model's inline thinking from its reply.

const space = " \t\r\n\ufeff"

// A delimiter is how one family of models marks its thinking.
type delimiter struct {
	opening, closing string
	// alone: the closing mark may stand without the opening one, which some chat templates
	// put in the prompt.
	alone bool
}

var delimiters = [...]delimiter{
	{"<think>", "</think>", true},
	{"<thinking>", "</thinking>", true},
	{"<thought>", "</thought>", false},
	{"<seed:think>", "</seed:think>", true},
	{"[THINK]", "[/THINK]", true},
	{"◁think▷", "◁/think▷", true},
	{"<|START_THINKING|>", "<|END_THINKING|>", true},
	{"<|begin_of_thought|>", "<|end_of_thought|>", true},
	{"<|channel>thought", "<channel|>", true},
	{"<|channel|>analysis<|message|>", harmonyFinal, true},
	{"<|start|>assistant<|channel|>analysis<|message|>", harmonyFinal, false},
}

// In OpenAI's Harmony format, thinking and the reply are messages on two channels.
const (
	harmonyFinal = "<|channel|>final<|message|>"
	harmonyCall  = "<|channel|>commentary to="
	harmonyTurn  = "<|end|><|start|>assistant"
	// A server that drops the special tokens leaves only these words of them.
	strippedOpening, strippedClosing = "analysis", "assistantfinal"
)

// MayHoldThinking reports whether text may have thinking in it. It is quicker than [SplitThinking].
func MayHoldThinking(text string) bool {
	closing, _, _ := OpensThinking(text)
	return closing != "" || hasLoneClosing(text)
}

func hasLoneClosing(text string) bool {
	if !strings.ContainsAny(text, "<[") && !strings.Contains(text, "◁") {
		return false
	}
	for _, d := range delimiters {
		if d.alone && strings.Contains(text, d.closing) {
			return true
		}
	}
	return false
}

// SplitThinking returns the thinking that opens text, and the rest.
//
// Thinking is a block at the very start, which may be unclosed if the reply was
// cut off, or all that comes before a lone closing tag, since some chat
// templates put the opening one in the prompt. A tag that is merely talked
// about is left alone.
func SplitThinking(text string) (thinking, reply string) {
	var blocks []string
	reply = text
	for {
		closing, body, _ := OpensThinking(reply)
		if closing == "" {
			break
		}
		block, rest, closed := cutBlock(body, closing)
		if closing == strippedClosing && !closed || isTalkedAbout(block, rest, closed) {
			break
		}
		blocks, reply = append(blocks, trimBlock(block)), strings.TrimLeft(rest, space)
	}
	if blocks != nil {
		return strings.Trim(strings.Join(blocks, "\n"), space), unwrapped(reply)
	}
	if !hasLoneClosing(text) {
		return "", text
	}
	for _, d := range delimiters {
		before, after, ok := strings.Cut(text, d.closing)
		if ok && d.alone && !strings.Contains(before, d.opening) && !mentioned(before, after) {
			return trimBlock(before), unwrapped(strings.TrimLeft(after, space))
		}
	}
	return "", text
}

// SplitThinkingOf is [SplitThinking] for a reply to some messages. A lone closing tag is left alone if
// the server has sent thinking apart, or if the last message has that tag too, and so is about it.
func SplitThinkingOf(text string, hasOtherThinking bool, messages []llm.Message) (thinking, reply string) {
	if closing, _, _ := OpensThinking(text); closing != "" || !hasLoneClosing(text) {
		return SplitThinking(text)
	}
	hasTag := func(m llm.Message) bool {
		return slices.ContainsFunc(delimiters[:], func(d delimiter) bool {
			return strings.Contains(text, d.closing) && (strings.Contains(m.Content, d.closing) || strings.Contains(m.Content, d.opening))
		})
	}
	if isAsked := len(messages) > 0 && hasTag(messages[len(messages)-1]); hasOtherThinking || isAsked {
		return "", text
	}
	return SplitThinking(text)
}

// wrappers are the marks that some families put around the reply after their thinking.
var wrappers = [...][2]string{
	{"<|START_RESPONSE|>", "<|END_RESPONSE|>"},
	{"<|begin_of_solution|>", "<|end_of_solution|>"},
}

func unwrapped(reply string) string {
	for _, marks := range wrappers {
		if inner, ok := strings.CutPrefix(reply, marks[0]); ok {
			inner, _, _ = strings.Cut(inner, marks[1])
			return strings.Trim(inner, space)
		}
	}
	return reply
}

// startsThought matches how a model begins to think, even in lower case.
var startsThought = lazy.Regexp(`^ (ok|okay|so|hm+|let|let's|i|we|well|first|the user|maybe|alright|wait)\b`)

// isTalkedAbout reports whether the tag that opens a reply is the subject of a sentence.
func isTalkedAbout(block, rest string, closed bool) bool {
	return mentioned("", block) && !startsThought().MatchString(block) && (!closed || mentioned(block, rest))
}

// cutBlock cuts body where its thinking ends, which in Harmony a tool call does too.
func cutBlock(body, closing string) (block, rest string, closed bool) {
	block, rest, closed = strings.Cut(body, closing)
	if closing != harmonyFinal {
		return block, rest, closed
	}
	if at := strings.Index(block, harmonyTurn+harmonyCall); at >= 0 {
		return body[:at], body[at+len(harmonyTurn):], true
	}
	return block, rest, closed
}

func trimBlock(block string) string {
	return strings.Trim(strings.TrimSuffix(block, harmonyTurn), space)
}

// OpensThinking reports the closing tag to look for if text starts with a thinking
// block, and the text after the opening tag. Otherwise, maybe reports whether
// more text could change that.
func OpensThinking(text string) (closing, body string, maybe bool) {
	text = strings.TrimLeft(text, space)
	for _, d := range delimiters {
		if body, ok := strings.CutPrefix(text, d.opening); ok {
			return d.closing, body, false
		}
		maybe = maybe || strings.HasPrefix(d.opening, text)
	}
	// A word that begins a reply is followed by a space or a sign.
	body, ok := strings.CutPrefix(text, strippedOpening)
	if first, _ := utf8.DecodeRuneInString(body); ok && (unicode.IsUpper(first) || unicode.IsDigit(first)) {
		return strippedClosing, body, false
	}
	if ok && strings.Contains(body, strippedClosing) {
		return strippedClosing, body, false
	}
	return "", "", maybe || strings.HasPrefix(strippedOpening, text)
}

// mentioned reports whether the tag between before and after is quoted, in a
// code fence, or a word in a sentence.
func mentioned(before, after string) bool {
	if strings.Count(before, "```")%2 == 1 || strings.Count(before, "~~~")%2 == 1 {
		return true
	}
	if before != "" && after != "" && strings.IndexByte("`\"'", after[0]) >= 0 &&
		(before[len(before)-1] == after[0] || strings.Count(before, after[:1])%2 == 1) {
		return true
	}
	if strings.HasSuffix(before, "\n") {
		return false
	}
	if after != "" && strings.IndexByte(".,;)", after[0]) >= 0 {
		return true
	}
	return len(after) > 1 && after[0] == ' ' && 'a' <= after[1] && after[1] <= 'z' &&
		(before == "" || strings.HasSuffix(before, " "))
}
