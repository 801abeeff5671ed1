package schema

import (
	"encoding/json"
	"log/slog"
	"math/big"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type colour string

func (colour) Enum() []colour { return []colour{"red", "green"} }

type tree struct {
	Kids []tree `json:"kids,omitempty"`
	Next *tree  `json:"next,omitempty"`
}

type stamp struct {
	By   string `json:"by"`
	Size string `json:"size"`
}

type everything struct {
	stamp
	Size   uint8           `json:"size"`
	Big    *big.Int        `json:"big"`
	Quoted int64           `json:"quoted,string"`
	Net    netip.Prefix    `json:"net"`
	Level  slog.Level      `json:"level"`
	Raw    json.RawMessage `json:"raw"`
	ByID   map[int]string  `json:"by_id"`
	Tree   tree            `json:"tree"`
	When   time.Time       `json:"when"`
	Bytes  []byte          `json:"bytes"`
	Colour *colour         `json:"colour"`
	Any    []any           `json:"any"`
	Hidden chan int        `json:"-"`
}

func TestWhatEncodingJSONWritesIsTakenAsItIs(t *testing.T) {
	huge, _ := new(big.Int).SetString("123456789012345678901234567890", 10)
	full := everything{
		stamp: stamp{By: "me"}, Size: 3, Big: huge, Quoted: -5, Net: netip.MustParsePrefix("10.0.0.0/8"), Level: slog.LevelWarn,
		Raw: json.RawMessage(`[1]`), ByID: map[int]string{7: "a"}, Tree: tree{Kids: []tree{{Next: &tree{}}}},
		When: time.Date(2031, 4, 9, 1, 0, 0, 0, time.UTC), Bytes: []byte("hi"), Colour: new(colour("red")),
		Any: []any{1.5, json.Number("7205759403792793601"), map[string]any{"n": 2.0}},
	}
	s, err := For[everything]()
	require.NoError(t, err)
	for _, want := range []everything{full, {Raw: json.RawMessage("null")}} {
		data, err := json.Marshal(want)
		require.NoError(t, err)
		mended, err := s.Coerce(data)
		require.NoError(t, err)
		assert.Equal(t, string(data), string(mended))
		var got everything
		require.NoError(t, Decode(mended, &got))
		assert.Equal(t, want, got)
	}
}

func TestAStrictSchemaOfARecursiveTypeCanBeWrapped(t *testing.T) {
	strict, err := StrictFor[tree]()
	require.NoError(t, err)
	wrapped, err := Parse(strict.Wrap())
	require.NoError(t, err)
	assert.NoError(t, wrapped.Validate([]byte(`{"reasoning":"","answer":{"kids":[{"kids":null,"next":null}],"next":null}}`)))
	assert.Error(t, wrapped.Validate([]byte(`{"reasoning":"","answer":{"kids":[{}],"next":null}}`)))
}

type ticket struct {
	Count  int      `json:"count,omitempty" minimum:"1" maximum:"9"`
	Code   string   `json:"code,omitempty" pattern:"^[A-Z]+$" maxLength:"3"`
	Note   string   `json:"note,omitempty"`
	Urgent bool     `json:"urgent,omitempty"`
	Tags   []string `json:"tags,omitempty" enum:"open,closed" maxItems:"2"`
	Colour colour   `json:"colour,omitempty"`
	Tree   *tree    `json:"tree,omitempty"`
}

func TestMend(t *testing.T) {
	s, err := For[ticket]()
	require.NoError(t, err)
	for written, want := range map[string]string{
		`null`:                           `{}`,
		`"{\"count\": 2.0}"`:             `{"count":2}`,
		`{"count":" 2","urgent":"True"}`: `{"count":2,"urgent":true}`,
		`{"count":"","code":"","note":"","colour":null,"urgent":null}`: `{"note":""}`,
		`{"tags":"['Open']","colour":"RED"}`:                           `{"colour":"red","tags":["open"]}`,
		`{"tree":{"next":{"kids":"[{}]"}}}`:                            `{"tree":{"next":{"kids":[{}]}}}`,
	} {
		got, err := s.Coerce([]byte(written))
		require.NoError(t, err, written)
		assert.Equal(t, want, string(got))
	}
	for written, want := range map[string]string{
		`{"count":2.5}`:                   "count must be a whole number, not 2.5",
		`{"count":1e999999999}`:           "count must be a whole number",
		`{"count":0,"code":"ABCD"}`:       "code must have at most 3 characters, not 4; count must be at least 1, not 0",
		`{"count":10}`:                    "count must be at most 9",
		`{"code":"a"}`:                    "^[A-Z]+$",
		`{"tags":["open","shut"]}`:        `tags[1] must be one of ["open","closed"], not "shut"`,
		`{"tags":["open","open","open"]}`: "at most 2 items",
		`{"tree":{"kid":[]}}`:             `"tree.kid" is unknown (there are: kids, next)`,
		`{"colour":"blue"}`:               `["red","green"]`,
		`{`:                               "not valid JSON",
	} {
		_, err := s.Coerce([]byte(written))
		assert.ErrorContains(t, err, want)
	}
}

func TestABadTagIsNamed(t *testing.T) {
	_, err := For[struct {
		N int `minLength:"1"`
	}]()
	require.ErrorContains(t, err, "field N: the tag minLength is for values of type string")
	_, err = For[struct {
		S string `pattern:"("`
	}]()
	require.ErrorContains(t, err, `field S: the tag pattern:"("`)
	_, err = For[struct {
		S string `jsonschema:"enum=a"`
	}]()
	assert.ErrorContains(t, err, `enum:"a,b"`)
}

// FuzzMend checks that what fits already is never refused.
func FuzzMend(f *testing.F) {
	s, err := For[ticket]()
	require.NoError(f, err)
	f.Add(`{"count":2,"tags":["open"],"tree":{"next":null}}`)
	f.Add(`{"count":2e0,"tags":null,"note":""}`)
	f.Fuzz(func(t *testing.T, data string) {
		if _, err := s.Coerce([]byte(data)); err != nil {
			assert.Error(t, s.Validate([]byte(data)))
		}
	})
}

type sealed struct{ n int }

func (s sealed) MarshalJSON() ([]byte, error) { return json.Marshal(map[string]int{"n": s.n}) }

func (s *sealed) UnmarshalJSON([]byte) error { return nil }

func TestWhatTheShapeOfATypeDoesNotShow(t *testing.T) {
	s, err := For[struct {
		Tags   []string       `json:"tags,omitempty" minItems:"1" jsonschema:"1=low"`
		Needed []string       `json:"needed" minItems:"1"`
		Sealed sealed         `json:"sealed,omitzero"`
		Counts map[colour]int `json:"counts,omitempty"`
		When   time.Time      `json:"when,omitzero"`
	}]()
	require.NoError(t, err)
	got, err := s.Coerce([]byte(`{"needed":["a"],"tags":"null","sealed":{"n":1},"counts":{"red":1},"when":"2031-04-09 14:30:00Z"}`))
	require.NoError(t, err)
	assert.JSONEq(t, `{"needed":["a"],"sealed":{"n":1},"counts":{"red":1},"when":"2031-04-09T14:30:00Z"}`, string(got))
	for _, refused := range []string{`{"needed":null}`, `{"needed":["a"],"counts":{"blue":1}}`} {
		_, err := s.Coerce([]byte(refused))
		assert.Error(t, err, refused)
	}
}
