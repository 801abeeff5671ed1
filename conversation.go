package reasoning

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// A Conversation is all that there is to store between the turns of a chat. It round-trips
// through JSON, in a versioned format. The zero value is a new chat.
//
//	trace, err := engine.Solve(ctx, chat.Continue(task))
//	chat.Record(trace)
type Conversation struct {
	// Messages are the finished turns, with the calls to tools, their results, and the
	// notes that [Memory] has put in place of older turns.
	Messages []llm.Message `json:"messages,omitempty"`
	// Open is the turn that is paused, or was interrupted. Set it to nil to give that turn up.
	Open *Trace `json:"open,omitempty"`
}

// Continue returns task as the next turn of c. If a turn is open, the task resumes that. It then needs no
// Question, and another than that turn's is an error.
func (c *Conversation) Continue(task Task) Task {
	task.History, task.Resume = c.Messages, c.Open
	if c.Open != nil {
		task.Question = cmp.Or(task.Question, c.Open.Question)
	}
	return task
}

// Record adds what has come of the task that [Conversation.Continue] returned. It takes the
// run's trace, whatever the error was, and the traces that Engine.Checkpoint gets on the way.
func (c *Conversation) Record(trace *Trace) {
	isAhead := func(s Step) bool { return s.Kind == StepEarlier && s.Unfinished }
	hasStepsAhead := slices.ContainsFunc(trace.Steps, isAhead)
	isInterrupted := trace.Stop == StopCancelled && (c.Open != nil || trace.ID != "") // it has called tools
	switch {
	case trace.Stop == StopRunning, len(trace.Pending) > 0, trace.Partial && hasStepsAhead, isInterrupted:
		c.Open = trace
	case trace.Messages != nil:
		c.Messages, c.Open = trace.Messages, nil
	default:
		c.Open = nil
	}
}

var conversationFormat = store.Format{Name: "reasoning-conversation", Version: 1}

type conversationFields Conversation // without the methods

// MarshalJSON adds the members "format" and "version".
func (c Conversation) MarshalJSON() ([]byte, error) {
	return conversationFormat.Marshal(conversationFields(c))
}

// UnmarshalJSON reads a conversation of this release or an earlier one.
func (c *Conversation) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var fields conversationFields
	if err := conversationFormat.Unmarshal(data, &fields); err != nil {
		return fmt.Errorf("reasoning: %w", err)
	}
	*c = Conversation(fields)
	return nil
}
