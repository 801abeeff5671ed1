package gateway

import (
	"net/http"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file counts the tokens of a request. The gateway has no model's tokenizer, so the count is an
// estimate, and the reply says so. Clients use it to decide when to compact a chat.

// imageTokens is about what a full-sized image costs on hosted models.
const imageTokens = 1500

func countMessagesTokens(x *exchange) error { return x.countTokens(&messagesRequest{}, object{}) }

func countResponsesTokens(x *exchange) error {
	return x.countTokens(&responsesRequest{}, object{"object": "response.input_tokens"})
}

type chatRequest interface {
	request(*exchange) (llm.Request, error)
}

func (x *exchange) countTokens(in chatRequest, reply object) error {
	if err := x.read(in); err != nil {
		return err
	}
	req, err := in.request(x)
	if err != nil {
		return err
	}
	tokens := textutil.EstimateTokens(req.Messages...) + estimateTokens(string(req.Schema))
	for _, m := range req.Messages {
		tokens += imageTokens * len(m.Images)
	}
	for _, t := range req.Tools {
		tokens += estimateTokens(t.Name, t.Description, string(t.Parameters))
	}
	reply["input_tokens"], reply["estimated"] = tokens, true
	return x.json(http.StatusOK, reply)
}

func estimateTokens(texts ...string) (tokens int) {
	for _, text := range texts {
		if text != "" {
			tokens += textutil.EstimateTokens(llm.User(text))
		}
	}
	return tokens
}
