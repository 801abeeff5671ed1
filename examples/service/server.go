package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/reasoning/reasoning"
)

type server struct {
	chats  *store
	engine reasoning.Engine
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /chats/{id}", s.showChat)
	mux.HandleFunc("POST /chats/{id}", s.takeTurn)
	return http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(mux), 1<<20)
}

// showChat sends what a page needs after a reload: what was said, and what waits for approval.
func (s *server) showChat(w http.ResponseWriter, r *http.Request) {
	c, err := s.chats.load(r.Context(), r.PathValue("id"))
	if err != nil {
		fail(w, err)
		return
	}
	var page struct {
		Messages []map[string]any        `json:"messages"`
		Open     bool                    `json:"open"`
		Pending  []reasoning.ToolRequest `json:"pending"`
	}
	for _, m := range c.conversation.Messages {
		if m.ToolCallID == "" && m.ToolCalls == nil {
			page.Messages = append(page.Messages, map[string]any{"role": m.Role, "content": m.Content})
		}
	}
	if open := c.conversation.Open; open != nil {
		page.Open, page.Pending = true, open.Pending
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(page) // the client may have left
}

// takeTurn answers a question or goes on after decisions, as server-sent events. With neither,
// it finishes a turn that a replica has left open.
func (s *server) takeTurn(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Question  string
		Decisions map[string]reasoning.Decision
	}
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		http.Error(w, "send JSON with a question or decisions: "+err.Error(), http.StatusBadRequest)
		return
	}
	ctx := context.WithoutCancel(r.Context()) // a turn outlives the page that began it
	c, err := s.chats.claim(ctx, r.PathValue("id"))
	if err != nil {
		fail(w, err)
		return
	}
	if isOpen := c.conversation.Open != nil; isOpen == (in.Question != "") {
		if err := s.chats.save(ctx, c, 0); err != nil {
			fail(w, err)
			return
		}
		http.Error(w, "send decisions while a turn is open, and a question otherwise", http.StatusConflict)
		return
	}

	engine := s.engine
	engine.Checkpoint = func(ctx context.Context, trace *reasoning.Trace) error {
		c.conversation.Record(trace)
		return s.chats.save(ctx, c, s.chats.lease)
	}
	task := reasoning.Task{Question: in.Question, Decisions: in.Decisions, Strategy: reasoning.ReAct{}}
	w.Header().Set("Content-Type", "text/event-stream")
	for event, err := range engine.Stream(ctx, c.conversation.Continue(task)) {
		if err != nil && !errors.Is(err, reasoning.ErrPaused) {
			slog.Warn("the turn failed", "chat", c.id, "code", event.Error.Code)
		}
		if event.Kind == reasoning.EventDone { // stored before the client hears of it
			c.conversation.Record(event.Trace)
			if err := s.chats.save(ctx, c, 0); err != nil {
				slog.Error("the turn was not stored", "chat", c.id, "error", err)
				event = reasoning.Event{Kind: reasoning.EventDone, Error: reasoning.ErrorOf(err)}
			}
		}
		data, _ := json.Marshal(event) // an event is always JSON
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush() // the client may have left
	}
}

func fail(w http.ResponseWriter, err error) {
	if errors.Is(err, errBusy) {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	slog.Error("the database failed", "error", err)
	http.Error(w, "the database failed", http.StatusInternalServerError)
}
