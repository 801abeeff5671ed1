package tools

import (
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
)

// htmlText returns what a reader sees of a page, as light Markdown without addresses
// and images, which would cost a model more tokens than they are worth.
func htmlText(page string) (string, error) {
	conv := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()),
		converter.WithEscapeMode(converter.EscapeModeDisabled),
	)
	for _, tag := range []string{"img", "svg", "template", "del"} {
		conv.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	for _, tag := range []string{"head", "title", "tr"} {
		conv.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityEarly)
	}
	conv.Register.Renderer(renderForModel, converter.PriorityEarly)
	conv.Register.TextTransformer(restoreBrackets, converter.PriorityLate)
	return conv.ConvertString(page)
}

var brackets = strings.NewReplacer("&lt;", "<", "&gt;", ">")

// restoreBrackets undoes an escape that only a Markdown viewer needs.
func restoreBrackets(_ converter.Context, text string) string { return brackets.Replace(text) }

var displayNone = lazy.Regexp(`display\s*:\s*none`)

func renderForModel(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	_, hidden := dom.GetAttribute(n, "hidden")
	if hidden || displayNone().MatchString(dom.GetAttributeOr(n, "style", "")) {
		return converter.RenderSuccess
	}
	var before string
	switch dom.NodeName(n) {
	case "sup":
		before = "^" // or 10<sup>3</sup> would read as 103
	case "td", "th":
		before = " | "
	case "a", "b", "strong", "i", "em":
	default:
		return converter.RenderTryNext
	}
	_, _ = w.WriteString(before) // it writes to memory
	ctx.RenderChildNodes(ctx, w, n)
	return converter.RenderSuccess
}
