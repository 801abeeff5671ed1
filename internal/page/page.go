// Package page has the frame of the self-contained HTML pages. They hold no script and
// fetch nothing, and their policy forbids both.
package page

import (
	_ "embed"
	"html/template"
)

//go:embed page.html
var frame string

// New returns a page. Its text defines the templates "title", "style" and "body".
func New(text string, funcs template.FuncMap) *template.Template {
	return template.Must(template.Must(template.New("page").Funcs(funcs).Parse(frame)).Parse(text))
}
