// Package think separates a model's inline thinking from its reply.
package think

import "strings"

const space = " \t\r\n"

var tags = [...][2]string{{"<think>", "</think>"}, {"<thinking>", "</thinking>"}}

// Split returns the thinking that opens text, and the rest.
//
// Thinking is a block at the very start, which may be unclosed if the reply was
// cut off, or all that comes before a lone closing tag, since some chat
// templates put the opening one in the prompt. A tag that is merely talked
// about is left alone.
func Split(text string) (thinking, reply string) {
	if !strings.Contains(text, "think") {
		return "", text
	}
	var blocks []string
	reply = text
	for {
		closing, body, _ := Opens(reply)
		if closing == "" {
			break
		}
		block, rest, closed := strings.Cut(body, closing)
		if mentioned("", body) && (!closed || mentioned(block, rest)) {
			break
		}
		blocks, reply = append(blocks, strings.Trim(block, space)), strings.TrimLeft(rest, space)
	}
	if blocks != nil {
		return strings.Trim(strings.Join(blocks, "\n"), space), reply
	}
	for _, tag := range tags {
		before, after, ok := strings.Cut(text, tag[1])
		if ok && !strings.Contains(before, tag[0]) && !mentioned(before, after) {
			return strings.Trim(before, space), strings.TrimLeft(after, space)
		}
	}
	return "", text
}

// Opens reports the closing tag to look for if text starts with a thinking
// block, and the text after the opening tag. Otherwise, maybe reports whether
// more text could change that.
func Opens(text string) (closing, body string, maybe bool) {
	text = strings.TrimLeft(text, space)
	for _, tag := range tags {
		if body, ok := strings.CutPrefix(text, tag[0]); ok {
			return tag[1], body, false
		}
		maybe = maybe || strings.HasPrefix(tag[0], text)
	}
	return "", "", maybe
}

// mentioned reports whether the tag between before and after is quoted, in a
// code fence, or a word in a sentence.
func mentioned(before, after string) bool {
	if strings.Count(before, "```")%2 == 1 {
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
