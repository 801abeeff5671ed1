# shellcheck shell=bash
# Builds SmolLM2 for with-local-model, which sources this file.

# tokenizer_is_right sends a line that SmolLM2's own tokenizer makes 14 tokens of,
# and the wrong pre-tokenizer more.
tokenizer_is_right() {
	local reply line="Pay (\$7) for {\\\"id\\\": \\\"A-1\\\"}."
	reply=$(curl -fsS --noproxy '*' "$OLLAMA_HOST/api/generate" -d '{"model": "'"$1"'", "prompt": "'"$line"'",
		"raw": true, "stream": false, "keep_alive": 0, "options": {"num_predict": 1}}')
	[[ $reply == *'"prompt_eval_count":14'[,\}]* ]]
}

# build_smollm2 SIZE SHA256
build_smollm2() {
	local size=$1 file blob quantize=''
	local repository=SmolLM2-$size-Instruct
	say "1/3 downloading"
	for file in config.json generation_config.json tokenizer.json tokenizer_config.json \
		special_tokens_map.json vocab.json merges.txt; do
		download "$repository" "$file"
	done
	download "$repository" model.safetensors "$2"

	say "2/3 importing (up to a few minutes)"
	[[ $size == 135M ]] || quantize=--quantize=q8_0
	echo 'FROM ./weights' >"$work/Modelfile"
	has_model "$model-import" || create "$model-import" -f "$work/Modelfile" ${quantize:+"$quantize"}

	# Two defaults spoil answers in silence. The import names the wrong
	# pre-tokenizer, which garbles quotes, $ and JSON; and the repeat penalty
	# punishes a model for copying a number from one step to the next.
	say "3/3 mending the tokenizer"
	"$ollama" show "$model-import" --modelfile >"$work/imported"
	blob=$(sed -n 's/^FROM //p' "$work/imported")
	run go -C "$root/scripts" run ./settokenizer smollm "$blob" "$work/mended.gguf"
	{
		sed 's|^FROM .*|FROM ./mended.gguf|' "$work/imported"
		printf 'PARAMETER %s\n' 'repeat_penalty 1' 'num_predict 400' 'num_ctx 4096'
	} >"$work/Modelfile"
	create "$model-unchecked" -f "$work/Modelfile"
	tokenizer_is_right "$model-unchecked" ||
		die "this Ollama splits text wrongly for SmolLM2: set LOCAL_MODEL to a model from 'ollama pull' instead"
	"$ollama" cp "$model-unchecked" "$model" >/dev/null
	"$ollama" rm "$model-unchecked" "$model-import" >/dev/null 2>&1
}
