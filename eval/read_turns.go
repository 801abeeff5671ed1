package eval

import (
	"encoding/json"
	"slices"

	"github.com/reasoning/reasoning/internal/files"
)

// splitOffReplies reads rows for fine-tuning, which have no column but the chat. What follows the user's
// last message moves to columns of its own: the calls, and the final reply.
func (o ReadOptions) splitOffReplies(t *files.Table) {
	chats := find(t.Names, []string{"messages"})
	if chats < 0 || o.known(t.Names) == 2 {
		return
	}
	answers, calls := len(t.Names), len(t.Names)+1
	hasReplies, hasCalls := false, false
	for i := range t.Rows {
		row := &t.Rows[i]
		asked, reply, made := splitChat(row.Cell(chats).Text)
		if reply == "" && made == "" {
			continue
		}
		row.Cells[slices.IndexFunc(row.Cells, func(c files.Cell) bool { return c.Column == chats })].Text = asked
		row.Cells = append(row.Cells, files.Cell{Column: answers, Text: reply}, files.Cell{Column: calls, Text: made})
		hasReplies, hasCalls = true, hasCalls || made != ""
	}
	if hasReplies {
		t.Names = append(t.Names, "answer")
	}
	if hasCalls {
		t.Names = append(t.Names, "tool_calls")
	}
}

// splitChat returns a chat up to the user's last message, and the assistant's last words and all its calls after that.
func splitChat(chat string) (asked, reply, calls string) {
	var raw, made []json.RawMessage
	var turns []struct {
		Role, Content string
		Calls         []json.RawMessage `json:"tool_calls"`
	}
	if json.Unmarshal([]byte(chat), &raw) != nil || json.Unmarshal([]byte(chat), &turns) != nil {
		return "", "", ""
	}
	end := 0
	for i, turn := range turns {
		switch turn.Role {
		case "user":
			end, reply, made = i+1, "", nil
		case "assistant":
			if reply, made = turn.Content, append(made, turn.Calls...); turn.Calls != nil {
				reply = "" // words beside a call are no answer
			}
		}
	}
	before, _ := json.Marshal(raw[:end]) // these are valid JSON
	if made != nil {
		list, _ := json.Marshal(made)
		calls = string(list)
	}
	return string(before), reply, calls
}
