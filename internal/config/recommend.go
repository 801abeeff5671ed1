package config

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/connect"
)

// A Recommendation is what an evaluation changes in a file.
type Recommendation struct {
	Comment string
	Fit     *eval.Fit
	// Calibration is the name of its file, or empty.
	Calibration string
	Model       string
	// The rest came from flags.
	Tools          []string
	Instructions   string
	Effort         string
	MaxReplyTokens int
	Budget         Budget
	// Server is where Model was, if flags said so.
	Server connect.Server
}

// Recommend returns the text of f with the recommendation in it, and all else as it was.
func (f *File) Recommend(r Recommendation) ([]byte, error) {
	root := *cmp.Or(f.root, &yaml.Node{Kind: yaml.MappingNode})
	root.Content, root.HeadComment, root.Style = slices.Clone(root.Content), r.Comment, 0
	routes := []Route{
		{When: When{HasTools: new(true)}, Strategy: "react"},
		{When: When{LongDocument: new(true)}, Strategy: "recursive"},
		{When: When{HighStakes: new(true), HasTools: new(false), ShortAnswer: new(true)}, Strategy: "consistency"},
		{When: When{HighStakes: new(true), HasTools: new(false)}, Strategy: "revise"},
	}
	if r.Fit.CoversTools {
		routes = routes[1:]
	}
	for _, level := range slices.Sorted(maps.Keys(r.Fit.ByLevel)) {
		routes = append(routes, Route{When: When{Level: level}, Strategy: r.Fit.ByLevel[level]})
	}
	models := map[string]Model{}
	if maps.Copy(models, f.Models); r.Server != (connect.Server{}) && r.Model != "" {
		entry := models[r.Model]
		if entry.BaseURL, entry.Protocol, entry.APIKeyEnv = withoutSecrets(r.Server.BaseURL), r.Server.Protocol, ""; os.Getenv(r.Server.KeyVariable) != "" {
			entry.APIKeyEnv = r.Server.KeyVariable
		}
		models[r.Model] = entry
	}
	for _, member := range []struct {
		key   string
		value any
		isSet bool
	}{
		{"version", Version, true},
		{"model", r.Model, r.Model != ""},
		{"models", models, len(models) > 0},
		{"budget", r.Budget, r.Budget != Budget{}},
		{"default_tools", slices.Concat(f.DefaultTools, r.Tools), len(f.DefaultTools)+len(r.Tools) > 0},
		{"instructions", cmp.Or(r.Instructions, f.Instructions), r.Instructions+f.Instructions != ""},
		{"effort", cmp.Or(r.Effort, f.Effort), r.Effort+f.Effort != ""},
		{"max_reply_tokens", cmp.Or(r.MaxReplyTokens, f.MaxReplyTokens), r.MaxReplyTokens != 0 || f.MaxReplyTokens != 0},
		{"classifier", "rules", true},
		{"routes", append(routes, Route{Strategy: r.Fit.Strategy}), true},
		{"calibration", r.Calibration, r.Calibration != ""},
	} {
		value := &yaml.Node{}
		if err := value.Encode(member.value); err != nil {
			return nil, err
		}
		at := 0
		for at < len(root.Content) && root.Content[at].Value != member.key {
			at += 2
		}
		if at == len(root.Content) {
			root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: member.key}, nil)
		}
		if root.Content[at+1] = value; !member.isSet {
			root.Content = slices.Delete(root.Content, at, at+2)
		}
	}
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	err := cmp.Or(enc.Encode(&root), enc.Close())
	return out.Bytes(), err
}

var secrets = regexp.MustCompile(`[^/@]*@|\?.*`)

// withoutSecrets drops the parts of an address that may hold a key.
func withoutSecrets(address string) string { return secrets.ReplaceAllString(address, "") }
