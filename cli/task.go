package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/llm"
)

// taskFlags describe one question.
type taskFlags struct {
	document, format string
	images, passages []string
}

const formatHelp = "what an answer must be: number, yesno, code, text, options with commas between them, or any: and such options for a set"

func (t *taskFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&t.document, "document", "d", "", "a text `file` that the question is about, or - for standard input")
	cmd.Flags().StringArrayVar(&t.images, "image", nil, "an image `file` that goes with the question; may be repeated")
	cmd.Flags().StringArrayVar(&t.passages, "passages", nil, passagesHelp)
	cmd.Flags().StringVarP(&t.format, "format", "f", "", formatHelp)
}

// task makes a task of the arguments, or else of standard input.
func (t *taskFlags) task(ctx context.Context, stdin io.Reader, args []string) (task reasoning.Task, err error) {
	if task.Question = strings.Join(args, " "); task.Question == "-" || len(args) == 0 && !isTerminal(stdin) {
		if t.document == "-" {
			return task, usagef("standard input cannot be both the question and the document; give the question as an argument")
		}
		if task.Question, err = readText(ctx, stdin, "-", true); err != nil {
			return task, err
		}
	}
	if task.Question = strings.TrimSpace(task.Question); task.Question == "" {
		return task, usagef("there is no question; give it as an argument, or on standard input")
	}
	return task, t.fill(ctx, stdin, &task)
}

func (t *taskFlags) fill(ctx context.Context, stdin io.Reader, task *reasoning.Task) (err error) {
	if t.document != "" {
		if task.Document, err = readText(ctx, stdin, t.document, false); err != nil {
			return err
		}
	}
	for _, path := range t.images {
		data, err := readInput(ctx, stdin, path)
		if err != nil {
			return err
		}
		task.Images = append(task.Images, llm.Image{Data: data})
	}
	if task.Passages, err = readPassages(ctx, t.passages); err != nil {
		return err
	}
	task.Format, err = parseFormat(t.format)
	return err
}

// paths returns those of the files that the flags name.
func (t *taskFlags) paths() []string {
	paths := append([]string{t.document}, t.images...)
	for _, path := range t.passages {
		files, _ := filesAt(path) // they have been read
		paths = append(paths, files...)
	}
	return paths
}

func parseFormat(name string) (reasoning.Format, error) {
	list, isSet := strings.CutPrefix(name, "any:")
	switch options := trimmed(strings.Split(list, ",")); {
	case isSet:
		return reasoning.AnyOf(options...), nil
	case len(options) > 1:
		return reasoning.OneOf(options...), nil
	case name == "number":
		return reasoning.Number, nil
	case name == "yesno":
		return reasoning.YesNo, nil
	case name == "code":
		return reasoning.Code(""), nil
	case name == "" || name == "text":
		return reasoning.Format{}, nil
	}
	return reasoning.Format{}, usagef("--format is %q; it says %s", name, formatHelp)
}

const maxInput = 256 << 20

// readInput reads a file, or standard input for "-".
func readInput(ctx context.Context, stdin io.Reader, path string) ([]byte, error) {
	from := stdin
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, usageError(err)
		}
		defer f.Close()
		from = f
	}
	data, err := await(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(from, maxInput+1)) })
	if len(data) > maxInput {
		err = fmt.Errorf("%s is over %d MiB; split it", inputName(path), maxInput>>20)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return data, usageError(err)
}

func readText(ctx context.Context, stdin io.Reader, path string, emptyIsFine bool) (string, error) {
	data, err := readInput(ctx, stdin, path)
	if err != nil {
		return "", err
	}
	text, err := files.DecodeText(data)
	if errors.Is(err, files.ErrEmpty) && emptyIsFine {
		return "", nil
	}
	if err != nil {
		return "", usagef("%s: %w", inputName(path), err)
	}
	return text, nil
}

func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}
