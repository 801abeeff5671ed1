package probability

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// token returns one from pairs of a text and its probability. The first was written.
func token(pairs ...any) (t llm.Token) {
	for i := 0; i < len(pairs); i += 2 {
		t.Top = append(t.Top, llm.Token{Text: pairs[i].(string), LogProb: math.Log(pairs[i+1].(float64))})
	}
	t.Text, t.LogProb = t.Top[0].Text, t.Top[0].LogProb
	return t
}

func response(tokens ...llm.Token) *llm.Response {
	content := ""
	for _, t := range tokens {
		content += t.Text
	}
	return &llm.Response{Message: llm.Assistant(content), Finish: llm.FinishStop, LogProbs: tokens}
}

func choice(options ...string) json.RawMessage { return schema.OneOf(options).AsAnswer() }

type shares = map[string]float64

var opening, closing = token(`{"answer": "`, 1.0), token(`"}`, 1.0)

func TestTheProbabilitiesOfOptions(t *testing.T) {
	cards := choice("card", "card_lost", "card_late", "refund")
	for name, c := range map[string]struct {
		schema json.RawMessage
		reply  *llm.Response
		want   shares
	}{
		"a shared prefix": {
			cards, response(opening, token("card", 0.8, "ref", 0.2), token("_l", 0.75, `"`, 0.25), token("ost", 0.5, "ate", 0.5), closing),
			shares{"card": 0.2, "card_lost": 0.3, "card_late": 0.3, "refund": 0.2},
		},
		"an option that begins others": {
			cards, response(opening, token("card", 1.0), token(`"}`, 0.6, "_", 0.4)),
			shares{"card": 0.6, "card_lost": 0.2, "card_late": 0.2, "refund": 0},
		},
		"before the mask": {
			choice("yes", "no"), response(opening, token("yes", 0.3, "Maybe", 0.5, "no", 0.1, "Yes", 0.1), closing),
			shares{"yes": 0.8, "no": 0.2},
		},
		"an option that the mask has forced": {
			choice("yes", "no"), response(opening, token("yes", 0.001, "The", 0.6, "It", 0.099), closing),
			shares{"yes": 0.01, "no": 0.99},
		},
		"a token that starts before the value": {
			choice("yes", "no"), response(token(`{"answer"`, 1.0), token(`:"y`, 0.9, `:"no`, 0.1), token(`es"}`, 1.0)),
			shares{"yes": 0.9, "no": 0.1},
		},
		"a character in two tokens": {
			choice("满意", "满足"), response(opening, token("满\xe6", 0.7, "满\xe8", 0.3), token("\x84\x8f", 1.0), closing),
			shares{"满意": 0.7, "满足": 0.3},
		},
		"numbers": {
			json.RawMessage(`{"properties":{"score":{"enum":[1,2,10]}}}`), response(token(`{"score": `, 1.0), token("1", 0.8, "2", 0.2), token("0", 0.75, "}", 0.25), token("}", 1.0)),
			shares{"1": 0.2, "2": 0.2, "10": 0.6},
		},
		"a server that ignores the schema": {
			choice("yes", "no"), response(token("no", 0.6, " yes", 0.4)),
			shares{"yes": 0.4, "no": 0.6},
		},
	} {
		got := Of(c.schema, c.reply)
		require.Len(t, got, len(c.want), name)
		assert.InDeltaMapValues(t, c.want, got, 1e-9, name)
	}
}

func TestThinkingAmongTheTokensIsPassedOver(t *testing.T) {
	reply := response(token(`<think>{"answer": "no"}</think>`, 0.5), opening, token("yes", 0.9, "no", 0.1), closing)
	reply.Message.Content = `{"answer": "yes"}`
	assert.InDelta(t, 0.9, Of(choice("yes", "no"), reply)["yes"], 1e-9)
}

func TestTokensThatTellNothingGiveNoProbabilities(t *testing.T) {
	cutOff := response(opening, token("yes", 0.9, "no", 0.1), closing)
	cutOff.Finish = llm.FinishLength
	for name, reply := range map[string]*llm.Response{
		"always certain":   response(opening, token("yes", 1.0, "no", 0.0), closing),
		"all of them sure": response(opening, token("yes", 1.0, "no", 1.0), closing),
		"no option":        response(opening, token("maybe", 0.9, "no", 0.1), closing),
		"prose":            response(token("I think ", 0.5), token("yes", 0.9, "no", 0.1)),
		"cut off":          cutOff,
	} {
		assert.Nil(t, Of(choice("yes", "no"), reply), name)
	}
}

func TestTheProbabilitiesOfValues(t *testing.T) {
	reply := response(
		token("```json\n", 0.1), token(`{"answer": {"city"`, 0.2), token(`: "`, 0.9), token("Os", 0.5, "Ro", 0.5), token("lo", 1.0),
		token("\",\n", 0.6, `",`, 0.4), token(`"n": `, 0.3), token("12", 0.8), token("}}", 0.5, "\n", 0.25, "0", 0.25), token("\n```", 0.1))
	got := Of(json.RawMessage(`{"type":"object"}`), reply)
	assert.InDelta(t, 0.9*0.5, got["answer.city"], 1e-9, "the name and the layout do not count")
	assert.InDelta(t, 0.8*0.75, got["answer.n"], 1e-9, "it might have been 120")
}

func TestSharesAddUpToOneHoweverTheReplyIsSplit(t *testing.T) {
	options := []string{"card", "card_lost", "cash", "top_up", "top_up_failed"}
	dice := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		rest := `{"answer": "` + options[dice.IntN(len(options))] + `"}`
		var tokens []llm.Token
		for rest != "" {
			n := 1 + dice.IntN(min(6, len(rest)))
			other := options[dice.IntN(len(options))]
			tokens = append(tokens, token(rest[:n], 0.1+dice.Float64()/2, other[dice.IntN(len(other)):], 0.3))
			rest = strings.TrimPrefix(rest, rest[:n])
		}
		sum := 0.0
		for _, p := range Of(choice(options...), response(tokens...)) {
			sum += p
		}
		require.InDelta(t, 1, sum, 1e-9)
	}
}
