package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// An exchange is one request and its reply.
type exchange struct {
	h         *Handler
	w         http.ResponseWriter
	control   *http.ResponseController
	r         *http.Request
	route     string
	start     time.Time
	inProcess bool // the client is the Engine's own program
	parts     int  // of the request, so far
	withTrace bool

	status   int  // 0 until the header is sent
	streams  bool // the reply is under way as a stream
	model    string
	resp     llm.Response
	trace    *reasoning.Trace
	warnings []string // about the request itself
	failure  *failure
	// streamError, if set, returns the chunk that ends a stream in an error.
	streamError func(*failure) any
}

func (h *Handler) newExchange(w http.ResponseWriter, r *http.Request) *exchange {
	x := &exchange{h: h, w: w, control: http.NewResponseController(w), r: r, start: time.Now()}
	if r.ContentLength != 0 { // here, because the server also reads a body that is refused
		_ = x.control.SetReadDeadline(x.start.Add(h.clientTimeout())) // not every writer has a connection
	}
	return x
}

// isV1 reports whether the route is of OpenAI's or Anthropic's API, and not Ollama's.
func (x *exchange) isV1() bool { return strings.HasPrefix(x.route, "/v1/") }

// read decodes the body into each of vs, whatever its Content-Type says.
func (x *exchange) read(vs ...any) error {
	limit := x.h.maxBodyBytes()
	var body []byte
	var err error = &http.MaxBytesError{}
	if x.r.ContentLength <= limit {
		body, err = io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, limit))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the request is over %d bytes; send less, or raise the gateway's limit", limit)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "the request took over %v to arrive", x.h.clientTimeout())
	} else if err != nil {
		return badRequest("the request broke off: %v", err)
	}
	_ = x.control.SetReadDeadline(time.Time{}) // or it would cancel a long run
	if err := x.countParts(body); err != nil {
		return err
	}
	for _, v := range vs {
		err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), v)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return badRequest("%s cannot be a JSON %s", cmp.Or(strings.ToLower(wrong.Field), "the request"), wrong.Value)
		} else if err != nil {
			return badRequest("the request is not valid JSON: %v", err)
		}
	}
	return nil
}

func (x *exchange) begin(status int, contentType string) {
	header := x.w.Header()
	header.Set("Content-Type", contentType)
	header.Set("X-Content-Type-Options", "nosniff")
	_ = x.control.SetWriteDeadline(time.Now().Add(x.h.clientTimeout())) // not every writer has a connection
	x.status = status
	x.w.WriteHeader(status)
}

// json sends a whole reply, on one line, since Ollama's client reads by lines.
func (x *exchange) json(status int, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	x.begin(status, "application/json; charset=utf-8")
	_, err = x.w.Write(append(data, '\n'))
	return err
}

// chunk sends a piece of a stream, which it begins if need be. A nil piece ends it.
func (x *exchange) chunk(v any) error {
	contentType, before, after := "application/x-ndjson", "", "\n"
	if x.isV1() {
		contentType, before, after = "text/event-stream", "data: ", "\n\n"
	}
	text, err := frame(v, before, after)
	if err != nil {
		return err
	}
	if !x.streams {
		x.streams = true
		x.w.Header().Set("Cache-Control", "no-cache")
		x.w.Header().Set("X-Accel-Buffering", "no")
		x.begin(http.StatusOK, contentType)
	}
	_ = x.control.SetWriteDeadline(time.Now().Add(x.h.clientTimeout()))
	if _, err = io.WriteString(x.w, text); err == nil {
		err = x.control.Flush()
	}
	if errors.Is(err, http.ErrNotSupported) {
		return nil
	}
	return err
}

func frame(v any, before, after string) (string, error) {
	switch v := v.(type) {
	case nil:
		return before + "[DONE]" + after, nil
	case events:
		return v.encode()
	}
	data, err := json.Marshal(v)
	return before + string(data) + after, err
}

// end tells the client of an error, if there is one, and writes the log.
func (x *exchange) end(err error) {
	defer x.log()
	if err == nil {
		return
	}
	f := x.failureOf(err)
	x.failure = f
	var body any = map[string]string{"error": f.message}
	switch {
	case x.streams && x.streamError != nil:
		body = x.streamError(f)
	case strings.HasPrefix(x.route, "/v1/messages"):
		body = anthropicError(f)
	case x.isV1():
		body = openaiError(f)
	}
	// A client that cannot be told is gone, so the errors of writing are dropped.
	if x.streams {
		_ = x.chunk(body)
	} else if x.status == 0 {
		if f.retryAfter > 0 {
			x.w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(f.retryAfter.Seconds()))))
		}
		// A retry would pay for the whole run again. That is worth it after a shutdown, unless
		// it would call tools again.
		if x.model != "" && (f.status != http.StatusServiceUnavailable || x.calledTools()) {
			x.w.Header().Set("X-Should-Retry", "false")
		}
		if x.r.ContentLength != 0 && x.model == "" { // or the server would wait for the rest of the body first
			x.w.Header().Set("Connection", "close")
		}
		_ = x.json(f.status, body)
	}
}

func (x *exchange) calledTools() bool {
	if x.trace == nil {
		return false
	}
	for step := range x.trace.All() {
		if step.Kind == reasoning.StepTool {
			return true
		}
	}
	return false
}

func (x *exchange) text(s string) error {
	x.begin(http.StatusOK, "text/plain; charset=utf-8")
	_, err := io.WriteString(x.w, s)
	return err
}

func (x *exchange) log() {
	if x.h.Logger == nil {
		return
	}
	route := x.route
	if _, known := routes[route]; !known {
		route = "unknown"
	}
	attrs := []slog.Attr{slog.String("method", x.r.Method), slog.String("route", cmp.Or(route, "/")),
		slog.Int("status", x.status), slog.Duration("duration", time.Since(x.start))}
	if x.model != "" {
		attrs = append(attrs, slog.String("model", textutil.Line(x.model, 100)),
			slog.Int("input_tokens", x.resp.Usage.InputTokens), slog.Int("output_tokens", x.resp.Usage.OutputTokens))
	}
	if x.trace != nil {
		attrs = append(attrs, slog.Any("run", x.trace))
	}
	level := slog.LevelInfo
	if x.failure != nil {
		level, attrs = slog.LevelWarn, append(attrs, slog.String("error", x.failure.code()))
		if x.failure.forLog != "" {
			attrs = append(attrs, slog.String("cause", x.failure.forLog))
		}
	} else if routes[x.route].open {
		level = slog.LevelDebug
	}
	x.h.Logger.LogAttrs(x.r.Context(), level, "gateway request", attrs...)
}
