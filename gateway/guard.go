package gateway

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// guard decides who may call. A request that came over no connection, as in a test, is
// the program's own.
func (h *Handler) guard(x *exchange, open bool) error {
	if err := h.checkOrigin(x); err != nil {
		return err
	}
	local, connected := x.r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	switch {
	case open || x.r.Method == http.MethodOptions: // a browser's question about access comes without the key
	case h.APIKey != "":
		if !h.hasKey(x.r) {
			x.w.Header().Set("WWW-Authenticate", "Bearer")
			return refuse(http.StatusUnauthorized, "the gateway's API key is missing or wrong; send it as a bearer token, or as X-Api-Key")
		}
		return nil
	case connected && !local.IP.IsLoopback() && !h.NoAuth:
		return refuse(http.StatusForbidden, "the gateway answers other machines only if it has an API key, or is told to do without")
	}
	// A foreign name that leads to loopback is how a web page gets at a local server.
	if host := (&url.URL{Host: x.r.Host}).Hostname(); connected && local.IP.IsLoopback() && h.APIKey == "" && !isLocal(host) && !listed(h.Hosts, host) {
		return refuse(http.StatusForbidden, "the Host header names another machine; use localhost, or add the name to the gateway's hosts")
	}
	return nil
}

func (h *Handler) hasKey(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	isKey := func(given string) bool {
		got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(h.APIKey))
		return subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}
	return isKey(token) && strings.EqualFold(scheme, "Bearer") || isKey(r.Header.Get("X-Api-Key"))
}

// appSchemes are the origins of desktop programs, which no web page can take on.
var appSchemes = []string{"app", "tauri", "vscode-webview", "vscode-file"}

func (h *Handler) checkOrigin(x *exchange) error {
	origin, header := x.r.Header.Get("Origin"), x.w.Header()
	if origin == "" {
		return nil
	}
	header.Add("Vary", "Origin")
	if u, err := url.Parse(origin); err != nil || !isLocal(u.Hostname()) && !slices.Contains(appSchemes, u.Scheme) && !listed(h.Origins, origin) {
		return refuse(http.StatusForbidden, "pages of this origin may not call the gateway; add it to the gateway's origins")
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "Retry-After, X-Should-Retry, X-Reasoning-Strategy, X-Reasoning-Confidence")
	if x.r.Method == http.MethodOptions {
		header.Set("Access-Control-Allow-Methods", "GET, POST")
		header.Set("Access-Control-Allow-Headers", x.r.Header.Get("Access-Control-Request-Headers"))
	}
	return nil
}

func isLocal(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return strings.HasSuffix("."+strings.ToLower(strings.TrimSuffix(host, ".")), ".localhost")
}

func listed(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(strings.TrimSuffix(entry, "/"), name) })
}
