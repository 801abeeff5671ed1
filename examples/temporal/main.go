// Temporal runs tasks on any number of workers, so that a task outlives the machine
// that began it. See docs/gateway.md.
//
//	temporal server start-dev
//	go run . -shared /mnt/shared worker
//	go run . ask "Refund order 1042." "Refund order 1043."
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/ollama"
)

const queue = "reasoning"

func main() {
	address := flag.String("temporal", client.DefaultHostPort, "Temporal's address")
	shared := flag.String("shared", "shared", "a folder that every worker can reach")
	flag.Parse()
	if err := run(*address, *shared, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(address, shared string, args []string) error {
	if len(args) == 0 || args[0] != "worker" && args[0] != "ask" {
		return errors.New("say worker, or ask and some questions")
	}
	c, err := dial(address)
	if err != nil {
		return err
	}
	defer c.Close()
	if args[0] == "ask" {
		outcomes, err := ask(context.Background(), c, args[1:], 30*time.Second)
		for _, o := range outcomes {
			fmt.Printf("%s, in %d calls: %q\n", o.Stop, o.Calls, o.Text)
		}
		return err
	}
	w := worker.New(c, queue, worker.Options{MaxConcurrentActivityExecutionSize: 4})
	w.RegisterWorkflow(Answer)
	w.RegisterActivity(&Solver{Shared: shared, Engine: reasoning.Engine{
		LLM:   ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: os.Getenv("REASONING_MODEL")}),
		Tools: []reasoning.Tool{refund(shared)},
	}})
	return w.Run(worker.InterruptCh())
}

func dial(address string) (client.Client, error) {
	warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	c, err := client.Dial(client.Options{HostPort: address, Logger: temporallog.NewStructuredLogger(warnings)})
	if err != nil {
		return nil, fmt.Errorf("%w; start Temporal with 'temporal server start-dev', or give -temporal", err)
	}
	return c, nil
}

// ask starts a workflow for each question, and waits for them all.
func ask(ctx context.Context, c client.Client, questions []string, patience time.Duration) ([]Outcome, error) {
	runs, outcomes := make([]client.WorkflowRun, len(questions)), make([]Outcome, len(questions))
	var err error
	for i, question := range questions {
		if runs[i], err = c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue}, Answer, Job{rand.Text(), question, patience}); err != nil {
			return nil, err
		}
	}
	for i, run := range runs {
		err = errors.Join(err, run.Get(ctx, &outcomes[i]))
	}
	return outcomes, err
}
