package llm

import (
	"encoding/json"
	"math"
	"slices"
	"unicode/utf8"
)

// A Token is a piece of a reply, with its log probability.
//
// As JSON it is what OpenAI and Ollama send.
type Token struct {
	// Text may be only a part of a character, and so invalid UTF-8.
	Text    string
	LogProb float64
	// Top has the likeliest tokens at its place, of which it may be one.
	Top []Token
}

// noChance is the log probability that servers give for zero, since JSON has no infinity.
const noChance = -9999

type tokenJSON struct {
	Token   string   `json:"token"`
	LogProb *float64 `json:"logprob"`
	Bytes   []uint16 `json:"bytes,omitempty"` // a []byte would be written in base64
	Top     []Token  `json:"top_logprobs,omitzero"`
}

// MarshalJSON writes the bytes too if Text is invalid UTF-8.
func (t Token) MarshalJSON() ([]byte, error) {
	out := tokenJSON{Token: t.Text, LogProb: &t.LogProb, Top: t.Top}
	if math.IsNaN(t.LogProb) || math.IsInf(t.LogProb, 0) {
		t.LogProb = noChance
	}
	if !utf8.ValidString(t.Text) {
		for _, b := range []byte(t.Text) {
			out.Bytes = append(out.Bytes, uint16(b))
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON takes Text from the bytes, if there are any.
func (t *Token) UnmarshalJSON(data []byte) error {
	var in tokenJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	*t = Token{Text: in.Token, LogProb: noChance, Top: in.Top}
	if in.LogProb != nil {
		t.LogProb = *in.LogProb
	}
	if len(in.Bytes) > 0 {
		text := make([]byte, len(in.Bytes))
		for i, b := range in.Bytes {
			text[i] = byte(b)
		}
		t.Text = string(text)
	}
	return nil
}

func cloneTokens(tokens []Token) []Token {
	tokens = slices.Clone(tokens)
	for i := range tokens {
		tokens[i].Top = slices.Clone(tokens[i].Top)
	}
	return tokens
}
