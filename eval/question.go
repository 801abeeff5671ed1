package eval

import (
	"regexp"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// A Question is a task with what makes a reply to it right: usually an Answer.
type Question struct {
	// ID tells questions apart. Default: its position, counted from 1.
	ID   string
	Text string
	// Answer is the right one, and Also lists others that count as right. With a Format
	// from [reasoning.FormatFor] it is JSON, which is scored field by field. For a [Judge]
	// it is a reference.
	Answer string
	Also   []string
	// Pattern, if set, grades in place of Answer: a reply is right if its text has a match.
	Pattern *regexp.Regexp
	// Calls are those that a right run makes to its tools, in any order and among any others.
	// Each has the arguments that matter. If it is empty and not nil, a right run makes none.
	Calls []llm.ToolCall
	// Rubric tells a Judge what a good reply to this question is like.
	Rubric string
	// Labelled are replies on which you have a verdict, to check a Judge against.
	Labelled []LabelledReply

	// These are as in a [reasoning.Task].
	Format   reasoning.Format
	Document string
	Tools    []reasoning.Tool
	History  []llm.Message
	Passages []reasoning.Passage
}

// A LabelledReply is a reply to a question, with a verdict on it. To a [Judge] of Pairs,
// one that is Good is the better of two.
type LabelledReply struct {
	Text string
	Good bool
}

// Task returns the task that q is asked as.
func (q Question) Task() reasoning.Task {
	return reasoning.Task{
		Question: q.Text,
		Format:   q.Format,
		Document: q.Document,
		Tools:    q.Tools,
		History:  q.History,
		Passages: q.Passages,
	}
}

// hasKey reports whether q can be graded with no model.
func (q *Question) hasKey() bool { return q.Answer != "" || q.Pattern != nil || q.Calls != nil }

// isOpen reports whether q's reply is free text, which takes a judge.
func (q *Question) isOpen() bool {
	hasOnlyCalls := q.Calls != nil && q.Answer == "" && q.Rubric == ""
	return q.Format.IsZero() && q.Pattern == nil && !hasOnlyCalls
}

func (q *Question) isBlank() bool { return strings.TrimSpace(q.Text) == "" }
