package gateway_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/openai"
)

// This file is for what must stay on the server, and what must not reach the model's.

var everyRoute = map[string]string{
	completions:     question,
	responses:       input,
	anthropic:       `"thinking": {"type": "adaptive"}, ` + question,
	"/api/chat":     question,
	"/api/generate": `"prompt": "How many eggs are in 5 boxes of 17?"`,
}

// onEveryRoute sends a question with more members to a new handler, whole and as a stream.
func onEveryRoute(t *testing.T, members string, start func(*testing.T) *gateway.Handler, test func(*testing.T, *httptest.ResponseRecorder)) {
	for path, asked := range everyRoute {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stream=%t", path, stream), func(t *testing.T) {
				test(t, post(start(t), path, fmt.Sprintf(`{%s, "stream": %t, %s}`, members, stream, asked)))
			})
		}
	}
}

// agent has a tool, and a model that repeats its arguments and its result.
func agent(t *testing.T, result func() (string, error)) *gateway.Handler {
	h := handler(llmtest.New(t).Always("*", llmtest.Text("<think>It said SECRET.</think>Eighty-five.")))
	calls := llmtest.New(t, llmtest.Text(strings.Repeat("I look up SECRET. ", 50)).Call("lookup", `{"key": "SECRET"}`))
	answers := h.Engine.LLM
	h.Engine.LLM = llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		if len(req.Messages) < 3 {
			return calls.Generate(ctx, req)
		}
		return answers.Generate(ctx, req)
	})
	h.Engine.Tools = []reasoning.Tool{{Name: "lookup", Func: func(context.Context, json.RawMessage) (string, error) { return result() }}}
	return h
}

func TestWhatToolsHandleStaysOnTheServer(t *testing.T) {
	for status, result := range map[int]func() (string, error){
		http.StatusOK:                  func() (string, error) { return "SECRET", nil },
		http.StatusInternalServerError: func() (string, error) { return "", reasoning.Halt(errors.New("no row for SECRET")) },
	} {
		start := func(t *testing.T) *gateway.Handler { return agent(t, result) }
		onEveryRoute(t, `"model": "m+react"`, start, func(t *testing.T, w *httptest.ResponseRecorder) {
			assert.Equal(t, status, w.Code, w.Body.String())
			assert.NotContains(t, fmt.Sprint(w.Header(), w.Body), "SECRET")
		})
	}
}

func TestAnOperatorCanShowTheWorking(t *testing.T) {
	start := func(t *testing.T) *gateway.Handler {
		h := agent(t, func() (string, error) { return "17 a box", nil })
		h.ShowWorking = true
		return h
	}
	onEveryRoute(t, `"model": "m+react"`, start, func(t *testing.T, w *httptest.ResponseRecorder) {
		assert.Contains(t, w.Body.String(), "17 a box")
	})
}

func TestAnEngineBehindTheModelKeepsItsErrors(t *testing.T) {
	inner := agent(t, func() (string, error) { return "", reasoning.Halt(fmt.Errorf("%w: SECRET", llm.ErrBadRequest)) })
	outer := handler(llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		req.Model = "m+react"
		return reasoning.Intercept(inner.Engine).Generate(ctx, req)
	}))
	w := post(outer, completions, `{"model": "m", `+question+`}`)
	assert.Equal(t, http.StatusBadRequest, w.Code)
	assert.NotContains(t, w.Body.String(), "SECRET")
}

func TestTheOperatorsTroubleGoesToTheLog(t *testing.T) {
	var log strings.Builder
	h := handler(llmtest.New(t, llmtest.Fail(&llm.Error{Kind: llm.ErrQuota, Status: 402, Message: "account 4711 is empty"})))
	h.Logger = slog.New(slog.NewJSONHandler(&log, nil))
	w := post(h, completions, `{"model": "m", `+question+`}`)
	assert.Equal(t, "upstream_quota", at(w.Body.String(), "error.code"))
	assert.NotContains(t, w.Body.String(), "4711")
	assert.Contains(t, log.String(), "4711")
}

