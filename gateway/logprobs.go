package gateway

import "github.com/reasoning/reasoning/llm"

// A logProbsRequest asks for log probabilities, in the same way for OpenAI and Ollama.
type logProbsRequest struct {
	LogProbs bool
	Top      int `json:"top_logprobs"`
}

// wanted returns the value for llm.Request.LogProbs.
func (in logProbsRequest) wanted() int {
	if !in.LogProbs {
		return 0
	}
	return max(1, in.Top)
}

// tokensOf returns a reply's tokens with every member that clients require, or nil.
func (in logProbsRequest) tokensOf(resp llm.Response) (tokens []object) {
	if !in.LogProbs {
		return nil
	}
	for _, token := range resp.LogProbs {
		top := []object{}
		for _, other := range token.Top[:min(len(token.Top), max(0, in.Top))] {
			top = append(top, tokenObject(other))
		}
		written := tokenObject(token)
		written["top_logprobs"] = top
		tokens = append(tokens, written)
	}
	return tokens
}

func tokenObject(token llm.Token) object {
	bytes := make([]int, len(token.Text))
	for i := range bytes {
		bytes[i] = int(token.Text[i])
	}
	const noChance = -9999
	return object{"token": token.Text, "logprob": max(token.LogProb, noChance), "bytes": bytes}
}

// openaiLogProbs returns the member "logprobs" of a choice, which is null if there are none.
func (in logProbsRequest) openaiLogProbs(resp llm.Response) any {
	if tokens := in.tokensOf(resp); tokens != nil {
		return object{"content": tokens, "refusal": nil}
	}
	return nil
}
