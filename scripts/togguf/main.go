// Command togguf writes the weights of SmolLM3 as a GGUF file of about four bits a
// weight. Ollama cannot import that architecture from safetensors, and this way building
// the local model needs Go and nothing from Python.
//
//	togguf FOLDER OUT.gguf
//
// The folder has config.json, tokenizer.json and the safetensors files.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: togguf FOLDER OUT.gguf")
		os.Exit(2)
	}
	if err := convert(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "togguf:", err)
		os.Exit(1)
	}
}

func convert(folder, to string) error {
	var config config
	var tokenizer tokenizer
	if err := errors.Join(readJSON(folder, "config.json", &config), readJSON(folder, "tokenizer.json", &tokenizer)); err != nil {
		return err
	}
	stored, err := listWeights(folder)
	if err != nil {
		return err
	}
	tensors := make([]tensor, len(stored))
	for i, w := range stored {
		if tensors[i], err = config.tensorOf(w); err != nil {
			return err
		}
	}

	out, err := os.Create(to)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	err = writeGGUF(buffered, append(config.metadata(), tokenizer.metadata(config)...), tensors)
	return errors.Join(err, buffered.Flush(), out.Close())
}

func readJSON(folder, name string, v any) error {
	data, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w; download it again", name, err)
	}
	return nil
}