func TestTheTraceNeedsTheOperatorsLeave(t *testing.T) {
	closed := func(t *testing.T) *gateway.Handler { return handler(llmtest.New(t)) }
	onEveryRoute(t, `"model": "m+cot", "trace": true`, closed, func(t *testing.T, w *httptest.ResponseRecorder) {
		assert.Equal(t, http.StatusForbidden, w.Code)
		assert.Contains(t, w.Body.String(), "--allow-trace")
	})
	assert.Equal(t, http.StatusForbidden, post(closed(t), completions, cot, "X-Reasoning-Trace", "true").Code)

	open := func(t *testing.T) *gateway.Handler {
		return &gateway.Handler{Engine: &reasoning.Engine{LLM: llmtest.New(t, worked)}, AllowTrace: true}
	}
	onEveryRoute(t, `"model": "m+cot", "trace": true`, open, func(t *testing.T, w *httptest.ResponseRecorder) {
		assert.Contains(t, w.Body.String(), "reasoning-trace")
	})
}

func TestAnUnsureAnswerIsHeldBack(t *testing.T) {
	start := func(t *testing.T) *gateway.Handler {
		h := handler(llmtest.New(t).Always("*", worked))
		h.Engine.MinConfidence = 0.9
		return h
	}
	onEveryRoute(t, `"model": "m+cot"`, start, func(t *testing.T, w *httptest.ResponseRecorder) {
		assert.Equal(t, http.StatusUnprocessableEntity, w.Code)
		assert.NotContains(t, w.Body.String(), "85")
	})
}

func TestStoredStateIsRefusedOnEveryRoute(t *testing.T) {
	h := handler(llmtest.New(t))
	for name, value := range map[string]string{
		"previous_response_id": `"resp_1"`, "Conversation": `"conv_1"`, "store": "true", "background": "true", "prompt": `{"id": "pmpt_1"}`,
	} {
		member := fmt.Sprintf("%q: %s", name, value)
		for path, asked := range everyRoute {
			bodies := []string{`{"model": "m", ` + asked + `, ` + member + `}`}
			if strings.HasPrefix(path, "/api/") {
				bodies = append(bodies, `{"model": "m", "options": {`+member+`}, `+asked+`}`)
			}
			for _, body := range bodies {
				w := post(h, path, body)
				assert.Equal(t, http.StatusBadRequest, w.Code, "%s %s", path, body)
				assert.Contains(t, w.Body.String(), name, "%s %s", path, body)
			}
		}
	}
}

func TestWhatShapesOneReplyGoesOn(t *testing.T) {
	for name, value := range map[string]string{
		"top_k": "3", "chat_template_kwargs": `{"enable_thinking":false}`, "enable_thinking": "false", "reasoning": `{"effort":"low"}`,
		"guided_choice": `["a"]`, "grammar": `"root ::= [0-9]"`, "stop_token_ids": "[1]", "dry_multiplier": "0.8",
		"cache_salt": `"by the operator's leave"`,
	} {
		members := fmt.Sprintf(`%q: %s, "user": "u", "num_thread": 2, "store": false`, name, value)
		for path, body := range map[string]string{completions: members, "/api/chat": `"options": {` + members + `}`} {
			fake := llmtest.New(t, worked)
			h := handler(fake)
			h.Options = []string{"cache_salt"}
			require.Equal(t, http.StatusOK, post(h, path, `{"model": "m", `+body+`, `+question+`}`).Code, "%s %s", path, name)
			assert.Equal(t, map[string]any{name: json.RawMessage(value)}, fake.Requests()[0].Options, path)
		}
	}
}

func TestAnyOtherMemberIsRefusedWithItsRemedy(t *testing.T) {
	h := handler(llmtest.New(t))
	for name, value := range map[string]string{"id_slot": "1", "best_of": "9", "echo": "false", "chat_template_kwargs": `{"chat_template": "x"}`} {
		for path, asked := range everyRoute {
			member := fmt.Sprintf("%q: %s", name, value)
			if strings.HasPrefix(path, "/api/") {
				member = `"options": {` + member + `}`
			}
			w := post(h, path, `{"model": "m", `+member+`, `+asked+`}`)
			assert.Equal(t, http.StatusBadRequest, w.Code, "%s %s", path, name)
			assert.Contains(t, w.Body.String(), "--allow-option "+name, path)
		}
	}
}

