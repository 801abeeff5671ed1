package openai

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/wire"
)

// details assembles OpenRouter's reasoning_details. It streams a block in fragments, and the
// signature that it wants back is for the whole text.
type details []*detail

type detail struct {
	raw     json.RawMessage // if it came in one piece
	members map[string]json.RawMessage
	text    strings.Builder
}

// textMembers names the member that holds the text, for each type of block that is streamed.
var textMembers = map[string]string{`"reasoning.text"`: "text", `"reasoning.summary"`: "summary"}

func (d *details) add(fragments []json.RawMessage, areWhole bool) {
	for _, raw := range fragments {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(raw, &members) // anything else goes back as it came
		text := textutil.JSONText(members[textMembers[string(members["type"])]])
		if areWhole || len(*d) == 0 || !(*d)[len(*d)-1].goesOnWith(members) {
			block := &detail{raw: raw, members: members}
			block.text.WriteString(text)
			*d = append(*d, block)
			continue
		}
		block := (*d)[len(*d)-1]
		block.raw = nil
		block.text.WriteString(text)
		maps.DeleteFunc(members, func(_ string, value json.RawMessage) bool { return !wire.Present(value) })
		maps.Copy(block.members, members)
	}
}

func (d *detail) goesOnWith(next map[string]json.RawMessage) bool {
	isSame := func(name string) bool { return string(d.members[name]) == string(next[name]) }
	isSigned := wire.Present(d.members["signature"])
	return textMembers[string(next["type"])] != "" && isSame("type") && isSame("index") && !isSigned
}

func (d details) whole() (blocks []json.RawMessage) {
	for _, block := range d {
		if block.raw == nil { // neither a string nor raw members can fail
			block.members[textMembers[string(block.members["type"])]], _ = json.Marshal(block.text.String())
			block.raw, _ = json.Marshal(block.members)
		}
		blocks = append(blocks, block.raw)
	}
	return blocks
}
