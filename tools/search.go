package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
)

// SearchConfig configures [Search].
type SearchConfig struct {
	// BaseURL is your SearXNG, which must have json among the search.formats of its
	// settings.yml. Public ones rarely do. Required.
	BaseURL string
	// MaxResults is how many results the model sees. Default 5.
	MaxResults int
	// HTTPClient defaults to one that follows no redirects.
	HTTPClient *http.Client
}

// Search returns the tool "web_search", which searches the web through SearXNG.
func Search(cfg SearchConfig) reasoning.Tool {
	return readOnly(reasoning.NewTool("web_search", "Searches the web.", cfg.search))
}

func (cfg SearchConfig) search(ctx context.Context, in query) (string, error) {
	if strings.TrimSpace(in.Query) == "" {
		return "", errNoQuery
	}
	var reply struct {
		Results      []struct{ URL, Title, Content string }
		Unresponsive [][]any `json:"unresponsive_engines"`
	}
	err := getJSON(ctx, cfg.HTTPClient, cfg.BaseURL, "/search", url.Values{"q": {in.Query}, "format": {"json"}}, "", &reply)
	switch status, _ := errors.AsType[statusError](err); {
	case status.code == http.StatusForbidden:
		return "", fmt.Errorf("the search failed: %w; add json to search.formats in SearXNG's settings.yml", err)
	case err != nil:
		return "", fmt.Errorf("the search failed: %w", err)
	case len(reply.Results) == 0 && len(reply.Unresponsive) > 0:
		return "", fmt.Errorf("the search failed, because its engines did not answer: %v", reply.Unresponsive)
	case len(reply.Results) == 0:
		return "", errors.New("nothing was found; try other words")
	}
	var b strings.Builder
	for i, r := range reply.Results[:min(len(reply.Results), max(1, cmp.Or(cfg.MaxResults, 5)))] {
		heading := strings.TrimSpace(textutil.Line(r.Title, 400) + " " + textutil.Escape(r.URL)) // a cut address leads nowhere
		fmt.Fprintf(&b, "%d. %s\n%s\n", i+1, heading, textutil.Line(r.Content, 400))
	}
	return strings.TrimSpace(b.String()), nil
}
