package gateway

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"net/http"

	"github.com/reasoning/reasoning/llm"
)

// An embeddingsRequest is one to /v1/embeddings or /api/embed.
type embeddingsRequest struct {
	Model      string
	Input      json.RawMessage
	Dimensions wholeNumber
	Encoding   string `json:"encoding_format"`
}

// maxEmbeddingInputs is OpenAI's limit.
const maxEmbeddingInputs = 2048

// embed returns the vectors that a request asks for. Their usage is an estimate.
func (x *exchange) embed(in *embeddingsRequest) ([][]float32, error) {
	if err := x.read(in); err != nil {
		return nil, err
	}
	var texts stringList
	switch err := json.Unmarshal(in.Input, &texts); {
	case err != nil || len(texts) == 0 || len(texts) > maxEmbeddingInputs:
		return nil, badRequest("input must be a string or a list of up to %d; send text, and not tokens", maxEmbeddingInputs)
	case in.Model == "":
		return nil, badRequest("model is missing; name an embedding model")
	case in.Encoding != "" && in.Encoding != "float" && in.Encoding != "base64":
		return nil, badRequest("encoding_format must be float or base64")
	}
	req := llm.Request{Model: in.Model}
	if err := cmp.Or(x.h.hold(&req), x.checkContent(&req)); err != nil {
		return nil, err
	}
	var embedder llm.Embedder
	if x.h.Embedder != nil {
		embedder = x.h.Embedder(in.Model)
	}
	if embedder == nil {
		return nil, refuse(http.StatusNotFound, "the gateway has no such embedding model; that takes a server with the protocol openai or ollama (Handler.Embedder)")
	}
	x.model, x.resp.Usage.InputTokens = in.Model, estimateTokens(texts...)
	vectors, err := embedder.Embed(x.r.Context(), texts)
	if err == nil && in.Dimensions != 0 && len(vectors) > 0 && int(in.Dimensions) != len(vectors[0]) {
		return nil, badRequest("the gateway cannot honour dimensions, and this model's vectors have %d; leave it out", len(vectors[0]))
	}
	return vectors, err
}

func ollamaEmbed(x *exchange) error {
	vectors, err := x.embed(&embeddingsRequest{})
	if err != nil {
		return err
	}
	return x.json(http.StatusOK, object{"model": x.model, "embeddings": vectors})
}

func openaiEmbeddings(x *exchange) error {
	var in embeddingsRequest
	vectors, err := x.embed(&in)
	if err != nil {
		return err
	}
	data := make([]object, len(vectors))
	for i, vector := range vectors {
		data[i] = object{"object": "embedding", "index": i, "embedding": vector}
		if in.Encoding == "base64" { // which is how JSON has bytes
			data[i]["embedding"], _ = binary.Append(nil, binary.LittleEndian, vector) // floats have a fixed size
		}
	}
	tokens := x.resp.Usage.InputTokens
	usage := object{"prompt_tokens": tokens, "total_tokens": tokens, "estimated": true}
	return x.json(http.StatusOK, object{"object": "list", "model": x.model, "data": data, "usage": usage})
}
