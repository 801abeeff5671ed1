# shellcheck shell=bash
# Builds SmolLM3 for with-local-model, which sources this file.

# fill_template FILE prints one of our chat templates with the instructions for thinking
# that the model was trained with, which come from its own template.
fill_template() {
	local text
	text=$(<"$root/scripts/local-model/$1")
	printf '%s' "${text//@THINKING@/"$(<"$home/smollm3-thinking.txt")"}"
}

build_smollm3() {
	local sum file
	say "1/3 downloading"
	while read -r sum file; do
		download SmolLM3-3B "$file" "$sum" </dev/null
	done <<'END'
c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1 config.json
7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005 tokenizer.json
a67c8ce5792ac7cabbdd2c00d55bcea8e5f634408502ac27473e5a02366cab39 chat_template.jinja
e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd model-00001-of-00002.safetensors
6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43 model-00002-of-00002.safetensors
END
	sed -n 's/.*\(Your role as an assistant.*\)\\n\\n".*/\1/p' "$weights/chat_template.jinja" >"$home/smollm3-thinking.txt"

	say "2/3 converting to four bits a weight (about a minute)"
	run go -C "$root/scripts" run ./togguf "$weights" "$work/model.gguf" ||
		die "could not convert the weights: check that $home has 13 GB free, and run this again"

	say "3/3 importing"
	{
		printf 'FROM ./model.gguf\nTEMPLATE """%s"""\n' "$(fill_template smollm3.gotmpl)"
		printf 'PARAMETER %s\n' 'repeat_penalty 1' 'temperature 0.6' 'top_p 0.95' 'num_predict 4096' 'num_ctx 8192'
	} >"$work/Modelfile"
	create "$model" -f "$work/Modelfile"
}
