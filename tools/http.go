package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const defaultUserAgent = "reasoning-tools/1 (https://github.com/reasoning/reasoning)"

// noRedirects is for APIs, which have no business sending us elsewhere.
var noRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// get makes a request. Its error does not repeat the address, which may hold a key.
func get(ctx context.Context, client *http.Client, address, userAgent string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the address is not valid")
	}
	req.Header.Set("User-Agent", cmp.Or(userAgent, defaultUserAgent))
	resp, err := client.Do(req)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return resp, err
}

// A statusError is a reply other than 200.
type statusError struct {
	code       int
	retryAfter string
}

func (e statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code)))
}

// getJSON calls an API at base, with more of a path and a query, and decodes its reply.
func getJSON(ctx context.Context, client *http.Client, base, path string, query url.Values, userAgent string, v any) error {
	u, err := url.Parse(base)
	if err != nil || u.Host == "" {
		return errors.New("the tool's BaseURL is not an HTTP address")
	}
	if !strings.HasSuffix(u.Path, path) {
		u = u.JoinPath(path)
	}
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+query.Encode(), "&")
	resp, err := get(ctx, cmp.Or(client, noRedirects), u.String(), userAgent)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return statusError{resp.StatusCode, resp.Header.Get("Retry-After")}
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, 8<<20)).Decode(v); err != nil {
		return fmt.Errorf("the reply is not JSON of up to 8 MiB: %w", err)
	}
	return nil
}

type query struct {
	Query string `json:"query"`
}

var errNoQuery = errors.New("the query is empty")
