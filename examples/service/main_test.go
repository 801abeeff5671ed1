package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_REPLICA") != "" {
		main()
	}
	m.Run()
}

// A cluster is a database and a model, which replicas share.
type cluster struct {
	t             *testing.T
	source, model string
	stalls        atomic.Bool   // the model, once it has the result of a tool
	stalled       chan struct{} // told when it does
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, source: filepath.Join(t.TempDir(), "chats.db") + "?_pragma=busy_timeout(10000)", stalled: make(chan struct{})}
	c.model = testkit.Serve(t, llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		reply := llmtest.Call("refund", refund{Invoice: "INV-1", Dollars: 90})
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.RoleTool {
			reply = llmtest.Text("The tool says: " + last.Content)
			if c.stalls.CompareAndSwap(true, false) {
				close(c.stalled)
				<-ctx.Done()
			}
		}
		return llmtest.New(nil, reply).Generate(ctx, req)
	}))
	return c
}

type replica struct {
	url string
	cmd *exec.Cmd
}

func (c *cluster) start(lease string) replica {
	cmd := exec.Command(os.Args[0], "-addr", "127.0.0.1:0", "-db", c.source, "-lease", lease)
	cmd.Env = []string{"BE_REPLICA=1", "OPENAI_BASE_URL=" + c.model, "REASONING_MODEL=m"}
	out, err := cmd.StdoutPipe()
	require.NoError(c.t, err)
	require.NoError(c.t, cmd.Start())
	url, err := bufio.NewReader(out).ReadString('\n')
	r := replica{url: strings.TrimSpace(url) + "/chats/", cmd: cmd}
	c.t.Cleanup(r.kill)
	require.NoError(c.t, err)
	return r
}

func (r replica) kill() { _, _ = r.cmd.Process.Kill(), r.cmd.Wait() }

// post returns the last event, which is zero if the request was refused or the replica has died.
func (r replica) post(chat, body string) (last reasoning.Event) {
	resp, err := http.Post(r.url+chat, "application/json", strings.NewReader(body))
	if err != nil {
		return last
	}
	defer resp.Body.Close()
	stream, _ := io.ReadAll(resp.Body)
	_ = json.Unmarshal([]byte(strings.TrimPrefix(string(stream[max(0, strings.LastIndex(string(stream), "data: ")):]), "data: ")), &last)
	return last
}

// pause asks for a refund, and returns the request that makes a decision on it.
func (r replica) pause(t *testing.T, chat string, decision reasoning.Decision) string {
	done := r.post(chat, `{"question": "Refund INV-1."}`)
	require.NotNil(t, done.Error)
	require.Equal(t, "needs_approval", done.Error.Code)
	return fmt.Sprintf(`{"decisions": {%q: %q}}`, done.Trace.Pending[0].ID, decision)
}

func (c *cluster) refunded() (count, dollars int) {
	s, err := openStore(c.t.Context(), "sqlite", c.source, 0)
	require.NoError(c.t, err)
	defer func() { assert.NoError(c.t, s.db.Close()) }()
	require.NoError(c.t, s.db.QueryRow(`SELECT count(*), coalesce(sum(dollars), 0) FROM refunds`).Scan(&count, &dollars))
	return count, dollars
}

func TestAnApprovalSurvivesARestart(t *testing.T) {
	c := newCluster(t)
	first := c.start("1m")
	approval := first.pause(t, "a", reasoning.AllowWith([]byte(`{"invoice":"INV-1","dollars":40}`)))
	first.kill()

	second := c.start("1m")
	assert.Contains(t, second.post("a", approval).Trace.Text, "$40 was refunded")
	_, dollars := c.refunded()
	assert.Equal(t, 40, dollars)

	resp, err := http.Get(second.url + "a")
	require.NoError(t, err)
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	assert.Contains(t, string(page), `{"content":"Refund INV-1.","role":"user"}`)
}

// With no lease, only the compare-and-swap keeps the replicas apart.
func TestTwoReplicasRunOneApprovalOnce(t *testing.T) {
	for _, lease := range []string{"1m", "0s"} {
		c := newCluster(t)
		replicas := []replica{c.start(lease), c.start(lease)}
		for chat := range 20 {
			approval := replicas[0].pause(t, fmt.Sprint(chat), reasoning.DecisionAllow)
			var both sync.WaitGroup
			for _, r := range replicas {
				both.Go(func() { r.post(fmt.Sprint(chat), approval) })
			}
			both.Wait()
		}
		count, _ := c.refunded()
		assert.Equal(t, 20, count, lease)
	}
}

func TestAnotherReplicaFinishesTheTurnOfOneThatIsKilled(t *testing.T) {
	c := newCluster(t)
	doomed, other := c.start("300ms"), c.start("300ms")
	approval := doomed.pause(t, "a", reasoning.DecisionAllow)
	c.stalls.Store(true)
	go func() {
		<-c.stalled
		_ = doomed.cmd.Process.Kill()
	}()
	require.NotEqual(t, reasoning.EventDone, doomed.post("a", approval).Kind)

	var done reasoning.Event
	require.Eventually(t, func() bool {
		done = other.post("a", `{}`)
		return done.Kind == reasoning.EventDone
	}, time.Minute, 50*time.Millisecond)
	assert.Contains(t, done.Trace.Text, "$90 was refunded")
	count, _ := c.refunded()
	assert.Equal(t, 1, count)
}
