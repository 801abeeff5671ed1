package llmtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

var fileFormat = store.Format{Name: "llmtest-recording", Version: 1, Unescaped: true}

type file struct {
	Model string `json:"model,omitempty"`
	stamp
	Calls []*call `json:"calls"`
	// Orders has the order in which the branches of each race finished, for each time that it was run.
	Orders map[string][][]int `json:"orders,omitempty"`
}

// A stamp says which default prompts a file was made with.
type stamp struct {
	Defaults int    `json:"defaults,omitempty"`
	Prompts  string `json:"prompts,omitempty"`
}

var todaysStamp = sync.OnceValue(func() stamp { return stamp{Defaults: prompt.Stamp, Prompts: prompt.Digest(nil, "")} })

type call struct {
	Label string `json:"label"`
	Hash  string `json:"hash"`
	// OlderPrompts marks a call that was made with other default prompts than the file's.
	OlderPrompts bool `json:"older_prompts,omitempty"`
	// Of a long conversation the request has the end, so that a file grows linearly.
	EarlierMessages int          `json:"earlier_messages,omitempty"`
	Request         llm.Request  `json:"request"`
	Response        llm.Response `json:"response"`
	Error           *failure     `json:"error,omitempty"`
}

const messagesKept = 4

// keptOf returns what a file keeps of a request, and how many earlier messages that leaves out.
func keptOf(req llm.Request) (kept llm.Request, earlier int) {
	earlier = max(0, len(req.Messages)-messagesKept)
	kept = req
	kept.Label, kept.OnDelta, kept.Messages = "", nil, nil
	for _, m := range req.Messages[earlier:] {
		m.Provider, m.Images = nil, slices.Clone(m.Images)
		for i, im := range m.Images {
			m.Images[i] = llm.Image{MediaType: cmp.Or(im.MediaType, "image")} // a URL may be signed
		}
		kept.Messages = append(kept.Messages, m.Clone())
	}
	return kept, earlier
}

func newCall(k key, req llm.Request, resp llm.Response, err error) *call {
	c := &call{Label: k.label, Hash: k.hash, Response: resp}
	c.Request, c.EarlierMessages = keptOf(req)
	c.Response.Message = resp.Message.Clone()
	c.compact()
	if err != nil {
		c.Error = newFailure(err)
	}
	return c
}

// compact undoes the file's indentation of opaque payloads, which are hashed
// when they are sent back.
func (c *call) compact() {
	m := &c.Response.Message
	m.Provider = textutil.CompactJSON(m.Provider)
	for i := range m.ToolCalls {
		m.ToolCalls[i].Provider = textutil.CompactJSON(m.ToolCalls[i].Provider)
	}
}

type failure struct {
	Kind       string        `json:"kind,omitempty"`
	Status     int           `json:"status,omitempty"`
	Code       string        `json:"code,omitempty"`
	Message    string        `json:"message,omitempty"`
	Param      string        `json:"param,omitempty"`
	Remedy     string        `json:"remedy,omitempty"`
	Retryable  bool          `json:"retryable,omitempty"`
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`
}

var kinds = map[string]error{
	"auth": llm.ErrAuth, "quota": llm.ErrQuota, "rate_limit": llm.ErrRateLimit,
	"context_overflow": llm.ErrContextOverflow, "unknown_model": llm.ErrUnknownModel,
	"unreachable": llm.ErrUnreachable, "unavailable": llm.ErrUnavailable, "bad_request": llm.ErrBadRequest,
	"unsupported": llm.ErrUnsupported, "tools_unsupported": llm.ErrToolsUnsupported, "reply_too_large": llm.ErrReplyTooLarge,
}

func newFailure(err error) *failure {
	f := &failure{Message: "the recorded call failed"} // another client's error may hold a key
	if e, ok := errors.AsType[*llm.Error](err); ok {
		f = &failure{"", e.Status, e.Code, e.Message, e.Param, e.Remedy, e.Retryable, e.RetryAfter}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if errors.Is(err, kinds[name]) {
			f.Kind = name
		}
	}
	return f
}

func (f *failure) restore() error {
	return &llm.Error{Kind: kinds[f.Kind], Status: f.Status, Code: f.Code, Message: f.Message, Param: f.Param,
		Remedy: f.Remedy, Retryable: f.Retryable, RetryAfter: f.RetryAfter}
}

// Open reads a recording from a file that [Recording.Save] wrote.
func Open(path string) (*Recording, error) { return store.Load[Recording](path) }

// Save writes r to path as indented JSON, sorted by label. It makes the folder
// if need be, and replaces an existing file in one step.
func (r *Recording) Save(path string) error { return store.Save(path, r) }

// MarshalJSON returns the content of a recording file.
func (r *Recording) MarshalJSON() ([]byte, error) {
	return fileFormat.Marshal(file{Model: r.ModelName(), stamp: todaysStamp(), Calls: r.sorted(), Orders: r.orders.All()})
}

// UnmarshalJSON adds the calls of a recording file, such as an embedded one.
func (r *Recording) UnmarshalJSON(data []byte) error {
	var f file
	if err := fileFormat.Unmarshal(data, &f); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.model = cmp.Or(r.model, f.Model)
	r.orders.Add(f.Orders)
	for i, c := range f.Calls {
		if c == nil || c.Hash == "" {
			return fmt.Errorf("call %d has no hash; record the file again", i+1)
		}
		c.OlderPrompts = c.OlderPrompts || f.stamp != todaysStamp()
		c.compact()
		r.add(c)
	}
	return nil
}

func (r *Recording) sorted() []*call {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := []*call{}
	for _, same := range r.calls {
		calls = append(calls, same...)
	}
	slices.SortStableFunc(calls, func(a, b *call) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Hash, b.Hash))
	})
	return calls
}
