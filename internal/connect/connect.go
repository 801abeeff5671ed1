// Package connect turns an address, or the usual environment variables, into a client.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/decision"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/llm/openai"
)

// The protocols.
const (
	OpenAI    = "openai"
	Ollama    = "ollama"
	Anthropic = "anthropic"
	Gemini    = "gemini" // only with Protocols that have it
	SystemOne = string(decision.APISystemOne)
	Decisions = string(decision.APIOpenAI)
)

// A Server says where a model is. The zero Server is an Ollama on this machine.
type Server struct {
	BaseURL string
	// Protocol defaults to OpenAI's if BaseURL has a path, and else to Ollama's.
	Protocol string
	// KeyVariable names the environment variable that holds the key.
	KeyVariable string
	Model       string
	ContextSize int
	// Timeout is that of the adapters. Stored results are keyed by the JSON of a Server.
	Timeout time.Duration `json:",omitempty"`

	// keyIsForOther marks a KeyVariable that nobody named, and whose key is another host's.
	keyIsForOther bool
}

// FromEnvironment fills in what s leaves open, and reports whether s or the
// environment names a server. The OpenAI variables come first, unless they only point
// at the Ollama of OLLAMA_HOST, whose own protocol is the better one.
func (s Server) FromEnvironment() (_ Server, named bool) {
	key, base, host := os.Getenv("OPENAI_API_KEY"), os.Getenv("OPENAI_BASE_URL"), os.Getenv("OLLAMA_HOST")
	sameOllama := host != "" && base == strings.TrimSuffix(host, "/")+"/v1"
	switch {
	case s.Protocol != "" && s.Protocol != OpenAI && s.Protocol != Ollama:
		prefix := strings.ToUpper(s.Protocol)
		if s.Protocol == Decisions {
			prefix = "OPENAI"
		}
		s.BaseURL = cmp.Or(s.BaseURL, os.Getenv(prefix+"_BASE_URL"))
		s.takeVendorsKey(prefix)
		s.Model = cmp.Or(s.Model, os.Getenv("REASONING_MODEL"))
		return s, true
	case s.BaseURL != "":
	case s.Protocol == OpenAI || s.Protocol == "" && key+base != "" && !sameOllama:
		s.Protocol, s.BaseURL = OpenAI, base
	default:
		s.Protocol, s.BaseURL = Ollama, host
	}
	variable := "OLLAMA_MODEL"
	if s.protocol() == OpenAI {
		s.takeVendorsKey("OPENAI")
		variable = "OPENAI_MODEL"
	}
	s.Model = cmp.Or(s.Model, os.Getenv("REASONING_MODEL"), os.Getenv(variable))
	return s, s.BaseURL != "" || s.Protocol == OpenAI
}

// takeVendorsKey gives s the usual variable of its protocol, unless it names one. That key is sent only
// to the address that the environment has beside it, or else the vendor's, and to this machine.
func (s *Server) takeVendorsKey(prefix string) {
	if s.KeyVariable != "" {
		return
	}
	s.KeyVariable = prefix + "_API_KEY"
	owner := Server{Protocol: s.protocol(), BaseURL: os.Getenv(prefix + "_BASE_URL")}
	name := (&url.URL{Host: s.Host()}).Hostname()
	isLocal := name == "localhost" || net.ParseIP(name).IsLoopback()
	s.keyIsForOther = !isLocal && s.Host() != owner.Host()
}

// KeyNotice says why a key in the environment is not sent to s, or returns "".
func (s Server) KeyNotice() string {
	if !s.keyIsForOther || os.Getenv(s.KeyVariable) == "" {
		return ""
	}
	return fmt.Sprintf("%s is not sent to %s; if it is that server's key, give the address in %s_BASE_URL",
		s.KeyVariable, s.Host(), strings.TrimSuffix(s.KeyVariable, "_API_KEY"))
}

func (s Server) protocol() string {
	if s.Protocol != "" {
		return s.Protocol
	}
	u, err := wire.ParseURL(s.BaseURL)
	if err != nil || u.Path == "" || slices.Contains([]string{"/api", "/api/chat"}, u.Path) {
		return Ollama
	}
	return OpenAI
}

// Client returns a client for s.
func (s Server) Client() llm.LLM {
	key := s.key()
	switch s.protocol() {
	case OpenAI:
		return openai.New(openai.Config{BaseURL: s.BaseURL, APIKey: key, Model: s.Model, Timeout: s.Timeout})
	case Anthropic:
		return s.anthropicClient()
	case SystemOne, Decisions:
		return decision.New(decision.Config{API: decision.API(s.Protocol), BaseURL: s.BaseURL, APIKey: key, Model: s.Model, Timeout: s.Timeout})
	}
	cfg := ollama.Config{BaseURL: s.BaseURL, Model: s.Model, ContextSize: s.ContextSize, Timeout: s.Timeout}
	if key != "" {
		cfg.Header = http.Header{"Authorization": {"Bearer " + key}}
	}
	return ollama.New(cfg)
}

// Host returns the server's host and port, which hold no secret.
func (s Server) Host() string {
	parse := wire.OllamaURL
	if s.protocol() != Ollama {
		parse, s.BaseURL = wire.ParseURL, cmp.Or(s.BaseURL, vendors[s.protocol()])
	}
	u, _ := parse(s.BaseURL) // the first call reports a bad address
	return cmp.Or(u, &url.URL{}).Host
}

// ErrWhichModel means that the user has to name the model.
var ErrWhichModel = errors.New("no model is named")

// PickModel asks the server for a model to use. Of several it picks only on Ollama,
// where none costs more than another.
func (s Server) PickModel(ctx context.Context) (string, error) {
	if canList := s.protocol() == Ollama || s.protocol() == OpenAI && s.BaseURL != ""; !canList {
		return "", ErrWhichModel
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	names, err := llm.Models(ctx, s.Client())
	e, answered := errors.AsType[*llm.Error](err)
	switch {
	case answered && e.Status == http.StatusNotFound && s.protocol() == OpenAI:
		return "default", nil // a server without a list usually has one model, under any name
	case answered && e.Status == http.StatusNotFound:
		return "", fmt.Errorf("%s is not an Ollama; if it speaks OpenAI's protocol, end the base URL in /v1", s.Host())
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", fmt.Errorf("%s has no model; on Ollama, get one with 'ollama pull qwen3:8b'", s.Host())
	case len(names) == 1 || s.protocol() == Ollama:
		return names[0], nil
	}
	return "", fmt.Errorf("%w, and the server has %d: %s", ErrWhichModel, len(names), textutil.Line(strings.Join(names, ", "), 400))
}
