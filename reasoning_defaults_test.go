package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	prompts "github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// A sentRequest identifies a request by its hash, which covers every byte of it. The
// end of its last message is there for whoever has to find out why the hash differs.
type sentRequest struct {
	Label string `json:"label"`
	Hash  string `json:"hash"`
	End   string `json:"end"`
}

// sentInScenes plays every scene, and returns the requests of each by its name.
func sentInScenes(t *testing.T, engine Engine) map[string][]sentRequest {
	sent := map[string][]sentRequest{}
	synctest.Test(t, func(t *testing.T) {
		for _, s := range scenes() {
			require.NotContains(t, sent, s.name)
			for _, req := range s.play(t.Context(), engine) {
				last := []rune(req.Messages[len(req.Messages)-1].Content)
				end := string(last[max(0, len(last)-200):])
				sent[s.name] = append(sent[s.name], sentRequest{Label: req.Label, Hash: new(llm.Hasher).Hash(req), End: end})
			}
		}
		time.Sleep(2 * time.Hour) // for the tools that were abandoned
	})
	return sent
}

var pin = flag.Int("pin", 0, "write the requests of this new version of the defaults to testdata")

// The file of version 1 was written by these scenes at commit 75dc8b6.
func TestEachVersionSendsTheReleasedRequests(t *testing.T) {
	for version := 1; version <= len(prompts.Versions); version++ {
		sent := sentInScenes(t, Engine{Defaults: version})
		path := fmt.Sprintf("testdata/requests-v%d.json", version)
		if *pin == version {
			data, err := json.MarshalIndent(sent, "", " ")
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, append(data, '\n'), 0o600))
		}
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		var released map[string][]sentRequest
		require.NoError(t, json.Unmarshal(data, &released))
		require.NotEmpty(t, released)
		for name, want := range released {
			assert.Equal(t, want, sent[name], "version %d, %s", version, name)
		}
	}
	newest := solve(t, llmtest.New(t, answer("85")), Task{Question: eggs}).Defaults
	assert.Len(t, prompts.Versions, newest, "each version needs a table of prompts")
}

func TestTheNewestDefaultsAreUsedUnlessOthersAreNamed(t *testing.T) {
	newest := reasoning.AddDefaults(t)
	for named, want := range map[int]int{0: newest, 1: 1, newest: newest} {
		fake := llmtest.New(t, answer("85"), answer("85"))
		nested := inEngine(&Engine{LLM: fake}, reasoning.CoT{})
		trace, err := (&Engine{LLM: fake, Defaults: named}).Solve(t.Context(), Task{Question: eggs, Strategy: nested})
		require.NoError(t, err)
		assert.Equal(t, want, stored(t, trace).Defaults)
		assert.Equal(t, want == newest, prompt(fake, 0)[:6] == "Newer:", "a nested Engine follows the outer one")
	}
	for _, unknown := range []int{-1, newest + 1} {
		_, err := (&Engine{LLM: llmtest.New(t), Defaults: unknown}).Ask(t.Context(), eggs)
		require.ErrorContains(t, err, "correct Engine.Defaults")
		_, err = try(t, llmtest.New(t), Task{Resume: &reasoning.Trace{Question: eggs, Defaults: unknown}})
		require.ErrorContains(t, err, "upgrade the library")
	}
}

// The file was written at commit 75dc8b6.
func TestAReleasedPausedRunResumes(t *testing.T) {
	reasoning.AddDefaults(t)
	paused, err := reasoning.LoadTrace("testdata/paused-v1.json")
	require.NoError(t, err)
	var asked, refunds []string
	task := tooled(nil, stock(&asked), refund(func(_, id string) { refunds = append(refunds, id) }))
	task.Resume = paused
	task.Decisions = map[string]reasoning.Decision{paused.Pending[0].ID: reasoning.DecisionAllow}

	trace := solve(t, llmtest.New(t, text("Done.")), task)
	assert.Equal(t, []any{1, 3, "react"}, []any{trace.Defaults, trace.Usage.Calls, trace.Strategy})
	assert.Equal(t, []string{paused.Pending[0].ID}, refunds)
	assert.Empty(t, asked)
}

// opaque is middleware that passes on nothing but the call, and hides its errors.
func opaque(next llm.LLM) llm.LLM {
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := next.Generate(ctx, req)
		if err != nil {
			return resp, errors.New("it failed")
		}
		return resp, nil
	})
}

// The file was written at commit 75dc8b6.
func TestAReleasedRecordingReplaysBehindMiddleware(t *testing.T) {
	reasoning.AddDefaults(t)
	for name, wrap := range map[string]func(llm.LLM) llm.LLM{
		"none":     func(next llm.LLM) llm.LLM { return next },
		"built in": func(next llm.LLM) llm.LLM { return llm.WithCache(llm.WithRetry(next, llm.Retry{}), llm.Cache{}) },
		"opaque":   opaque,
		"recorded": func(next llm.LLM) llm.LLM { return new(llmtest.Recording).Record(opaque(next)) },
	} {
		for _, task := range []Task{{Question: eggs}, {Question: eggs, HighStakes: true}, {Question: eggs, Strategy: reasoning.SelfConsistency{}}} {
			var events [2][]reasoning.EventKind
			var traces [2]*reasoning.Trace
			for i, version := range []int{0, 1} {
				model := wrap(llmtest.Recorded(t, "testdata/recording-v1.json", nil))
				engine := &Engine{LLM: model, Defaults: version, Budget: Budget{MaxCalls: 4}}
				for event, err := range engine.Stream(t.Context(), task) {
					require.NoError(t, err, name)
					events[i], traces[i] = append(events[i], event.Kind), event.Trace
				}
			}
			assert.Equal(t, timeless(traces[1]), timeless(traces[0]), "%s: as if the version had been named", name)
			assert.ElementsMatch(t, events[1], events[0], name)
		}
	}
}

func TestARecordingKeepsItsVersion(t *testing.T) {
	newest := reasoning.AddDefaults(t)
	rec, path := &llmtest.Recording{}, filepath.Join(t.TempDir(), "calls.json")
	solve(t, opaque(rec.Record(llmtest.New(t, answer("85")))), Task{})
	require.NoError(t, rec.Save(path))

	reasoning.AddDefaults(t)
	loaded, err := llmtest.Open(path)
	require.NoError(t, err)
	assert.Equal(t, newest, solve(t, opaque(loaded.Record(llmtest.New(t))), Task{}).Defaults, "a job that is resumed")
	assert.Equal(t, newest, solve(t, opaque(loaded), Task{}).Defaults)

	_, err = (&Engine{LLM: loaded, Defaults: 1}).Ask(t.Context(), eggs)
	require.ErrorIs(t, err, llmtest.ErrUnscripted)
	assert.ErrorContains(t, err, "set Engine.Defaults")
}
