package gemini

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"mime"
	"path"
	"strings"

	"google.golang.org/genai"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// maxStops is how many stop strings the API takes.
const maxStops = 5

func encode(req llm.Request, ws wire.Workarounds) ([]*genai.Content, *genai.GenerateContentConfig, error) {
	config := &genai.GenerateContentConfig{
		HTTPOptions:     &genai.HTTPOptions{RetryOptions: &genai.HTTPRetryOptions{Attempts: new(int32(1))}},
		Temperature:     narrow(req.Temperature),
		TopP:            narrow(req.TopP),
		MaxOutputTokens: int32(min(req.MaxTokens, math.MaxInt32)),
		StopSequences:   ws.Stops(req, maxStops),
	}
	config.ThinkingConfig, _ = thinking(req.Effort, ws)
	if req.Seed != nil {
		config.Seed = new(int32(*req.Seed % math.MaxInt32))
	}
	options := maps.Clone(req.Options)
	delete(options, wire.ParallelCalls)
	if len(options) > 0 {
		config.HTTPOptions.ExtraBody = map[string]any{"generationConfig": options}
	}
	messages := wire.WithOneSystemPrompt(req.Messages)
	if len(req.Schema) > 0 && !ws.Has(wire.NoSchema) {
		config.ResponseMIMEType = "application/json"
		if !schema.IsAnyObject(req.Schema) {
			config.ResponseJsonSchema = schema.ForGemini(req.Schema)
		}
	} else if len(req.Schema) > 0 {
		messages = wire.WithSchemaPrompt(messages, req.Schema)
	}
	setTools(config, req)

	system, contents := contentsOf(messages)
	if len(contents) == 0 {
		return nil, nil, wire.BadRequest("it has no message but a system prompt, or only empty ones", "add one of the user's")
	}
	if system != nil {
		config.SystemInstruction = &genai.Content{Parts: system}
	}
	return contents, config, nil
}

func narrow(value *float64) *float32 {
	if value == nil {
		return nil
	}
	return new(float32(*value))
}

// functionName returns a tool's name as Gemini takes it, which is with a letter or "_" first.
func functionName(name string) string {
	if strings.IndexAny(name, "0123456789-") == 0 {
		return "_" + name
	}
	return name
}

func setTools(config *genai.GenerateContentConfig, req llm.Request) {
	if len(req.Tools) == 0 {
		return
	}
	tool := &genai.Tool{}
	for _, t := range req.Tools {
		declaration := &genai.FunctionDeclaration{Name: functionName(t.Name), Description: t.Description, ParametersJsonSchema: schema.ForGemini(wire.Parameters(t))}
		tool.FunctionDeclarations = append(tool.FunctionDeclarations, declaration)
	}
	config.Tools = []*genai.Tool{tool}

	choice := &genai.FunctionCallingConfig{Mode: genai.FunctionCallingConfigModeAny}
	switch req.ToolChoice {
	case "":
		return
	case "none":
		choice.Mode = genai.FunctionCallingConfigModeNone
	case "required":
	default:
		choice.AllowedFunctionNames = []string{functionName(req.ToolChoice)}
	}
	config.ToolConfig = &genai.ToolConfig{FunctionCallingConfig: choice}
}

// contentsOf joins messages of one side, as the results of parallel calls must be.
func contentsOf(messages []llm.Message) (system []*genai.Part, contents []*genai.Content) {
	calls := map[string]*genai.FunctionCall{} // by our IDs
	for _, m := range messages {
		role, parts := genai.RoleUser, partsOf(m, calls)
		if m.Role == llm.RoleAssistant {
			role = genai.RoleModel
		}
		switch last := len(contents) - 1; {
		case m.Role == llm.RoleSystem:
			system = append(system, parts...)
		case len(parts) == 0:
		case last >= 0 && contents[last].Role == role && isResult(contents[last].Parts[0]) == isResult(parts[0]):
			contents[last].Parts = append(contents[last].Parts, parts...)
		default:
			contents = append(contents, &genai.Content{Role: role, Parts: parts})
		}
	}
	return system, contents
}

func isResult(part *genai.Part) bool { return part.FunctionResponse != nil }

// unsigned is what Gemini accepts for a call that another model made.
var unsigned = []byte("skip_thought_signature_validator")

func partsOf(m llm.Message, calls map[string]*genai.FunctionCall) (parts []*genai.Part) {
	switch {
	case m.Role == llm.RoleTool:
		call := cmp.Or(calls[m.ToolCallID], &genai.FunctionCall{Name: "unknown"})
		result := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"output": m.Content}}
		parts = append(parts, &genai.Part{FunctionResponse: result})
	case m.Content != "":
		parts = append(parts, &genai.Part{Text: m.Content, ThoughtSignature: open(m.Provider).Signature})
	}
	for _, im := range m.Images {
		parts = append(parts, imagePart(wire.Unpacked(im)))
	}
	for i, call := range m.ToolCalls {
		p := open(call.Provider)
		if p.Signature == nil && i == 0 { // of parallel calls, only the first is signed
			p.Signature = unsigned
		}
		calls[call.ID] = &genai.FunctionCall{ID: p.ID, Name: functionName(call.Name)}
		_ = json.Unmarshal(wire.ArgumentObject(call), &calls[call.ID].Args) // it is an object
		parts = append(parts, &genai.Part{FunctionCall: calls[call.ID], ThoughtSignature: p.Signature})
	}
	return parts
}

func imagePart(im llm.Image) *genai.Part {
	if len(im.Data) > 0 {
		return genai.NewPartFromBytes(im.Data, wire.ImageType(im))
	}
	address, _, _ := strings.Cut(im.URL, "?")
	return genai.NewPartFromURI(im.URL, cmp.Or(im.MediaType, mime.TypeByExtension(path.Ext(address)), "image/jpeg"))
}
