package wire

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
)

// keyLike matches the keys that servers quote in part, with stars in them.
var (
	keyLike    = lazy.Regexp(`\b(sk-[\w*.-]{8,}|AIza[\w-]{20,})`)
	secretName = lazy.Regexp(`(?i)auth|key|token|secret|cookie|sig|pass|code`)
)

func secretsOf(req *http.Request) (secrets []string) {
	for _, fields := range []map[string][]string{req.Header, req.URL.Query()} {
		for name, values := range fields {
			if secretName().MatchString(name) {
				secrets = append(secrets, values...)
			}
		}
	}
	if password, ok := req.URL.User.Password(); ok {
		secrets = append(secrets, password)
	}
	return secrets
}

func redact(text string, secrets []string) string {
	for _, secret := range secrets {
		secret = secret[strings.LastIndexByte(secret, ' ')+1:] // without "Bearer"
		if len(secret) >= 4 {                                  // a shorter one is a placeholder, and part of many words
			text = strings.NewReplacer(secret, "[key]", url.QueryEscape(secret), "[key]").Replace(text)
		}
	}
	return keyLike().ReplaceAllString(text, "[key]")
}

// Redact takes the secrets of a request out of a text.
func Redact(text string, req *http.Request) string { return redact(text, secretsOf(req)) }
