package toolcall

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNameArguments(t *testing.T) {
	const one = `{"properties": {"zip": {"type": "string"}}}`
	const two = `{"properties": {"zip": {"type": "string"}, "filter": {"type": "object"}}}`
	for _, c := range []struct{ schema, passed, want string }{
		{one, `"N1"`, `{"zip":"N1"}`},
		{one, `94107`, `{"zip":"94107"}`},
		{one, `{"zip": {"code": "N1"}}`, `{"zip":"N1"}`},
		{one, `{"zip": {"zip": "N1", "town": "Ayr"}}`, `{"zip":"N1"}`},
		{one, `{"zip": {"code": "N1", "town": "Ayr"}}`, `{"zip":{"code":"N1","town":"Ayr"}}`},
		{two, `"N1"`, `"N1"`},
		{two, `{"filter": {"town": "Ayr"}}`, `{"filter":{"town":"Ayr"}}`},
	} {
		assert.Equal(t, c.want, NameArguments([]byte(c.schema), []byte(c.passed)), c.passed)
	}
}
