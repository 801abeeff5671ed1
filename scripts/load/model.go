package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
)

// A fakeModel speaks OpenAI's protocol, and behaves as the name that it is called by says.
type fakeModel struct {
	gate    chan struct{}
	waiting atomic.Int64
}

const working = "Each box holds 17 eggs, and there are 5 boxes. So there are 17 * 5 = 85 eggs in all. The answer is 85."

func (m *fakeModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model  string
		Stream bool
	}
	if json.NewDecoder(r.Body).Decode(&req) != nil || req.Model == "refuses" {
		http.Error(w, `{"error": {"message": "no"}}`, http.StatusBadRequest)
		return
	}
	const usage = `"usage":{"prompt_tokens":40,"completion_tokens":30}`
	if !req.Stream {
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}],%s}`, working, usage)
		return
	}
	for i, word := range strings.SplitAfter(working, " ") {
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", word)
		if i != 10 {
			continue
		}
		_ = http.NewResponseController(w).Flush() // the gateway may have left
		switch req.Model {
		case "gated":
			m.waiting.Add(1)
			<-m.gate
		case "stalls":
			<-r.Context().Done()
			return
		case "breaks":
			panic(http.ErrAbortHandler)
		}
	}
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}],%s}\n\ndata: [DONE]\n\n", usage)
}
