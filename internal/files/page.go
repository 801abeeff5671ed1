package files

import (
	_ "embed"
	"html/template"
)

// This file has the frame of the self-contained HTML pages. They hold no script and
// fetch nothing, and their policy forbids both.

//go:embed page.html
var frame string

// NewPage returns a page. Its text defines the templates "title", "style" and "body".
func NewPage(text string, funcs template.FuncMap) *template.Template {
	return template.Must(template.Must(template.New("page").Funcs(funcs).Parse(frame)).Parse(text))
}
