package reasoning

import (
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/llm"
)

// ReadReply is [ReadReply] with what the run knows of task, so that reading the Answer loses
// nothing that the user asked for.
//
// Where the reply is the product (see Class.FreeReply), the Text is all of it but for
// working before "Final answer:", and "I don't know" in a translation or a long text is
// no refusal. For any task without a Format, the Text leaves out only working
// before an announced answer, and not if that has code, a table or sources in it, or the
// answer only sums it up.
func (r *Run) ReadReply(resp llm.Response, task Task) (Result, error) {
	result, err := ReadReply(resp, task)
	text := strings.TrimSpace(resp.Message.Content)
	complete := text != "" && result.Stop != StopCutOff && result.Stop != StopFiltered
	switch {
	case !complete || !task.Format.IsZero():
	case err == nil && result.Text == text:
	case r.Class().FreeReply:
		return r.asFreeReply(text, task, result, err)
	case answer.HoldsProduct(result.Working), !answer.Read(text, &anything).Marked, answer.SumsUp(text, result.Answer):
		result.Text = text
	}
	return result, err
}

// asFreeReply corrects what ReadReply has made of a reply that is the product.
func (r *Run) asFreeReply(text string, task Task, result Result, err error) (Result, error) {
	working, reply := answer.CutWorking(text)
	if isTooShort := len(strings.Fields(reply)) <= 2; isTooShort && classify.Read(task.Question).OrdersWriting() {
		working, reply = "", text // such as a worked example, which ends in its answer
	}
	result.Text = reply
	if working != "" {
		result.Working = working
	}
	if err == nil || len(task.Passages) > 0 || r.mayDecline(task, reply) {
		return result, err
	}
	return Result{Answer: reply, Text: reply, Working: result.Working}, nil
}

// mayDecline reports whether a free reply that reads as "I don't know", or as a question
// back, is to be taken at its word.
func (r *Run) mayDecline(task Task, reply string) bool {
	if isSubtask := task.Question != r.session.task.Question; isSubtask {
		return true
	}
	if classify.Read(task.Question).AsksForText() {
		return false
	}
	return len(task.Tools) > 0 || answer.IsBrief(reply)
}
