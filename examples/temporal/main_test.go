package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"

	"github.com/reasoning/reasoning"
)

// TestMain doubles as a worker, so that there is a real process to kill.
func TestMain(m *testing.M) {
	if os.Getenv("AS_WORKER") != "" {
		main()
		return
	}
	m.Run()
}

// A model has each order refunded, and then says so. It never answers the second round
// to the worker "doomed", and answers nothing to the other until that one is dead.
type model struct {
	stuck, dead chan struct{}
	mu          sync.Mutex
	answered    map[string]int // by order and round
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model    string
		Messages []struct{ Content string }
	}
	_ = json.NewDecoder(r.Body).Decode(&req)
	var order int
	_, _ = fmt.Sscanf(req.Messages[0].Content, "Refund order %d", &order)
	switch {
	case req.Model != "doomed":
		<-m.dead
	case len(req.Messages) > 1:
		m.stuck <- struct{}{}
		<-m.dead
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answered[fmt.Sprint(order, " round ", len(req.Messages)/2+1)]++
	if len(req.Messages) == 1 {
		fmt.Fprintf(w, `{"done": true, "message": {"tool_calls": [{"function": {"name": "refund", "arguments": {"order": %d}}}]}}`, order)
	} else {
		fmt.Fprintf(w, `{"done": true, "message": {"content": "Order %d is refunded."}}`, order)
	}
}

func TestAWorkerIsKilledMidRun(t *testing.T) {
	binary, err := exec.LookPath("temporal")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("this needs the temporal command")
	}
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	server, err := testsuite.StartDevServer(ctx, testsuite.DevServerOptions{ExistingPath: binary, LogLevel: "error"})
	require.NoError(t, err)
	defer server.Stop() //nolint:errcheck // it is killed in any case

	const orders = 12
	m := &model{stuck: make(chan struct{}, orders), dead: make(chan struct{}), answered: map[string]int{}}
	upstream, shared := httptest.NewServer(m), t.TempDir()
	defer upstream.Close()
	release := sync.OnceFunc(func() { close(m.dead) })
	defer release()
	workers := map[string]*exec.Cmd{}
	for _, name := range []string{"doomed", "spared"} {
		cmd := exec.CommandContext(ctx, os.Args[0], "-temporal", server.FrontendHostPort(), "-shared", shared, "worker")
		cmd.Env, cmd.Stderr = append(os.Environ(), "AS_WORKER=1", "OLLAMA_HOST="+upstream.URL, "REASONING_MODEL="+name), os.Stderr
		require.NoError(t, cmd.Start())
		workers[name] = cmd
	}
	defer func() { cancel(); _ = workers["spared"].Wait() }()
	go func() {
		for range 4 { // all that it takes at once, each with its refund made and checkpointed
			select {
			case <-m.stuck:
			case <-ctx.Done():
			}
		}
		_, _ = workers["doomed"].Process.Kill(), workers["doomed"].Wait()
		release()
	}()

	var questions []string
	for i := range orders {
		questions = append(questions, fmt.Sprintf("Refund order %d.", 1000+i))
	}
	outcomes, err := ask(ctx, server.Client(), questions, 5*time.Second)
	require.NoError(t, err)

	ledger, err := os.ReadFile(filepath.Join(shared, "refunds.txt"))
	require.NoError(t, err)
	for i, o := range outcomes {
		assert.Equal(t, Outcome{Text: fmt.Sprintf("Order %d is refunded.", 1000+i), Stop: reasoning.StopAnswered, Calls: 2}, o)
		assert.Equal(t, 1, strings.Count("\n"+string(ledger), fmt.Sprint("\n", 1000+i, " ")))
		assert.Equal(t, 1, m.answered[fmt.Sprint(1000+i, " round 1")])
		assert.Equal(t, 1, m.answered[fmt.Sprint(1000+i, " round 2")])
	}
	traces, _ := filepath.Glob(filepath.Join(shared, "*.json"))
	resumed := 0
	for _, path := range traces {
		trace, err := reasoning.LoadTrace(path)
		require.NoError(t, err)
		for step := range trace.All() {
			if step.Kind == reasoning.StepTool && step.Replayed {
				resumed++
			}
		}
	}
	assert.Equal(t, 4, resumed)
}
