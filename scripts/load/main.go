// Command load measures "reason serve" in a process of its own, between clients and a
// fake model on loopback: the latency that it adds, its memory with many streams, and
// whether it leaks. docs/figures.md has the results. It needs Linux.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

var (
	streams  = flag.Int("streams", 1000, "how many streams to hold open at once")
	paths    = flag.String("routes", strings.Join(slices.Sorted(maps.Keys(routes)), ","), "the routes to measure")
	requests = flag.Int("requests", 100_000, "how many requests to look for leaks over")
)

func main() {
	if upstream := os.Getenv(childVariable); upstream != "" {
		beGateway(upstream)
	}
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	for _, path := range strings.Split(*paths, ",") {
		if routes[path] == (route{}) {
			return fmt.Errorf("-routes has %q; use some of %v", path, slices.Sorted(maps.Keys(routes)))
		}
		fmt.Println("==", path)
		for _, measure := range []func(*gateway, *fakeModel) error{latency, manyStreams, leaks} {
			if err := withGateway(path, measure); err != nil {
				return err
			}
		}
	}
	return nil
}

func withGateway(path string, measure func(*gateway, *fakeModel) error) error {
	model := &fakeModel{gate: make(chan struct{})}
	upstream := httptest.NewServer(model)
	defer upstream.Close()
	g, err := startGateway(upstream.URL)
	if err != nil {
		return err
	}
	g.path = path
	return errors.Join(measure(g, model), g.stop())
}

// A route has the members of a request that ask the question, and what a whole reply ends with.
// A stream must have begun when the model stalls, and /v1/messages sends the working only if asked.
type route struct{ question, end string }

const (
	chatPath = "/v1/chat/completions"
	question = `"A box holds 17 eggs. How many are in 5 boxes?"`
	messages = `"messages": [{"role": "user", "content": ` + question + `}]`
)

var routes = map[string]route{
	chatPath:        {messages, `"finish_reason":"stop"`},
	"/v1/responses": {`"input": ` + question, `"output_tokens":30`},
	"/v1/messages":  {messages + `, "thinking": {"type": "adaptive"}`, `"end_turn"`},
	"/api/chat":     {messages, `"done_reason":"stop"`},
	"/api/generate": {`"prompt": ` + question, `"done_reason":"stop"`},
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}

// ask reports whether the whole answer came. With hangUp it leaves after the first byte.
func ask(url, path, model string, stream, hangUp bool) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	body := fmt.Sprintf(`{"model": %q, "stream": %t, %s}`, model, stream, routes[path].question)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+path, strings.NewReader(body))
	if err != nil {
		return false, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	if hangUp {
		_, err := resp.Body.Read(make([]byte, 1))
		return false, err
	}
	reply, err := io.ReadAll(resp.Body)
	return bytes.Contains(reply, []byte(routes[path].end)) && bytes.Contains(reply, []byte("The answer is 85.")), err
}

// latency takes turns between the model and the gateway, so that both meet the same noise.
func latency(g *gateway, _ *fakeModel) error {
	fmt.Println("idle:", g.state())
	var took [2][]time.Duration
	for i := range 10_000 {
		start := time.Now()
		if ok, err := ask([]string{g.upstream, g.url}[i%2], []string{chatPath, g.path}[i%2], "m+cot", false, false); !ok {
			return fmt.Errorf("request %d got no answer: %w", i, err)
		}
		took[i%2] = append(took[i%2], time.Since(start))
	}
	slices.Sort(took[0])
	slices.Sort(took[1])
	at := func(side, percent int) time.Duration {
		return took[side][len(took[side])*percent/100].Round(time.Microsecond)
	}
	fmt.Printf("latency: the model alone %v, through the gateway %v, so %v added at the median and %v at p99\n", at(0, 50), at(1, 50), at(1, 50)-at(0, 50), at(1, 99)-at(0, 99))
	return nil
}

// manyStreams has the model hold every stream half-way until all have got that far.
func manyStreams(g *gateway, model *fakeModel) error {
	var clients errgroup.Group
	var answered atomic.Int64
	for range *streams {
		clients.Go(func() error {
			ok, err := ask(g.url, g.path, "gated+cot", true, false)
			if ok {
				answered.Add(1)
			}
			return err
		})
	}
	for deadline := time.Now().Add(time.Minute); model.waiting.Load() < int64(*streams) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	atOnce := model.waiting.Load()
	close(model.gate)
	err := clients.Wait()
	fmt.Printf("streams: %d open at once, %d of %d answered; %s\n", atOnce, answered.Load(), *streams, g.state())
	return err
}

// leaks mixes streams and whole replies. Of every ten, one client hangs up, and the model
// refuses one request and breaks off another.
func leaks(g *gateway, _ *fakeModel) error {
	for part := range 5 {
		var clients errgroup.Group
		clients.SetLimit(32)
		for i := range *requests / 5 {
			clients.Go(func() error {
				model, isFault := map[int]string{0: "stalls", 1: "refuses", 2: "breaks"}[i%10]
				ok, err := ask(g.url, g.path, model+"+cot", i%2 == 0, model == "stalls")
				if ok == isFault {
					return fmt.Errorf("model %q: answered is %t: %w", model, ok, err)
				}
				return err
			})
		}
		if err := clients.Wait(); err != nil {
			return err
		}
		client.CloseIdleConnections()
		time.Sleep(time.Second)
		fmt.Printf("after %d requests: %s\n", (part+1)*(*requests/5), g.state())
	}
	return nil
}
