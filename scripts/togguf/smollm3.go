package main

import (
	"fmt"
	"slices"
	"strings"
)

// This file is what GGUF expects of the architecture "smollm3".

type config struct {
	Layers      uint32  `json:"num_hidden_layers"`
	Context     uint32  `json:"max_position_embeddings"`
	Width       uint32  `json:"hidden_size"`
	FeedForward uint32  `json:"intermediate_size"`
	Heads       uint32  `json:"num_attention_heads"`
	KeyHeads    uint32  `json:"num_key_value_heads"`
	RopeTheta   float32 `json:"rope_theta"`
	Epsilon     float32 `json:"rms_norm_eps"`
	Vocabulary  uint32  `json:"vocab_size"`
	FirstToken  uint32  `json:"bos_token_id"`
	LastToken   uint32  `json:"eos_token_id"`
}

func (c config) metadata() []keyValue {
	return []keyValue{
		{"general.architecture", "smollm3"},
		{"general.file_type", uint32(2)}, // mostly Q4_0
		{"smollm3.block_count", c.Layers},
		{"smollm3.context_length", c.Context},
		{"smollm3.embedding_length", c.Width},
		{"smollm3.feed_forward_length", c.FeedForward},
		{"smollm3.vocab_size", c.Vocabulary},
		{"smollm3.attention.head_count", c.Heads},
		{"smollm3.attention.head_count_kv", c.KeyHeads},
		{"smollm3.attention.layer_norm_rms_epsilon", c.Epsilon},
		{"smollm3.rope.freq_base", c.RopeTheta},
		{"smollm3.rope.dimension_count", c.Width / c.Heads},
	}
}

type tokenizer struct {
	Model struct {
		Vocab  map[string]int
		Merges [][]string
	}
	Added []struct {
		ID      int
		Content string
		Special bool
	} `json:"added_tokens"`
}

func (t tokenizer) metadata(c config) []keyValue {
	const normal, control, userDefined = 1, 3, 4
	texts, kinds := make([]string, c.Vocabulary), make([]int32, c.Vocabulary)
	for text, id := range t.Model.Vocab {
		texts[id], kinds[id] = text, normal
	}
	for _, added := range t.Added {
		texts[added.ID], kinds[added.ID] = added.Content, userDefined
		if added.Special {
			kinds[added.ID] = control
		}
	}
	merges := make([]string, len(t.Model.Merges))
	for i, pair := range t.Model.Merges {
		merges[i] = strings.Join(pair, " ")
	}
	return []keyValue{
		{"tokenizer.ggml.model", "gpt2"},
		{"tokenizer.ggml.pre", "llama-bpe"},
		{"tokenizer.ggml.tokens", texts},
		{"tokenizer.ggml.token_type", kinds},
		{"tokenizer.ggml.merges", merges},
		{"tokenizer.ggml.bos_token_id", c.FirstToken},
		{"tokenizer.ggml.eos_token_id", c.LastToken},
		{"tokenizer.ggml.add_bos_token", false},
	}
}

var ggufNames = strings.NewReplacer(
	"model.embed_tokens", "token_embd", "model.norm", "output_norm", "model.layers", "blk",
	"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
	"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v",
	"self_attn.o_proj", "attn_output", "mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down",
)

func (c config) tensorOf(w weight) (tensor, error) {
	t := tensor{name: ggufNames.Replace(w.name), shape: slices.Clone(w.Shape), encoding: q4, values: w.values}
	slices.Reverse(t.shape)
	switch {
	case t.name == w.name:
		return t, fmt.Errorf("%s is no weight of SmolLM3", w.name)
	case len(w.Shape) == 1:
		t.encoding = f32
	case t.name == "token_embd.weight": // it is the output layer too, where four bits would cost the most
		t.encoding = q8
	case strings.Contains(t.name, "attn_q.") || strings.Contains(t.name, "attn_k."):
		t.values = func() ([]float32, error) {
			values, err := w.values()
			return pairRotaryRows(values, int(w.Shape[1]), int(c.Width/c.Heads)), err
		}
	}
	return t, nil
}

// pairRotaryRows reorders the rows of each head. A rotary embedding turns two of them
// together, which lie half a head apart in safetensors, and side by side in GGUF.
func pairRotaryRows(values []float32, rowSize, headRows int) []float32 {
	paired := make([]float32, 0, len(values))
	for head := range slices.Chunk(values, rowSize*headRows) {
		first, second := head[:len(head)/2], head[len(head)/2:]
		for at := 0; at < len(first); at += rowSize {
			paired = append(paired, first[at:at+rowSize]...)
			paired = append(paired, second[at:at+rowSize]...)
		}
	}
	return paired
}
