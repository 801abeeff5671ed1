// Package config reads the YAML file of the reason command, and builds an Engine of it.
// docs/config.md describes the file.
package config

import (
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/reasoning/reasoning"
)

// Version is that of the file's layout.
const Version = 1

// A File is a configuration. The zero File is an empty one.
type File struct {
	Version int              `yaml:"version"`
	Model   string           `yaml:"model"`
	Models  map[string]Model `yaml:"models"`
	Prices  map[string]Price `yaml:"prices"`
	Budget  Budget           `yaml:"budget"`

	Instructions   string    `yaml:"instructions"`
	Examples       []Example `yaml:"examples"`
	Temperature    float64   `yaml:"temperature"`
	MaxReplyTokens int       `yaml:"max_reply_tokens"`

	// Stored results are keyed by the JSON of a File, so a new field is left out when empty.
	Defaults      int               `yaml:"defaults" json:",omitempty"` // retired: it is read, and ignored
	Effort        string            `yaml:"effort" json:",omitempty"`
	HistoryTokens int               `yaml:"history_tokens" json:",omitempty"`
	Prompts       map[string]string `yaml:"prompts" json:",omitempty"`

	NearestExamples int     `yaml:"nearest_examples" json:",omitempty"`
	EmbeddingModel  string  `yaml:"embedding_model" json:",omitempty"`
	MinConfidence   float64 `yaml:"min_confidence" json:",omitempty"`
	Tuning          string  `yaml:"tuning" json:",omitempty"`
	// Audit replaces the share in a tuning for cost.
	Audit  *float64 `yaml:"audit" json:",omitempty"`
	Answer Answer   `yaml:"answer" json:",omitzero"`

	Classifier  string  `yaml:"classifier"`
	Routes      []Route `yaml:"routes"`
	Calibration string  `yaml:"calibration"`
	// MeasuredWith is what MinConfidence was found with.
	MeasuredWith Conditions `yaml:"measured_with" json:"-"`

	Tools        map[string]Tool  `yaml:"tools"`
	DefaultTools []string         `yaml:"default_tools"`
	Agents       map[string]Agent `yaml:"agents"`
	Gateway      Gateway          `yaml:"gateway"`

	path        string
	root        *yaml.Node // for the lines of errors
	isGenerated bool       // by reason eval or reason tune
}

// A Model is a model on a server, under a name of the user's.
type Model struct {
	BaseURL     string `yaml:"base_url,omitempty"`
	Protocol    string `yaml:"protocol,omitempty"`
	APIKeyEnv   string `yaml:"api_key_env,omitempty"`
	Model       string `yaml:"model,omitempty"`
	ContextSize int    `yaml:"context_size,omitempty"`
	// Fallback names other models, for [llm.WithFallback].
	Fallback []string `yaml:"fallback,omitempty,flow" json:",omitempty"`
	// Limit changes no result, so it is no part of their keys.
	Limit *Limit `yaml:"limit,omitempty,flow" json:"-"`
}

// An Answer is an [eval.AnswerFormat].
type Answer struct {
	Labels  []string `yaml:"labels,omitempty,flow"`
	Several bool     `yaml:"several,omitempty" json:",omitempty"`
	Number  bool     `yaml:"number,omitempty"`
	YesNo   bool     `yaml:"yes_no,omitempty"`
	Schema  string   `yaml:"schema,omitempty"`
}

// Conditions are [reasoning.Conditions].
type Conditions struct {
	Model       string          `yaml:"model,omitempty"`
	OtherModels []string        `yaml:"other_models,omitempty,flow"`
	Prompts     string          `yaml:"prompts,omitempty"`
	Basis       reasoning.Basis `yaml:"basis,omitempty"`
}

// A Limit is an [llm.Limit].
type Limit struct {
	InFlight  int `yaml:"in_flight,omitempty"`
	PerMinute int `yaml:"per_minute,omitempty"`
}

// A Price is a [reasoning.Price].
type Price struct {
	Input       float64 `yaml:"input"`
	Output      float64 `yaml:"output"`
	CachedInput float64 `yaml:"cached_input"`
	CacheWrite  float64 `yaml:"cache_write" json:",omitempty"`
	LongAbove   int     `yaml:"long_above" json:",omitempty"`
	LongInput   float64 `yaml:"long_input" json:",omitempty"`
	LongOutput  float64 `yaml:"long_output" json:",omitempty"`
}

