package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANumberHasOneSpellingWhateverItsExponent(t *testing.T) {
	for written, want := range map[string]string{"5.409e+09": "5409000000", "5.409e9": "5409000000", "2.5e-01": "1/4"} {
		assert.Equal(t, []string{want}, numbersIn(written), written)
	}
}
