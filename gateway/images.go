package gateway

import (
	"net/url"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// checkImages refuses an address that may mean more to the model's server than to the client.
// The server fetches it from its own network and under the operator's key, so a file, a bucket,
// a local host or a vendor's store of uploads would be the operator's.
func checkImages(messages []llm.Message) error {
	for _, m := range messages {
		for _, image := range m.Images {
			if image.URL != "" && !strings.HasPrefix(image.URL, "data:") && !isOnTheWeb(image.URL) {
				return badRequest("the gateway takes an image only by its bytes, or by an address on the public web; send it as a data URL")
			}
		}
	}
	return nil
}

var (
	// domainName ends in letters, which no way of writing an IP address does.
	domainName = lazy.Regexp(`^([a-z0-9_-]+\.)+([a-z]{2,}|xn--[a-z0-9-]+)$`)
	// privateDomain matches the names that are kept for local use, and those of Google's APIs,
	// whose files Gemini reads as the operator.
	privateDomain = lazy.Regexp(`\.(localhost|localdomain|local|internal|arpa|lan|corp|home|svc|googleapis\.com)$`)
)

func isOnTheWeb(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		return false
	}
	host := strings.ToLower(u.Hostname())
	return domainName().MatchString(host) && !privateDomain().MatchString(host)
}
