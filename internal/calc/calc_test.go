package calc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEvaluate(t *testing.T) {
	for expr, want := range map[string]string{
		"0.1 + 0.2":         "0.3",
		"8/(3-8/3)":         "24",
		"2^10":              "1024",
		`\frac{1}{3}`:       "1/3, about 0.333333333333333",
		`\sqrt{2}`:          "about 1.4142135623731",
		`\sqrt{2}^2 - 2`:    "about 0",
		"1,000 * 5%":        "50",
		"20!":               "2432902008176640000",
		"1 1/2 + 2 * (3-1)": "5.5",
	} {
		value, ok := Evaluate(expr)
		require.True(t, ok, expr)
		assert.Equal(t, want, value.Describe(), expr)
	}
}

func TestWhatHasNoValueIsRefused(t *testing.T) {
	for _, expr := range []string{"1/0", "2 +", "1/2x", "9^9^9", "2 apples", strings.Repeat("(", 100) + "1" + strings.Repeat(")", 100)} {
		_, ok := Evaluate(expr)
		assert.False(t, ok, expr)
	}
}

func TestFormulasAreComparedByValue(t *testing.T) {
	square, _ := Evaluate("(x+1)^2")
	expanded, _ := Evaluate("x^2+2x+1")
	other, _ := Evaluate("x^2+1")
	assert.True(t, square.Symbolic)
	assert.True(t, square.Equal(expanded))
	assert.False(t, square.Equal(other))
}

func TestNumeralsOfAnySize(t *testing.T) {
	plain, length := ScanDecimal("1,234,567.5 eggs")
	assert.Equal(t, "1234567.5", plain)
	assert.Equal(t, 11, length)

	assert.True(t, SameNumeral("1e5000", "10e4999", 0))
	assert.True(t, SameNumeral("1/2", "50", 2))
	assert.False(t, SameNumeral("1e5000", "1e5001", 0))
	assert.Nil(t, Rat("1e5000"))
}
