package wire

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// ParseURL reads a base URL as people write it. Without a scheme, it takes HTTP
// for an address with a port or on this machine, and HTTPS for others.
func ParseURL(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	guess := !strings.Contains(raw, "://")
	if guess {
		raw = "https://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The text is not quoted, because a key in the wrong field ends up here.
		return nil, BadRequest("Config.BaseURL is not an HTTP address", "write it like http://localhost:11434")
	}
	if guess && (u.Port() != "" && u.Port() != "443" || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()) != nil) {
		u.Scheme = "http"
	}
	u.Path = strings.TrimRight(u.Path, "/")
	return u, nil
}

// OllamaURL reads an address as Ollama reads OLLAMA_HOST: with no scheme, it is
// HTTP on port 11434.
func OllamaURL(base string) (*url.URL, error) {
	base = cmp.Or(strings.Trim(base, " \t\r\n\"'"), "localhost")
	bare := !strings.Contains(base, "://")
	if bare {
		base = "http://" + base
	}
	u, err := ParseURL(base)
	if err != nil {
		return nil, err
	}
	host, port := u.Hostname(), u.Port()
	if bare {
		port = cmp.Or(port, "11434")
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	for _, suffix := range []string{"/v1", "/api/chat", "/api"} {
		u.Path = strings.TrimSuffix(u.Path, suffix)
	}
	return u, nil
}
