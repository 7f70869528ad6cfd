package scheduler

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"orchestrator/dag/load"
)

const (
	timeFormat = "2006-01-02 15:04:05 MST"

	webhookTimeout = 10 * time.Second
	// An alert is tried maxTries times. The first wait is firstWait, and each is four times the last.
	maxTries  = 5
	firstWait = time.Second
	// maxOutbox is how many alerts of one pipeline wait for a dead endpoint before the oldest is dropped.
	maxOutbox = 50
	// maxErrorText keeps a message within what chat services take.
	maxErrorText = 1500
)

// alert is a webhook's body. Slack shows Text and passes over the rest.
type alert struct {
	Text     string     `json:"text"`
	Event    load.Event `json:"event"`
	Pipeline string     `json:"pipeline"`
	Schedule string     `json:"schedule,omitempty"`
	RunID    int64      `json:"run_id,omitempty"`
	Model    string     `json:"model,omitempty"`
	// Error has been redacted by the load or the run that it comes from.
	Error string    `json:"error,omitempty"`
	URL   string    `json:"url,omitempty"`
	Time  time.Time `json:"time"`

	// summary follows the pipeline's name in Text.
	summary, webhook string
}

// outbox delivers one pipeline's alerts in order, apart from whatever raised them.
type outbox struct {
	mu      sync.Mutex
	waiting []alert
	busy    bool
}

// newWebhookClient follows no redirect: most would turn the POST into a GET that seems to succeed.
func newWebhookClient() *http.Client {
	return &http.Client{Timeout: webhookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// send posts an alert in the background, if the pipeline asks for it. The caller holds p.mu.
func (p *pipeline) send(a alert) {
	s, notify := p.s, p.config.Notify
	a.Pipeline, a.Time, a.webhook = p.name, s.Now(), notify.Webhook
	if notify.Webhook == "" || !slices.Contains(notify.On, a.Event) {
		return
	}
	a.compose(s.options.PublicURL)
	p.outbox.mu.Lock()
	defer p.outbox.mu.Unlock()
	if p.outbox.waiting = append(p.outbox.waiting, a); len(p.outbox.waiting) > maxOutbox {
		s.noteDelivery(p.outbox.waiting[0], errors.New("too many alerts are waiting"))
		p.outbox.waiting = p.outbox.waiting[1:]
	}
	if !p.outbox.busy {
		p.outbox.busy = true
		s.delivering.Go(func() {
			for a, ok := p.outbox.take(); ok; a, ok = p.outbox.take() {
				s.noteDelivery(a, s.deliver(s.lifetime, a))
			}
		})
	}
}

func (o *outbox) take() (a alert, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.busy = len(o.waiting) > 0; o.busy {
		a, o.waiting = o.waiting[0], o.waiting[1:]
	}
	return a, o.busy
}

// compose fills in the link and the text, in which nothing of a user's can act as Slack's markup.
func (a *alert) compose(publicURL string) {
	if runes := []rune(a.Error); len(runes) > maxErrorText {
		a.Error = string(runes[:maxErrorText]) + "…"
	}
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "```", "'''").Replace
	a.Text = escape(a.Pipeline + " " + a.summary)
	if a.Error != "" {
		a.Text += "\n```\n" + escape(a.Error) + "\n```"
	}
	if publicURL != "" {
		if a.URL = publicURL + "/pipelines/" + url.PathEscape(a.Pipeline); a.RunID != 0 {
			a.URL += "/runs/" + strconv.FormatInt(a.RunID, 10)
		}
		a.Text += "\n" + escape(a.URL)
	}
}

func (s *Scheduler) deliver(ctx context.Context, a alert) error {
	body, err := json.Marshal(a)
	if err != nil {
		return err
	}
	for try, wait := 1, firstWait; ; try, wait = try+1, wait*4 {
		again, err := s.post(ctx, a.webhook, body)
		if !again || try == maxTries {
			return err
		}
		select {
		case <-s.clock.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

// post reports whether another try may help. Its error never holds the address, which is a secret.
func (s *Scheduler) post(ctx context.Context, address string, body []byte) (again bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return false, errors.New("the webhook is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return true, errors.Unwrap(err) // Do's error is a *url.Error.
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // Only so that the connection can be used again.
	if code := response.StatusCode; code >= http.StatusMultipleChoices {
		again = code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
		return again, fmt.Errorf("the webhook answered %d %s", code, http.StatusText(code))
	}
	return false, nil
}

func (s *Scheduler) noteDelivery(a alert, err error) {
	outcome := "delivered"
	if err != nil {
		outcome = "dropped"
		s.log.Error("alert not delivered", "pipeline", a.Pipeline, "event", a.Event, "error", err)
	}
	s.metrics.countAlert(a, outcome)
}
