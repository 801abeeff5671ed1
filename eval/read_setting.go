package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file reads what a question comes with: a chat, passages and tools.

// setQuestion gives q its Text, and the History that comes before that.
func (c *columns) setQuestion(q *Question, row files.Row) error {
	if system := row.Cell(c.system).Text; system != "" {
		q.History = []llm.Message{llm.System(system)}
	}
	if written := row.Cell(c.history).Text; written != "" && written != "[]" {
		history, ok := messagesIn(written)
		if !ok {
			return errors.New(`its history is not a list of messages; write it like [{"role": "user", "content": "…"}]`)
		}
		q.History = append(q.History, history...)
	}

	cell := row.Cell(c.question)
	chat, isChat := messagesIn(cell.Text)
	var s stemmed
	switch {
	case isChat && chat[len(chat)-1].Role != llm.RoleUser:
		return errors.New("its messages do not end with the user's; end them so, and give the reply as the answer")
	case isChat:
		q.History = append(q.History, chat[:len(chat)-1]...)
		q.Text = chat[len(chat)-1].Content
	case cell.Object && json.Unmarshal([]byte(cell.Text), &s) == nil:
		q.Text = strings.TrimSpace(s.Stem)
	case len(cell.List) == 1 && !isObject(cell.List[0]):
		q.Text = cell.List[0]
	case cell.List == nil && !cell.Object:
		q.Text = cell.Text
	}
	if q.Text == "" {
		return fmt.Errorf("its question is the JSON %s; make it a string, or name another column with --question-column or ReadOptions",
			textutil.Line(cell.Text, 60))
	}
	return nil
}

var roles = map[string]llm.Role{
	"system": llm.RoleSystem, "developer": llm.RoleSystem, "user": llm.RoleUser, "human": llm.RoleUser, "assistant": llm.RoleAssistant,
}

func messagesIn(cell string) (messages []llm.Message, ok bool) {
	var written []struct{ Role, Content string }
	if !strings.HasPrefix(cell, "[") || json.Unmarshal([]byte(cell), &written) != nil {
		return nil, false
	}
	for _, m := range written {
		role, isKnown := roles[strings.ToLower(m.Role)]
		if !isKnown {
			return nil, false
		}
		messages = append(messages, llm.Message{Role: role, Content: strings.TrimSpace(m.Content)})
	}
	return messages, len(messages) > 0
}

// passagesIn reads one text, or a list of texts or of objects with an id and a text.
func passagesIn(cell string) ([]reasoning.Passage, error) {
	items, isList := listIn(cell)
	if !isList && cell != "" {
		return []reasoning.Passage{{ID: "1", Text: cell}}, nil
	}
	var passages []reasoning.Passage
	for i, text := range textsOf(items) {
		if items[i][0] != '"' && text == string(items[i]) {
			return nil, fmt.Errorf(`its passage %d has no text; write it as a string, or like {"id": "a", "text": "…"}`, i+1)
		}
		named := struct{ ID json.RawMessage }{ID: json.RawMessage(strconv.Itoa(i + 1))}
		_ = json.Unmarshal(items[i], &named) // a string keeps its number
		passages = append(passages, reasoning.Passage{ID: textsOf([]json.RawMessage{named.ID})[0], Text: text})
	}
	return passages, nil
}

// A writtenFunction is a tool or a call to one, by itself or wrapped as OpenAI does.
type writtenFunction struct {
	Name, Description     string
	Parameters, Arguments json.RawMessage
	Result                json.RawMessage
	Function              *writtenFunction
}

// functionsIn reads a list of functions or of their names, or one of either.
func functionsIn(cell string) ([]writtenFunction, bool) {
	items, isList := listIn(cell)
	switch {
	case isObject(cell):
		items = []json.RawMessage{json.RawMessage(cell)}
	case !isList && cell != "":
		return []writtenFunction{{Name: cell}}, !strings.ContainsAny(cell, " ,([{")
	}
	functions := make([]writtenFunction, len(items))
	for i, item := range items {
		f := &functions[i]
		if json.Unmarshal(item, &f.Name) != nil && json.Unmarshal(item, f) != nil {
			return nil, false
		}
		if f.Function != nil {
			*f = *f.Function
		}
		if f.Name == "" {
			return nil, false
		}
	}
	return functions, true
}

// setCalls gives q its expected calls, and stand-ins for the tools that the row describes.
func (c *columns) setCalls(q *Question, row files.Row) error {
	cell := row.Cell(c.calls)
	calls, ok := functionsIn(cell.Text)
	if !ok {
		return errors.New(`its expected calls cannot be read; write them like [{"name": "weather", "arguments": {"city": "Oslo"}}]`)
	}
	if cell.Text != "" || cell.List != nil {
		q.Calls = []llm.ToolCall{}
	}
	for _, call := range calls {
		arguments := textutil.JSONText(call.Arguments)
		if arguments != "" && !isObject(arguments) {
			return fmt.Errorf("the arguments of its call to %s are not a JSON object; correct them", textutil.Line(call.Name, 60))
		}
		q.Calls = append(q.Calls, llm.ToolCall{Name: call.Name, Arguments: arguments})
	}
	tools, ok := functionsIn(row.Cell(c.tools).Text)
	if !ok {
		return errors.New(`its tools cannot be read; write them like [{"name": "weather", "description": "…", "parameters": {…}}]`)
	}
	for _, tool := range tools {
		q.Tools = append(q.Tools, standIn(tool, calls))
	}
	return nil
}

// standIn returns a tool that gives the result of the expected call which it gets, if that has one.
func standIn(tool writtenFunction, expected []writtenFunction) reasoning.Tool {
	reply := func(_ context.Context, arguments json.RawMessage) (string, error) {
		at := slices.IndexFunc(expected, func(call writtenFunction) bool {
			return call.Name == tool.Name && hasArguments(string(arguments), textutil.JSONText(call.Arguments))
		})
		if at < 0 {
			return "{}", nil
		}
		return cmp.Or(textutil.JSONText(expected[at].Result), "{}"), nil
	}
	return reasoning.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters, ReadOnly: true, Func: reply}
}

var verdictWords = map[string]bool{
	"pass": true, "passed": true, "good": true, "yes": true, "true": true, "correct": true, "right": true, "ok": true, "1": true,
	"fail": false, "failed": false, "bad": false, "no": false, "false": false, "incorrect": false, "wrong": false, "0": false,
}

// labelledIn returns the replies on which a row has someone's verdict.
func (c *columns) labelledIn(row files.Row) ([]LabelledReply, error) {
	if verdict := row.Cell(c.verdict).Text; verdict != "" {
		good, ok := verdictWords[strings.ToLower(verdict)]
		if !ok {
			return nil, fmt.Errorf("its verdict is %q; write pass or fail", textutil.Line(verdict, 60))
		}
		return []LabelledReply{{Text: row.Cell(c.reply).Text, Good: good}}, nil
	}
	a, b := row.Cell(c.replyA).Text, row.Cell(c.replyB).Text
	switch winner := row.Cell(c.winner).Text; files.ColumnKey(winner) {
	case "", "tie":
		return nil, nil
	case "a", "replya", "responsea", "modela":
		return []LabelledReply{{Text: a, Good: true}, {Text: b}}, nil
	case "b", "replyb", "responseb", "modelb":
		return []LabelledReply{{Text: a}, {Text: b, Good: true}}, nil
	default:
		return nil, fmt.Errorf("its winner is %q; write a, b or tie", textutil.Line(winner, 60))
	}
}
