package schema

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFind(t *testing.T) {
	for reply, want := range map[string]string{
		`<think>{"n":1}?</think>{"n":2}`:           `{"n":2}`,
		"Sure [1]:\n```json\n{\"n\": 2}\n``` [3]":  `{"n":2}`,
		`Like {"n":1}, so {"n":{"m":"}"}}`:         `{"n":{"m":"}"}}`,
		"{n: None, 'it': 'a \"b\"\nc', x: [1,2,]}": `{"n":null,"it":"a \"b\"\u000ac","x":[1,2]}`,
		`see {"m": "\(x\)", "n": -1.5e3}`:          `{"m":"\\(x\\)","n":-1.5e3}`,
		`Take {x} and ["a"]`:                       `["a"]`,
		`{"n": 1 2}`:                               "",
		`{"parts": [{"n":1}, {"n":`:                "",
		"no JSON":                                  "",
	} {
		got, ok := FindJSON(reply)
		assert.Equal(t, want, string(got), reply)
		assert.Equal(t, want != "", ok)
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`x {a: 'b\', "c": [1,]}`)
	f.Add(strings.Repeat("[{", 20000))
	f.Fuzz(func(t *testing.T, reply string) {
		raw, ok := FindJSON(reply)
		require.Equal(t, ok, json.Valid(raw))
	})
}

func FuzzCanonical(f *testing.F) {
	f.Add(`{"b": [1, {"y": "\u0041", "x": "<\"}"}], "a": {}}`)
	f.Add(`[[], "", 1.50, null]`)
	f.Fuzz(func(t *testing.T, text string) {
		got := Canonical(text)
		var v any
		dec := json.NewDecoder(strings.NewReader(text))
		dec.UseNumber()
		if !json.Valid([]byte(text)) || !utf8.ValidString(text) || strings.Count(text, "[")+strings.Count(text, "{") > 15 || dec.Decode(&v) != nil {
			return
		}
		other, err := json.MarshalIndent(v, "", " ")
		require.NoError(t, err)
		if strings.Count(string(other), ":") == strings.Count(text, ":") { // or a name was repeated
			assert.Equal(t, got, Canonical(string(other)))
		}
		assert.NotEqual(t, got, Canonical("["+text+"]"))
	})
}
