package wire_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// A notary is a model that binds each signature to all that came before it.
type notary struct{ rounds, calls, refusals, signaturesSeen int }

func (n *notary) send(_ context.Context, body json.RawMessage, _ bool, handle func([]byte) error) error {
	var in struct {
		System, Tools json.RawMessage
		Messages      []struct{ Content []wire.Block }
	}
	plain := strings.ReplaceAll(string(body), `,"cache_control":{"type":"ephemeral"}`, "")
	if err := json.Unmarshal([]byte(plain), &in); err != nil {
		return err
	}
	signature := func(turns int) string {
		prefix, _ := json.Marshal([]any{in.System, in.Tools, in.Messages[:turns]})
		return fmt.Sprintf("%x", sha256.Sum256(prefix))
	}
	for i, turn := range in.Messages {
		switch first := turn.Content[0]; {
		case first.Type != "thinking":
		case first.Signature == signature(i):
			n.signaturesSeen++
		default:
			n.refusals++
			return wire.Failure(400, nil, []byte("messages.1.content.0: Invalid `signature` in `thinking` block"))
		}
	}
	n.calls++
	block := `{"type":"text","text":"Final answer: 7"}`
	if n.calls <= n.rounds {
		block = fmt.Sprintf(`{"type":"tool_use","id":"c%d","name":"page","input":{"n":%[1]d}}`, n.calls)
	}
	return handle(fmt.Appendf(nil, `{"type":"message","stop_reason":"end_turn","content":[{"type":"thinking","thinking":"","signature":%q},%s]}`,
		signature(len(in.Messages)), block))
}

func TestAToolLoopOutlivesTheShorteningOfItsResults(t *testing.T) {
	model := &notary{rounds: 18}
	page := reasoning.NewTool("page", "Reads a page.", func(_ context.Context, in struct {
		N int `json:"n"`
	}) (string, error) {
		return strings.Repeat(fmt.Sprintf("page %d. ", in.N), 3000), nil
	})
	engine := &reasoning.Engine{LLM: &wire.MessagesClient{Send: model.send, Model: "m"}, Tools: []reasoning.Tool{page}}
	trace, err := engine.Solve(t.Context(), reasoning.Task{Question: "How many?", Strategy: reasoning.ReAct{MaxSteps: 20, MaxContextBytes: 128 << 10}})
	require.NoError(t, err)
	assert.Equal(t, "7", trace.Answer)
	assert.Zero(t, model.refusals)
	assert.Positive(t, model.signaturesSeen)
	assert.Less(t, model.signaturesSeen, 18*19/2, "no result was shortened")
}

func TestSignaturesAreSentOnlyAfterTheirOwnPrompt(t *testing.T) {
	asked := []llm.Message{llm.System("Be brief."), llm.User("hi")}
	for name, tt := range map[string]struct {
		before, after []llm.Message
		oldPayload    bool
		seen, refused int
	}{
		"unchanged":                                 {before: asked, seen: 1},
		"a later system turn":                       {before: asked, after: []llm.Message{llm.System("It is late.")}, seen: 1},
		"another system prompt":                     {before: []llm.Message{llm.System("Be long."), llm.User("hi")}},
		"an edit, in a stored chat without digests": {before: []llm.Message{llm.User("hello")}, oldPayload: true, refused: 1},
	} {
		model := &notary{}
		client := &wire.MessagesClient{Send: model.send, Model: "m"}
		reply := generate(t, client, llm.Request{Messages: asked}).Message
		if tt.oldPayload {
			reply.Provider = json.RawMessage(strings.Replace(string(reply.Provider), `"after"`, `"unread"`, 1))
		}
		generate(t, client, llm.Request{Messages: slices.Concat(tt.before, []llm.Message{reply, llm.User("and?")}, tt.after)})
		assert.Equal(t, tt.seen, model.signaturesSeen, name)
		assert.Equal(t, tt.refused, model.refusals, name)
	}
}
