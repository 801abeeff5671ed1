package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// maxExpanded is how many models are listed with each strategy. Others take them too,
// but a provider's hundreds would flood a menu.
const maxExpanded = 20

// bases returns the models without strategies, the Engine's own first, and whether
// there are no others.
func (x *exchange) bases() (names []string, complete bool, err error) {
	if x.h.Models != nil {
		return x.h.Models, true, nil
	}
	ctx, cancel := context.WithTimeout(x.r.Context(), 10*time.Second)
	defer cancel()
	names, err = llm.Models(ctx, x.h.Engine.LLM)
	own, _ := x.h.Engine.SplitModel(llm.ModelName(x.h.Engine.LLM))
	if own == "" && err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, false, err
	}
	if own != "" {
		names = append([]string{own}, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return textutil.SameModel(own, name) })...)
	}
	return names, err == nil, nil
}

// models returns each model, and after it each strategy on it.
func (x *exchange) models() ([]string, error) {
	bases, _, err := x.bases()
	var names []string
	for i, base := range bases {
		if names = append(names, base); i < maxExpanded {
			for _, strategy := range x.h.Engine.StrategyNames() {
				names = append(names, base+"+"+strategy)
			}
		}
	}
	return names, err
}

// find returns an error if name is known to be no model, with or without a strategy.
func (x *exchange) find(name string) error {
	bases, complete, _ := x.bases() // without a list, any name may be one
	model, strategy := x.h.Engine.SplitModel(name)
	if textutil.HasModel(bases, model) || model == "" && strategy != "" || !complete && model != "" && !strings.Contains(model, "+") {
		return nil
	}
	return x.h.unknownModel(name, bases)
}

func (h *Handler) unknownModel(name string, models []string) error {
	return &failure{status: http.StatusNotFound, kind: "model_not_found", message: "model '" + textutil.Line(name, 200) + "' not found; the models are " +
		textutil.Line(strings.Join(models, ", "), 500) + ", each by itself or with + and one of " + strings.Join(h.Engine.StrategyNames(), ", ")}
}

// started stands in for the dates of models, which clients insist on.
var started = time.Now().UTC().Truncate(time.Second)

type object = map[string]any

func openaiEntry(name string) object {
	return object{"id": name, "object": "model", "created": started.Unix(), "owned_by": "reasoning",
		"type": "model", "display_name": name, "created_at": started} // the last three are for Anthropic's clients
}

func openaiModels(x *exchange) error {
	names, err := x.models()
	if err != nil {
		return err
	}
	list := make([]object, len(names))
	for i, name := range names {
		list[i] = openaiEntry(name)
	}
	return x.json(http.StatusOK, object{"object": "list", "data": list, "has_more": false})
}

func openaiModel(x *exchange) error {
	name := strings.TrimPrefix(x.r.URL.Path, "/v1/models/")
	if err := x.find(name); err != nil {
		return err
	}
	return x.json(http.StatusOK, openaiEntry(name))
}

func (x *exchange) details(name string) object {
	model, strategy := x.h.Engine.SplitModel(name)
	if strategy == "" {
		model = ""
	}
	return object{"parent_model": model, "format": "", "family": "reasoning", "families": []string{"reasoning"}, "parameter_size": "", "quantization_level": ""}
}

func ollamaTags(x *exchange) error {
	names, err := x.models()
	if err != nil {
		return err
	}
	list := make([]object, len(names))
	for i, name := range names {
		digest := sha256.Sum256([]byte(name)) // "ollama list" needs one
		list[i] = object{"name": name, "model": name, "modified_at": started, "size": 0, "digest": hex.EncodeToString(digest[:]), "details": x.details(name)}
	}
	return x.json(http.StatusOK, object{"models": list})
}

// named reads a request that is only about a model.
func (x *exchange) named() (string, error) {
	var body struct{ Model, Name string }
	if err := x.read(&body); err != nil {
		return "", err
	}
	if body.Model == "" {
		body.Model = body.Name
	}
	return body.Model, x.find(body.Model)
}

func ollamaShow(x *exchange) error {
	name, err := x.named()
	if err != nil {
		return err
	}
	// What the model behind it lacks is an error when it is asked for.
	capabilities := []string{"completion", "tools", "vision"}
	if _, strategy := x.h.Engine.SplitModel(name); strategy != "" {
		capabilities = append(capabilities, "thinking")
	}
	return x.json(http.StatusOK, object{"details": x.details(name), "model_info": object{"general.architecture": "reasoning"},
		"capabilities": capabilities, "modified_at": started, "template": "", "modelfile": "", "parameters": ""})
}

// ollamaPull fetches nothing. "ollama run" tries it for a name that was not found, and
// shows its error.
func ollamaPull(x *exchange) error {
	if _, err := x.named(); err != nil {
		return err
	}
	return x.json(http.StatusOK, object{"status": "success"})
}

// ollamaVersion names the release whose clients the gateway is tested with.
func ollamaVersion(x *exchange) error { return x.json(http.StatusOK, object{"version": "0.24.0"}) }

func ollamaPs(x *exchange) error { return x.json(http.StatusOK, object{"models": []object{}}) }
