package config

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"

	"go.yaml.in/yaml/v3"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/connect"
)

// A Recommendation is what an evaluation or a tuning changes in a file.
type Recommendation struct {
	Comment string
	// Fit is an evaluation's, and Calibration the name of its file, or empty.
	Fit         *eval.Fit
	Calibration string
	// Tuning is the name of a tuning's file, in place of those. TuningHasRoutes drops the file's
	// routes and calibration, and TuningHasThreshold its threshold.
	Tuning             string
	TuningHasRoutes    bool
	TuningHasThreshold bool
	Model              string
	// OtherModels are those that the tuning calls too.
	OtherModels []string
	// The rest came from flags.
	Tools          []string
	Instructions   string
	Effort         string
	MaxReplyTokens int
	Budget         Budget
	// Server is where Model was, if the file alone would not lead there.
	Server connect.Server
}

// generatedMark begins the comment of each Recommendation, as it has in every release.
const generatedMark = "Written by reason "

// A member is a key of the file with its new value. One that is not set is removed.
type member struct {
	key   string
	value any
	isSet bool
}

// Recommend returns the text of f with the recommendation in it, and all else as it was.
func (f *File) Recommend(r Recommendation) ([]byte, error) {
	root := *cmp.Or(f.root, &yaml.Node{Kind: yaml.MappingNode})
	root.Content, root.HeadComment, root.Style = slices.Clone(root.Content), r.Comment, 0
	if len(root.Content) > 0 && strings.Contains(root.Content[0].HeadComment, generatedMark) {
		first := *root.Content[0]
		first.HeadComment = "" // its figures are of an earlier run
		root.Content[0] = &first
	}
	members := f.settingsOf(r)
	if r.Fit != nil {
		members = append(members, f.membersOfFit(r)...)
	} else {
		members = append(members, f.membersOfTuning(r)...)
	}
	for _, m := range members {
		if err := setMember(&root, m); err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	err := cmp.Or(enc.Encode(&root), enc.Close())
	return out.Bytes(), err
}

func (f *File) settingsOf(r Recommendation) []member {
	models := map[string]Model{}
	maps.Copy(models, f.Models)
	for _, name := range append([]string{r.Model}, r.OtherModels...) {
		entry := models[name]
		hasOwnServer := entry.BaseURL+entry.Protocol+entry.APIKeyEnv != ""
		if r.Server == (connect.Server{}) || name == "" || hasOwnServer && name != r.Model {
			continue
		}
		entry.BaseURL, entry.Protocol, entry.APIKeyEnv = withoutSecrets(r.Server.BaseURL), r.Server.Protocol, ""
		if os.Getenv(r.Server.KeyVariable) != "" {
			entry.APIKeyEnv = r.Server.KeyVariable
		}
		models[name] = entry
	}
	return []member{
		{"version", Version, true},
		{"model", r.Model, r.Model != ""},
		{key: "defaults"},
		{"models", models, len(models) > 0},
		{"budget", r.Budget, r.Budget != Budget{}},
		{"default_tools", slices.Concat(f.DefaultTools, r.Tools), len(f.DefaultTools)+len(r.Tools) > 0},
		{"instructions", cmp.Or(r.Instructions, f.Instructions), r.Instructions+f.Instructions != ""},
		{"effort", cmp.Or(r.Effort, f.Effort), r.Effort+f.Effort != ""},
		{"max_reply_tokens", cmp.Or(r.MaxReplyTokens, f.MaxReplyTokens), r.MaxReplyTokens != 0 || f.MaxReplyTokens != 0},
	}
}

func (f *File) membersOfFit(r Recommendation) []member {
	routes := []Route{
		{When: When{HasTools: new(true)}, Strategy: "react"},
		{When: When{LongDocument: new(true)}, Strategy: "recursive"},
		{When: When{HighStakes: new(true), HasTools: new(false), ShortAnswer: new(true)}, Strategy: "consistency"},
		{When: When{HighStakes: new(true), HasTools: new(false)}, Strategy: "revise"},
		{When: When{AsksForText: new(true), HasTools: new(false)}, Strategy: "bare"},
	}
	if r.Fit.CoversTools {
		routes = routes[1:]
	}
	for _, level := range slices.Sorted(maps.Keys(r.Fit.ByLevel)) {
		routes = append(routes, Route{When: When{Level: level}, Strategy: r.Fit.ByLevel[level]})
	}
	promise := cmp.Or(r.Fit.Promise, &eval.Promise{})
	answer := f.Answer
	if asked := r.Fit.Answer; r.Fit.Promise != nil {
		answer = Answer{Labels: asked.Labels, Several: asked.Several, Number: asked.Number, YesNo: asked.YesNo, Schema: string(asked.Schema)}
	}
	return []member{
		{"classifier", "rules", true},
		{"routes", append(routes, Route{Strategy: r.Fit.Strategy}), true},
		{"calibration", r.Calibration, r.Calibration != ""},
		{"min_confidence", promise.MinConfidence, promise.MinConfidence > 0},
		{"measured_with", Conditions(r.Fit.Conditions), true},
		{"answer", answer, !reflect.ValueOf(answer).IsZero()},
		f.movedPath("tuning", f.Tuning),
	}
}

func (f *File) membersOfTuning(r Recommendation) []member {
	members := []member{{"tuning", r.Tuning, true}, {key: "instructions"}, {key: "answer"}, {key: "embedding_model"}}
	if r.TuningHasRoutes {
		members = append(members, member{key: "routes"}, member{key: "calibration"})
	} else {
		members = append(members, f.movedPath("calibration", f.Calibration))
	}
	if r.TuningHasThreshold || f.MinConfidence == 0 {
		members = append(members, member{key: "min_confidence"}, member{key: "measured_with"})
	}
	return members
}

// movedPath names a file of f's so that it is found from another folder.
func (f *File) movedPath(key, path string) member {
	absolute, _ := filepath.Abs(f.resolve(path)) // it has been read from there
	return member{key, absolute, path != ""}
}

func setMember(root *yaml.Node, m member) error {
	at := 0
	for at < len(root.Content) && root.Content[at].Value != m.key {
		at += 2
	}
	if at == len(root.Content) {
		root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: m.key}, nil)
	}
	if !m.isSet {
		root.Content = slices.Delete(root.Content, at, at+2)
		return nil
	}
	root.Content[at+1] = &yaml.Node{}
	return root.Content[at+1].Encode(m.value)
}

var secrets = lazy.Regexp(`[^/@]*@|\?.*`)

// withoutSecrets drops the parts of an address that may hold a key.
func withoutSecrets(address string) string { return secrets().ReplaceAllString(address, "") }