// A Budget is a [reasoning.Budget].
type Budget struct {
	MaxCalls     int           `yaml:"max_calls,omitempty"`
	MaxTokens    int           `yaml:"max_tokens,omitempty"`
	MaxCost      float64       `yaml:"max_cost,omitempty"`
	Timeout      time.Duration `yaml:"timeout,omitempty"`
	MaxParallel  int           `yaml:"max_parallel,omitempty"`
	MaxToolCalls int           `yaml:"max_tool_calls,omitempty" json:",omitempty"`
}

// An Example is a [reasoning.Example].
type Example struct {
	Question string   `yaml:"question"`
	Steps    []string `yaml:"steps"`
	Answer   string   `yaml:"answer"`
}

// A Route is a [reasoning.Route].
type Route struct {
	Name     string `yaml:"name,omitempty"`
	When     When   `yaml:"when,omitempty,flow"`
	Strategy string `yaml:"strategy"`
}

// When fits a task that has all that is set in it.
type When struct {
	Level        reasoning.Level `yaml:"level,omitempty"`
	HasTools     *bool           `yaml:"has_tools,omitempty"`
	LongDocument *bool           `yaml:"long_document,omitempty"`
	NeedsTools   *bool           `yaml:"needs_tools,omitempty"`
	Dependent    *bool           `yaml:"dependent,omitempty"`
	Independent  *bool           `yaml:"independent,omitempty"`
	Explore      *bool           `yaml:"explore,omitempty"`
	ShortAnswer  *bool           `yaml:"short_answer,omitempty"`
	HighStakes   *bool           `yaml:"high_stakes,omitempty"`
	FreeReply    *bool           `yaml:"free_reply,omitempty" json:",omitempty"`
	AsksForText  *bool           `yaml:"asks_for_text,omitempty" json:",omitempty"`
}

// A Tool is a built-in tool with its settings, or an MCP server.
type Tool struct {
	Type      string `yaml:"type"`
	BaseURL   string `yaml:"base_url"`
	UserAgent string `yaml:"user_agent"`

	Command       []string          `yaml:"command"`
	Env           map[string]string `yaml:"env"`
	Only          []string          `yaml:"only"`
	Prefix        string            `yaml:"prefix"`
	NeedsApproval *bool             `yaml:"needs_approval"`
}

// An Agent is a strategy with its settings, under a name of the user's.
type Agent struct {
	Strategy     string   `yaml:"strategy"`
	Description  string   `yaml:"description"`
	Instructions string   `yaml:"instructions"`
	Model        string   `yaml:"model"`
	Effort       string   `yaml:"effort"`
	Tools        []string `yaml:"tools"`
	Budget       Budget   `yaml:"budget"`

	// These are for some strategies only; see settings.
	Of            string   `yaml:"of"`
	Workers       []string `yaml:"workers"`
	Stages        []string `yaml:"stages"`
	Mix           []string `yaml:"mix" json:",omitempty"`
	Check         string   `yaml:"check" json:",omitempty"`
	Then          string   `yaml:"then" json:",omitempty"`
	Rolling       bool     `yaml:"rolling" json:",omitempty"`
	Template      string   `yaml:"template"`
	Criteria      []string `yaml:"criteria"`
	Samples       int      `yaml:"samples"`
	MinConfidence float64  `yaml:"min_confidence" json:",omitempty"`
	MaxSteps      int      `yaml:"max_steps"`
	MaxRounds     int      `yaml:"max_rounds"`
	Branches      int      `yaml:"branches"`
	Depth         int      `yaml:"depth"`
	Protocol      string   `yaml:"protocol"`
	Code          bool     `yaml:"code"` // retired: recursive always runs code
}

// Gateway has the settings of reason serve.
type Gateway struct {
	Addr         string   `yaml:"addr"`
	APIKeyEnv    string   `yaml:"api_key_env"`
	NoAuth       bool     `yaml:"no_auth"`
	Models       []string `yaml:"models"`
	Hosts        []string `yaml:"hosts"`
	Origins      []string `yaml:"origins"`
	MaxRequests  int      `yaml:"max_requests"`
	MaxBodyBytes int64    `yaml:"max_body_bytes"`
	AfterTools   bool     `yaml:"after_tools" json:",omitempty"` // version 1 has it; it is always on
	ShowWorking  bool     `yaml:"show_working" json:",omitempty"`
	AllowTrace   bool     `yaml:"allow_trace" json:",omitempty"`
	Options      []string `yaml:"options" json:",omitempty"`
	MaxParts     int      `yaml:"max_parts" json:",omitempty"`
}
