// Command reason is that of cmd/reason, built with Anthropic's and Google's SDKs for the protocols
// anthropic and gemini. It is a module of its own, so that the library does not require them.
package main

import (
	"context"

	anthropicsdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"google.golang.org/genai"

	"github.com/reasoning/reasoning/cli"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/anthropic"
	"github.com/reasoning/reasoning/llm/gemini"
)

var app = cli.App{WorkerProcesses: true, Protocols: map[string]func(cli.Endpoint) (llm.LLM, error){
	"anthropic": openAnthropic,
	"gemini":    openGemini,
}}

func main() { app.Main() }

func openAnthropic(e cli.Endpoint) (llm.LLM, error) {
	var options []option.RequestOption
	if e.BaseURL != "" { // a key goes only where it was sent
		options = append(options, option.WithoutEnvironmentDefaults(), option.WithBaseURL(e.BaseURL))
	}
	if e.APIKey != "" {
		options = append(options, option.WithAPIKey(e.APIKey))
	}
	return anthropic.New(anthropic.Config{Client: anthropicsdk.NewClient(options...), Model: e.Model}), nil
}

func openGemini(e cli.Endpoint) (llm.LLM, error) {
	config := &genai.ClientConfig{APIKey: e.APIKey, HTTPOptions: genai.HTTPOptions{BaseURL: e.BaseURL}}
	if e.BaseURL != "" && e.APIKey == "" { // or the SDK would send the key of the environment there
		config.APIKey = "none"
	}
	client, err := genai.NewClient(context.Background(), config)
	if err != nil { // its text prints the configuration
		return nil, &llm.Error{Kind: llm.ErrAuth, Message: "Google's SDK found no key or project",
			Remedy: "set GEMINI_API_KEY, or GOOGLE_GENAI_USE_VERTEXAI with GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION"}
	}
	return gemini.New(gemini.Config{Client: client, Model: e.Model}), nil
}
