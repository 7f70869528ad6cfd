package dag

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Secrets is the passwords and tokens that a pipeline has read. Whatever shows, stores or sends text
// passes it through Redact first. The zero value is ready, and it is safe for concurrent use.
type Secrets struct {
	mu       sync.RWMutex
	texts    []string
	replacer *strings.Replacer
}

// Add remembers a secret, also as it looks inside a URL or an SQL string. One that equals a public
// name, such as its user's or database's, is left out: masking that name would only give it away.
func (s *Secrets) Add(secret string, public ...string) {
	if strings.TrimSpace(secret) == "" || slices.Contains(public, secret) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.texts, secret) {
		return
	}
	inURL := strings.TrimPrefix(url.UserPassword("", secret).String(), ":")
	s.texts = append(s.texts, secret, inURL, url.QueryEscape(secret), strings.ReplaceAll(secret, "'", "''"))
	slices.SortFunc(s.texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(s.texts))
	for _, text := range s.texts {
		pairs = append(pairs, text, "*****")
	}
	s.replacer = strings.NewReplacer(pairs...)
}

// Redact hides every secret in text.
func (s *Secrets) Redact(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.replacer == nil {
		return text
	}
	return s.replacer.Replace(text)
}
