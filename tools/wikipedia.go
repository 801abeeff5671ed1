package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
)

// WikipediaConfig configures [Wikipedia]. The zero value uses the English one.
type WikipediaConfig struct {
	// BaseURL is any MediaWiki. Default: https://en.wikipedia.org.
	BaseURL string
	// UserAgent should name your program and a way to reach you, as in
	// "helpdesk/1.0 (ops@example.com)". Wikimedia throttles clients that do not.
	UserAgent string
	// HTTPClient defaults to one that follows no redirects.
	HTTPClient *http.Client
}

// Wikipedia returns the tool "wikipedia", which gives the opening of the best article
// for a query, and the titles of the next best. As Wikimedia asks, it makes one
// request at a time, and waits when it is told to.
func Wikipedia(cfg WikipediaConfig) reasoning.Tool {
	w := &wiki{cfg, make(chan struct{}, 1)}
	return readOnly(reasoning.NewTool("wikipedia", "Looks a subject up in Wikipedia.", w.lookUp))
}

type wiki struct {
	WikipediaConfig
	busy chan struct{}
}

type wikiReply struct {
	Error struct{ Info string }
	Query *struct {
		Search []struct {
			Title  string
			PageID int
		}
		SearchInfo struct{ Suggestion string }
		Pages      map[string]struct{ Extract string }
	}
}

func (w *wiki) lookUp(ctx context.Context, in query) (string, error) {
	if strings.TrimSpace(in.Query) == "" {
		return "", errNoQuery
	}
	select {
	case w.busy <- struct{}{}:
		defer func() { <-w.busy }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	found, err := w.call(ctx, url.Values{"list": {"search"}, "srsearch": {in.Query}, "srlimit": {"4"}})
	if err != nil {
		return "", err
	}
	hits := found.Query.Search
	if s := found.Query.SearchInfo.Suggestion; len(hits) == 0 && s != "" {
		return "", fmt.Errorf("no article matches; Wikipedia suggests %q", s)
	} else if len(hits) == 0 {
		return "", errors.New("no article matches; try other words")
	}
	id := strconv.Itoa(hits[0].PageID)
	page, err := w.call(ctx, url.Values{"prop": {"extracts"}, "pageids": {id}, "exintro": {"1"}})
	if err != nil {
		return "", err
	}
	opening, err := htmlText(page.Query.Pages[id].Extract)
	if err != nil {
		return "", err
	}
	if opening == "" {
		return "", fmt.Errorf("the article %q has no text to show", hits[0].Title)
	}
	var others []string
	for _, hit := range hits[1:] {
		others = append(others, hit.Title)
	}
	return strings.TrimSuffix(hits[0].Title+": "+textutil.Line(opening, 2000)+"\nOther articles: "+strings.Join(others, "; "), "\nOther articles: "), nil
}

func (w *wiki) call(ctx context.Context, params url.Values) (reply wikiReply, err error) {
	params.Set("action", "query")
	params.Set("format", "json")
	path := "/w/api.php"
	if strings.HasSuffix(w.BaseURL, "/api.php") {
		path = "/api.php"
	}
	for waited := false; ; waited = true {
		err = getJSON(ctx, w.HTTPClient, cmp.Or(w.BaseURL, "https://en.wikipedia.org"), path, params, w.UserAgent, &reply)
		status, _ := errors.AsType[statusError](err)
		seconds, notNumber := strconv.Atoi(status.retryAfter)
		if waited || notNumber != nil || seconds > 30 {
			break
		}
		select {
		case <-time.After(time.Duration(seconds) * time.Second):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
	if err == nil && reply.Query == nil {
		err = errors.New(cmp.Or(reply.Error.Info, "the reply has no result"))
	}
	if err != nil {
		err = fmt.Errorf("the lookup failed: %w", err)
	}
	return reply, err
}
