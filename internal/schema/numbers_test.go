package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustParse(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := Parse(json.RawMessage(text))
	require.NoError(t, err)
	return s
}

func TestMultiplesAreThoseOfDecimals(t *testing.T) {
	for _, c := range []struct {
		schema, value string
		fits          bool
	}{
		{`{"multipleOf":0.01}`, `19.99`, true},
		{`{"multipleOf":0.01}`, `19.995`, false},
		{`{"multipleOf":0.1}`, `-0.3`, true},
		{`{"multipleOf":1e-8}`, `0.00000029`, true},
		{`{"multipleOf":5}`, `12`, false},
		{`{"multipleOf":0.01,"maximum":10}`, `19.99`, false},
		{`{"items":{"multipleOf":0.01}}`, `[19.99,"text",0.07,0.075]`, false},
		{`{"anyOf":[{"type":"null"},{"$ref":"#/$defs/p"}],"$defs":{"p":{"multipleOf":0.01}}}`, `19.99`, true},
		{`{"not":{"multipleOf":0.01}}`, `19.99`, false},
		{`{"properties":{"a":{"multipleOf":0.01},"b":{"multipleOf":0.05}}}`, `{"a":19.99,"b":19.99}`, false},
	} {
		_, err := mustParse(t, c.schema).Coerce([]byte(c.value))
		assert.Equal(t, c.fits, err == nil, "%s under %s: %v", c.value, c.schema, err)
	}
}

func TestEveryPriceIsAMultipleOfACent(t *testing.T) {
	var prices []string
	for cents := range 3000 {
		prices = append(prices, fmt.Sprintf("%d.%02d", cents/100, cents%100))
	}
	assert.NoError(t, mustParse(t, `{"items":{"multipleOf":0.01}}`).Validate([]byte("["+strings.Join(prices, ",")+"]")))
}

func TestLongIntegersStayExact(t *testing.T) {
	s := mustParse(t, `{"properties":{"ids":{"type":"array","items":{"type":"integer"},"uniqueItems":true}}}`)
	mended, err := s.Coerce([]byte(`{"ids":[1290384756102938475,"1290384756102938476"]}`))
	require.NoError(t, err)
	assert.Contains(t, string(mended), `[1290384756102938475,1290384756102938476]`)
	assert.Error(t, s.Validate([]byte(`{"ids":[1290384756102938475,1290384756102938475]}`)))

	s, err = For[struct {
		Channel int64 `json:"channel" enum:"1290384756102938475,7"`
	}]()
	require.NoError(t, err)
	assert.Contains(t, string(s.JSON), `[1290384756102938475,7]`)
	assert.NoError(t, s.Validate([]byte(`{"channel":1290384756102938475}`)))
}

func TestAnyDraftIsChecked(t *testing.T) {
	for _, draft := range []string{
		"http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema", "https://json-schema.org/draft/2019-09/schema",
	} {
		s := mustParse(t, `{"$schema":"`+draft+`","type":"integer"}`)
		assert.NoError(t, s.Validate([]byte(`1`)), draft)
		assert.Error(t, s.Validate([]byte(`"a"`)), draft)
	}
}
