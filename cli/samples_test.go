package cli_test

import (
	"context"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/reasoning/reasoning/llm"
)

// A clerk is the model with which the folders in testdata were written. It sorts tickets rightly
// if it is told to mind the topic, and otherwise only those about refunds.
type clerk struct {
	calls atomic.Int64
	// interrupt, if set, is called in place of the call with the number interruptAt.
	interrupt   func()
	interruptAt int64
}

func (*clerk) ModelName() string { return "clerk" }

var aTopic = regexp.MustCompile(`refund|password`)

func (c *clerk) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if c.calls.Add(1) == c.interruptAt {
		c.interrupt()
		return llm.Response{}, ctx.Err()
	}
	topics := aTopic.FindAllString("refund "+req.Messages[len(req.Messages)-1].Content, -1)
	reply := "The answer is red."
	switch {
	case req.Label == "rewrite":
		reply = "<instructions>Mind the topic.</instructions>"
	case req.Label == "judge":
		reply = "The answer is yes."
	case strings.Contains(req.Messages[0].Content, "Mind the topic") && topics[len(topics)-1] == "password":
		reply = "The answer is blue."
	}
	return llm.Response{Message: llm.Assistant(reply), Finish: llm.FinishStop}, nil
}
