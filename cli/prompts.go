package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/prompt"
)

func (c *common) prompts() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "prompts [NAME...]",
		Short: "Print the prompts, as the configuration file takes them",
		Long: "Print the prompts in use, as the configuration file takes them. A name such as\n" +
			"reflection stands for all that start with it and a dot too.",
		Example: "  reason prompts\n  reason prompts cot reflection.critique > prompts.yaml",
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		file, err := c.loadFile()
		if err != nil {
			return err
		}
		if err := file.CheckPrompts(); err != nil {
			return usageError(err)
		}
		prompts := reasoning.DefaultPrompts()
		for name, text := range file.Prompts {
			if !prompt.Retired(name) {
				prompts[name] = text
			}
		}
		if len(names) > 0 {
			if prompts, err = selectPrompts(prompts, names); err != nil {
				return err
			}
		}

		s := newScreen(cmd)
		for _, notice := range file.Notices() {
			s.warnf("%s", notice)
		}
		if asJSON {
			return s.json(prompts)
		}
		var text strings.Builder
		enc := yaml.NewEncoder(&text)
		enc.SetIndent(2)
		if err := enc.Encode(map[string]any{"prompts": prompts}); err != nil {
			return err
		}
		s.write(s.out, text.String())
		return nil
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print them as one JSON object")
	return cmd
}

func selectPrompts(all map[string]string, names []string) (map[string]string, error) {
	selected := map[string]string{}
	for _, wanted := range names {
		found := false
		for name, text := range all {
			if name == wanted || strings.HasPrefix(name, wanted+".") {
				selected[name] = text
				found = true
			}
		}
		if !found {
			return nil, usagef("there is no prompt named %q; use one of %s", wanted, listNames(all))
		}
	}
	return selected, nil
}

func listNames(prompts map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(prompts)), ", ")
}