func TestAProgramsOwnClientIsKeptFromNothing(t *testing.T) {
	fake := llmtest.New(t, worked)
	client := gateway.Client(&reasoning.Engine{LLM: fake, Instructions: "Be kind."})
	body := strings.NewReader(`{"model": "m+cot", "id_slot": 1, ` + question + `}`)
	resp, err := client.Post(testkit.StartServer(t, testkit.Reply{}).URL+completions, "", body)
	require.NoError(t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.NotEmpty(t, at(string(reply), "choices.0.message.reasoning_content"))
	assert.Contains(t, fake.Requests()[0].Options, "id_slot")
}

func sealed(state string) string {
	return "reasoning." + base64.StdEncoding.EncodeToString([]byte(state))
}

func TestAnEditedStateReachesNothingStored(t *testing.T) {
	server := testkit.StartServer(t, testkit.Reply{Body: `{"status":"completed","output":[]}`})
	h := handler(openai.New(openai.Config{BaseURL: server.URL, API: openai.APIResponses, HTTPClient: server.Client()}))
	payload := `{"from": "` + server.Listener.Addr().String() + `", "items": [{"type": "item_reference", "id": "msg_1"},
		{"role": "user", "content": [{"type": "input_file", "file_id": "file_1"}]}, {"type": "reasoning", "encrypted_content": "kept"}]}`
	state := sealed(`{"message": ` + payload + `}`)
	const user = `{"role": "user", "content": "Go on."}`
	for path, turns := range map[string]string{
		completions: `"messages": [{"role": "assistant", "content": "Hi.", "provider_state": ` + payload + `}, `,
		responses:   `"input": [{"type": "reasoning", "encrypted_content": "` + state + `"}, {"role": "assistant", "content": "Hi."}, `,
		anthropic:   `"messages": [{"role": "assistant", "content": [{"type": "redacted_thinking", "data": "` + state + `"}, {"type": "text", "text": "Hi."}]}, `,
	} {
		require.Equal(t, http.StatusOK, post(h, path, `{"model": "m", `+turns+user+`]}`).Code, path)
		sent := server.Requests()[len(server.Requests())-1].Body
		assert.Contains(t, sent, "kept", path)
		assert.NotRegexp(t, "msg_1|file_1", sent, path)
	}
}

func TestAnImageComesOnlyFromThePublicWeb(t *testing.T) {
	h := handler(llmtest.New(t).Always("*", worked)) // which fetches nothing
	for address, want := range map[string]int{
		"https://example.com/a.png":      http.StatusOK,
		"data:image/png;base64,aGk=":     http.StatusOK,
		"file:///a.png":                  http.StatusBadRequest,
		"gs://bucket/a.png":              http.StatusBadRequest,
		"http://example.com/a.png":       http.StatusOK,
		"http://images.local/a.png":      http.StatusBadRequest,
		"https://192.0.2.7/a.png":        http.StatusBadRequest,
		"https://images/a.png":           http.StatusBadRequest,
		"https://images.internal/a":      http.StatusBadRequest,
		"https://files.googleapis.com/a": http.StatusBadRequest,
	} {
		body := `{"model": "m", "messages": [{"role": "user", "content": [{"type": "image_url", "image_url": "` + address + `"}]}]}`
		assert.Equal(t, want, post(h, completions, body).Code, address)
	}
}

func TestAShutdownInvitesNoRetryOfTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := handler(llmtest.New(t, llmtest.Call("send", `{}`), worked.After(time.Hour)))
		h.Engine.Tools = []reasoning.Tool{{Name: "send", Func: func(context.Context, json.RawMessage) (string, error) { return "sent", nil }}}
		ctx, stop := context.WithCancel(t.Context())
		listener, done := make(pipes), make(chan error)
		go func() { done <- h.Serve(ctx, listener) }()
		conn := listener.dial(t, `{"model": "m+react", "stream": false, `+question+`}`, 0)
		synctest.Wait()
		stop()
		reply := all(conn)
		assert.Contains(t, reply, "503 Service Unavailable")
		assert.Contains(t, reply, "X-Should-Retry: false")
		assert.NoError(t, <-done)
	})
}
