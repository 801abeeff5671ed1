// Service is a chat service whose refunds wait for approval. Its chats are in a database, so they
// survive a restart, and any number of replicas can serve them. See docs/service.md.
//
// OPENAI_BASE_URL, OPENAI_API_KEY and REASONING_MODEL name the model.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/openai"

	_ "modernc.org/sqlite" // for another database, import its driver and set -driver
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "where to listen; there is no login, so keep it private")
	driver := flag.String("driver", "sqlite", "the driver of database/sql")
	source := flag.String("db", "chats.db?_pragma=busy_timeout(10000)", "the database")
	lease := flag.Duration("lease", 2*time.Minute, "how long a replica may be silent before another takes its turn over")
	flag.Parse()

	chats, err := openStore(context.Background(), *driver, *source, *lease)
	if err != nil {
		log.Fatal(err)
	}
	model := openai.New(openai.Config{
		BaseURL: os.Getenv("OPENAI_BASE_URL"), APIKey: os.Getenv("OPENAI_API_KEY"), Model: os.Getenv("REASONING_MODEL"),
	})
	s := &server{chats: chats, engine: reasoning.Engine{
		LLM:          model,
		Instructions: "You are the support agent of a shop. Reply in one or two sentences.",
		Tools:        []reasoning.Tool{refundTool(chats)},
		Logger:       slog.Default(),
	}}
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("http://" + listener.Addr().String())
	log.Fatal((&http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
}

type refund struct {
	Invoice string `json:"invoice"`
	Dollars int    `json:"dollars" minimum:"1" maximum:"500"`
}

func refundTool(s *store) reasoning.Tool {
	tool := reasoning.NewTool("refund", "Refunds an invoice.", func(ctx context.Context, in refund) (string, error) {
		if err := s.addRefund(ctx, reasoning.CallID(ctx), in); err != nil {
			return "", reasoning.Halt(err) // which the model is not told
		}
		return fmt.Sprintf("$%d was refunded for %s.", in.Dollars, in.Invoice), nil
	})
	tool.NeedsApproval = true
	return tool
}
