package files

import (
	"html/template"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPageEscapesItsDataAndForbidsScripts(t *testing.T) {
	page := NewPage(`{{define "title"}}{{.}}{{end}}{{define "style"}}{{end}}{{define "body"}}{{shout .}}{{end}}`,
		template.FuncMap{"shout": strings.ToUpper})
	var out strings.Builder
	require.NoError(t, page.Execute(&out, "<script>"))
	assert.Contains(t, out.String(), "&lt;SCRIPT&gt;")
	assert.Contains(t, out.String(), "default-src 'none'")
	assert.NotContains(t, strings.ToLower(out.String()), "<script")
}
