package openai

import (
	"cmp"

	"github.com/reasoning/reasoning/llm"
)

type inputDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
}

type outputDetails struct {
	Thinking int `json:"reasoning_tokens"`
}

type responseUsage struct {
	Input         int           `json:"input_tokens"`
	Output        int           `json:"output_tokens"`
	InputDetails  inputDetails  `json:"input_tokens_details"`
	OutputDetails outputDetails `json:"output_tokens_details"`
}

func (u *responseUsage) counts() llm.Usage {
	return llm.Usage{
		InputTokens:      u.Input,
		OutputTokens:     u.Output,
		CachedTokens:     u.InputDetails.Cached,
		CacheWriteTokens: u.InputDetails.CacheWrite,
		ThinkingTokens:   u.OutputDetails.Thinking,
		Reported:         true,
	}
}

type chatUsage struct {
	Input         int           `json:"prompt_tokens"`
	Output        int           `json:"completion_tokens"`
	Total         int           `json:"total_tokens"`
	InputDetails  inputDetails  `json:"prompt_tokens_details"`
	OutputDetails outputDetails `json:"completion_tokens_details"`

	AnthropicCached     int `json:"cache_read_input_tokens"`
	AnthropicCacheWrite int `json:"cache_creation_input_tokens"`
	DeepSeekCached      int `json:"prompt_cache_hit_tokens"`
}

func (u *chatUsage) counts() llm.Usage {
	counts := llm.Usage{
		InputTokens:      u.Input,
		OutputTokens:     u.Output,
		CachedTokens:     cmp.Or(u.InputDetails.Cached, u.AnthropicCached, u.DeepSeekCached),
		CacheWriteTokens: cmp.Or(u.InputDetails.CacheWrite, u.AnthropicCacheWrite),
		ThinkingTokens:   u.OutputDetails.Thinking,
		Reported:         true,
	}
	if inCache := counts.CachedTokens + counts.CacheWriteTokens; inCache > u.Input { // so the server counts them apart
		counts.InputTokens += inCache
	}
	// Gemini bills thinking as output, but counts it only in the total.
	if hidden := u.Total - counts.InputTokens - u.Output; hidden > 0 && u.Input > 0 {
		counts.OutputTokens += hidden
		counts.ThinkingTokens = max(counts.ThinkingTokens, hidden)
	}
	return counts
}
