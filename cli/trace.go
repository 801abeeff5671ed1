package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/traceview"
)

func traceCommand() *cobra.Command {
	var format, out string
	cmd := &cobra.Command{
		Use:     "trace FILE",
		Short:   "Show a stored trace as a tree, a Mermaid diagram or a web page",
		Example: "  reason ask --strategy tot --save run.json \"…\"\n  reason trace run.json\n  reason trace run.json --out run.html",
		Args:    cobra.ExactArgs(1),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := readInput(cmd.Context(), cmd.InOrStdin(), args[0])
		if err != nil {
			return err
		}
		var trace reasoning.Trace
		if err := trace.UnmarshalJSON(data); err != nil {
			if bytes.HasPrefix(data, []byte("[")) {
				err = errors.New("it is a list, as from reason arena; take one trace out of it, for example with jq '.[0].trace'")
			}
			return usagef("%s: %w", inputName(args[0]), err)
		}
		if format == "" {
			format = map[string]string{".html": "html", ".htm": "html", ".mmd": "mermaid", ".svg": "svg", ".png": "png", ".pdf": "pdf"}[strings.ToLower(filepath.Ext(out))]
		}
		var text bytes.Buffer
		switch format {
		case "", "tree":
			fmt.Fprintln(&text, trace)
		case "mermaid":
			text.WriteString(traceview.Mermaid(&trace))
		case "html":
			err = traceview.WriteHTML(&text, &trace)
		default:
			return usagef("there is no format %q; use tree, mermaid or html", format)
		}
		switch {
		case err != nil:
		case out == "":
			_, err = io.WriteString(cmd.OutOrStdout(), textutil.Escape(text.String()))
		default:
			err = newFileWriter(cmd, "trace", args[0]).write(out, text.Bytes())
		}
		return err
	}
	cmd.Flags().StringVarP(&format, "format", "f", "", "tree, mermaid or html (default: tree, or by the ending of --out)")
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `file` to write (default: standard output)")
	return cmd
}
