package schema

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestProseAndExplanationsAreFree(t *testing.T) {
	for field, want := range map[[2]string]bool{
		{"x", `"the parcel came a week late"`}:          true,
		{"x", `["It came late."]`}:                      true,
		{"x", `"包裹迟到了。"`}:                               true,
		{"why", `"late"`}:                               true,
		{"reason", `"came late"`}:                       true,
		{"reason", `"late"`}:                            false,
		{"city", `"Rio de Janeiro"`}:                    false,
		{"to", `"22 Baker Street, Marylebone, London"`}: false,
		{"film", `"The Lord of the Rings"`}:             false,
		{"note", `4`}:                                   false,
		{"x", `null`}:                                   false,
	} {
		assert.Equal(t, want, FreeText{}.Is(field[0], []byte(field[1])), field)
	}
}

func TestWhatAgrees(t *testing.T) {
	assert.Equal(t, ComparisonKey(`" Oslo"`), ComparisonKey(`"oslo"`))
	assert.Equal(t, ComparisonKey(`[{"n":1,"why":"a"}]`), ComparisonKey(`[{"why":"b","n":1}]`))
	assert.NotEqual(t, ComparisonKey(`[{"n":1,"why":"a"}]`), ComparisonKey(`[{"n":2,"why":"a"}]`))
	assert.NotEqual(t, ComparisonKey(`"3.10"`), ComparisonKey(`"3.1"`))
}

func TestAnOptionOfAnEnumIsNeverFree(t *testing.T) {
	const option = `"to be seen by a senior agent"`
	assert.True(t, FreeText{}.Is("team", []byte(option)))
	assert.False(t, FreeTextOf([]byte(`{"properties":{"team":{"enum":["billing",`+option+`]}}}`)).Is("team", []byte(option)))
}
