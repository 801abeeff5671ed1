package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/reasoning/reasoning"
)

// FetchConfig configures [Fetch]. The zero value is the safe one.
type FetchConfig struct {
	// Allow lists the private networks that may be reached, such as 10.1.0.0/16.
	// Default: none.
	Allow []netip.Prefix
	// MaxBytes limits a page after decompression. Default 2 MiB; negative: none.
	MaxBytes int64
	// Timeout limits one fetch, redirects included. Default 20 seconds; negative: none.
	Timeout time.Duration
	// UserAgent defaults to one that names this library.
	UserAgent string
}

// Fetch returns the tool "fetch", which gives the text of a web page.
//
// It refuses loopback, private, link-local and other addresses that are not public.
// The check is made on each address as it is dialled, so it holds after redirects and
// whatever a name resolves to. For the same reason it uses no proxy.
func Fetch(cfg FetchConfig) reasoning.Tool {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return cfg.guard(address) }}
	client := &http.Client{Timeout: max(0, cmp.Or(cfg.Timeout, 20*time.Second)),
		Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10}}
	return readOnly(reasoning.NewTool("fetch", "Gets the text of a web page.", func(ctx context.Context, in struct {
		URL string `json:"url"`
	}) (string, error) {
		text, err := cfg.fetch(ctx, client, strings.TrimSpace(in.URL))
		if err != nil {
			return "", fmt.Errorf("the page could not be fetched: %w", err)
		}
		return text, nil
	}))
}

func (cfg FetchConfig) fetch(ctx context.Context, client *http.Client, address string) (string, error) {
	if scheme, _, _ := strings.Cut(strings.ToLower(address), "://"); scheme != "http" && scheme != "https" {
		return "", errors.New("the address must start with http:// or https://")
	}
	resp, err := get(ctx, client, address, cfg.UserAgent)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", statusError{code: resp.StatusCode}
	}
	limit := int64(min(uint64(cmp.Or(cfg.MaxBytes, 2<<20)), 1<<62)) // a negative one wraps round
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(body)) > limit {
		return "", fmt.Errorf("it is over %d bytes", limit)
	}
	contentType := cmp.Or(resp.Header.Get("Content-Type"), http.DetectContentType(body))
	kind, _, _ := mime.ParseMediaType(contentType) // a broken one is refused below
	if !strings.HasPrefix(kind, "text/") && !strings.HasSuffix(kind, "json") && !strings.HasSuffix(kind, "xml") {
		return "", fmt.Errorf("it is %q, and not text", kind)
	}
	// The guess looks only at the start of a page, and takes plain ASCII for Latin-1.
	if encoding, _, certain := charset.DetermineEncoding(body, contentType); certain || !utf8.Valid(body) {
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return "", err
		}
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(body), "\uFEFF"))
	if strings.Contains(kind, "html") {
		if text, err = htmlText(text); err != nil {
			return "", err
		}
	}
	if text == "" {
		return "", errors.New("it has no text; it may need JavaScript")
	}
	return text, nil
}

// notPublic lists what netip does not already know to be private. The IPv6 ranges
// among them carry an IPv4 address inside.
var notPublic = func() (prefixes []netip.Prefix) {
	for p := range strings.FieldsSeq("0.0.0.0/8 100.64.0.0/10 168.63.129.16/32 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 " +
		"203.0.113.0/24 240.0.0.0/4 ::/3 2001::/23 2001:db8::/32 2002::/16 fec0::/10") {
		prefixes = append(prefixes, netip.MustParsePrefix(p))
	}
	return prefixes
}()

// guard decides on an address that is about to be dialled.
func (cfg FetchConfig) guard(address string) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	ip := target.Addr().Unmap().WithZone("")
	within := func(p netip.Prefix) bool { return p.Contains(ip) }
	if slices.ContainsFunc(cfg.Allow, within) || ip.IsGlobalUnicast() && !ip.IsPrivate() && !slices.ContainsFunc(notPublic, within) {
		return nil
	}
	return errors.New("that is a private address, which FetchConfig.Allow does not list")
}
