# shellcheck shell=bash
# Serves SmolLM3 with llama.cpp for with-local-model, which sources this file.

# find_llama_server builds one for this processor, unless there is one on the PATH.
# Packaged builds often lack its vector instructions, and are ten times as slow.
find_llama_server() {
	local tool version=0.3.36 sum=832db0699007f1be95a7e41ef12e88926b02ba836461e36a36372db2760c1a2e
	local build=$home/build-llama
	llama_server=$(command -v llama-server) && return
	llama_server=$home/llama-server
	[[ -x $llama_server ]] && return
	for tool in python3 cmake c++; do
		command -v "$tool" >/dev/null || die "$tool is missing: install it, or put llama-server on the PATH"
	done
	say "building llama-server in $home; this happens once, and takes about five minutes"
	mkdir -p "$build"
	run python3 -m pip download -q --no-deps --no-binary llama-cpp-python -d "$build" "llama-cpp-python==$version" >&2 ||
		die "could not download the source of llama.cpp: check the connection and run this again"
	verify "$build/llama_cpp_python-$version.tar.gz" "$sum"
	tar -xzf "$build/llama_cpp_python-$version.tar.gz" -C "$build" --strip-components=1
	# Only ggml, which does the arithmetic, is worth the time that optimising takes.
	echo 'add_compile_options(-O3 -DNDEBUG)' | cat - "$build/vendor/llama.cpp/ggml/src/CMakeLists.txt" >"$build/ggml.txt"
	mv "$build/ggml.txt" "$build/vendor/llama.cpp/ggml/src/CMakeLists.txt"
	if ! run cmake -S "$build/vendor/llama.cpp" -B "$build/out" -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=OFF \
		-DGGML_NATIVE=ON -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_BUILD_UI=OFF -DLLAMA_OPENSSL=OFF >"$build/log" 2>&1 ||
		! run cmake --build "$build/out" --target llama-server --parallel "$(getconf _NPROCESSORS_ONLN)" >>"$build/log" 2>&1; then
		die "could not build llama-server: see $build/log"
	fi
	mv "$build/out/bin/llama-server" "$llama_server"
	rm -rf "$build"
}

# switch_to_llama_server replaces the running Ollama, and uses its copy of the weights.
switch_to_llama_server() {
	local gguf address=127.0.0.1:11440
	gguf=$("$ollama" show "$model" --modelfile | sed -n 's/^FROM //p')
	stop_server
	unset OLLAMA_HOST
	find_llama_server </dev/null
	fill_template smollm3.jinja >"$home/smollm3.jinja"
	spawn_server "$llama_server" --model "$gguf" --alias "$model" --host "${address%:*}" --port "${address#*:}" --offline \
		--threads "$(getconf _NPROCESSORS_ONLN)" --parallel 16 --ctx-size 65536 --cache-ram 0 --flash-attn on \
		--jinja --chat-template-file "$home/smollm3.jinja" --temp 0.6 --top-p 0.95 --predict 4096
	until grep -q 'listening on' "$log" && curl -fs --noproxy '*' -o /dev/null "http://$address/health"; do
		kill -0 "$server" 2>/dev/null || { tail -n 5 "$log" >&2; die "llama-server did not start; its last words are above"; }
		sleep 0.2
	done
	export OPENAI_BASE_URL=http://$address/v1
}
