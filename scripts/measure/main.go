// Command measure prints the figures in the docs, from a folder of recorded model
// output that it replays through the Engine. docs/corpus.md describes the folder.
//
//	go -C scripts run ./measure [flags] FOLDER
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

type options struct {
	dir, only, plot string
	cheap, costly   string
	embedder        string
	trials, splits  int
	credited        bool
}

var sections = []struct {
	name string
	run  func(io.Writer, options) error
}{
	{"replies", measureReplies}, {"votes", measureVotes}, {"choice", measureChoice}, {"theory", measureTheory},
	{"chains", measureChains}, {"calibration", measureCalibration}, {"guarantee", measureGuarantee},
	{"cascade", measureCascade}, {"search", measureSearch}, {"react", measureActions},
	{"cost", measureCost}, {"classifier", measureClassifier},
}

func main() {
	var o options
	flag.StringVar(&o.only, "only", "", "print only these sections, separated by commas")
	flag.IntVar(&o.trials, "trials", 20000, "replays of each set of votes, for each rule")
	flag.IntVar(&o.splits, "splits", 200, "seeded splits of each table of models")
	flag.StringVar(&o.embedder, "embedder", "", "the classifier's embedding `model`, on the server of OLLAMA_HOST (default: none)")
	flag.StringVar(&o.plot, "plot", "", "write the plot of the stopping rules to this SVG `file`")
	flag.BoolVar(&o.credited, "credited", false, "list the replies that are credited against their publisher's verdict, and the actions that are misread")
	flag.StringVar(&o.cheap, "cheap", "gpt-35-turbo", "the cascade's first `model`")
	flag.StringVar(&o.costly, "costly", "gpt-4", "the cascade's second `model`")
	flag.Parse()
	if o.dir = flag.Arg(0); flag.NArg() != 1 || o.trials < 1 || o.splits < 1 {
		fmt.Fprintln(os.Stderr, "usage: measure [flags] FOLDER")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := run(os.Stdout, o); err != nil {
		fmt.Fprintln(os.Stderr, "measure:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, o options) error {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	wanted := names
	if o.only != "" {
		wanted = strings.Split(o.only, ",")
	}
	for _, name := range wanted {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("there is no section %q; use %s", name, strings.Join(names, ", "))
		}
		fmt.Fprintf(w, "\n## %s\n\n", name)
		if err := sections[i].run(w, o); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// header starts a Markdown table.
func header(w io.Writer, columns ...string) {
	fmt.Fprintf(w, "| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.1f%% (%d of %d)", 100*float64(part)/float64(max(1, whole)), part, whole)
}
