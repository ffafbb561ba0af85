// Package exchange is what the providers' packages share: the HTTP exchange and
// its limits, the meaning of errors, the encoded history with the names and ids that
// an API accepts, and the checks on a response.
package exchange

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"plato/daemon/internal/model"
)

const (
	maxEventBytes = 16 << 20
	maxErrorBytes = 64 << 10
	// After a response is whole, a server has this long to send its usage, and then to end the body.
	usageGrace = 2 * time.Second
	closeGrace = 20 * time.Millisecond
)

// Progress is what one event meant for a response.
type Progress int

// The kinds of progress.
const (
	Nothing  Progress = iota // a keep-alive or a preamble
	Content                  // some of the response
	Complete                 // its end, though usage may follow
	Done                     // the end of the stream
)

// Handler takes one event's data. A reply that is plain JSON comes as a single event.
type Handler func(data string) (Progress, error)

// BearerHeader carries the key and the app's name, as OpenAI and OpenRouter take them.
func BearerHeader(endpoint model.Endpoint) http.Header {
	header := http.Header{}
	if endpoint.Key != "" {
		header.Set("Authorization", "Bearer "+endpoint.Key)
	}
	for name, value := range map[string]string{"HTTP-Referer": endpoint.HTTPReferer, "X-Title": endpoint.AppTitle, "X-OpenRouter-Title": endpoint.AppTitle} {
		if value != "" {
			header.Set(name, value)
		}
	}
	return header
}

// Post sends the chunks of body to a path under the endpoint, and hands each event
// of the reply to handle. It succeeds only if handle reported the response's end.
func Post(ctx context.Context, endpoint model.Endpoint, path string, header http.Header, body [][]byte, handle Handler) error {
	for name := range header {
		if strings.ContainsFunc(header.Get(name), unicode.IsControl) {
			return &model.Error{Message: fmt.Sprintf("the %s header would hold a control character; check the key, and [provider] in the config", name)}
		}
	}
	limited, dog := newWatchdog(ctx, endpoint)
	defer dog.stop()
	payload := newPayload(body)
	defer payload.release()
	limited = httptrace.WithClientTrace(limited, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { dog.enter(awaiting) }, WroteRequest: payload.written,
	})
	request, err := newRequest(limited, endpoint.BaseURL+path, header, payload)
	if err != nil {
		return &model.Error{Message: fmt.Sprintf("cannot make the request: %v; check [provider] base_url", err)}
	}
	response, err := endpoint.Do(request)
	if err == nil {
		defer response.Body.Close()
		err = read(response, endpoint, dog, model.Bursts(ctx), handle)
	}
	if _, classified := errors.AsType[*model.Error](err); err == nil || classified && ctx.Err() == nil {
		return err
	}
	if limited.Err() != nil {
		return context.Cause(limited)
	}
	return transportError(endpoint, err, response != nil)
}

func newRequest(ctx context.Context, url string, header http.Header, body *payload) (*http.Request, error) {
	reader, _ := body.open()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, reader)
	if err != nil {
		return nil, err
	}
	request.ContentLength, request.GetBody, request.Header = int64(body.size), body.open, header.Clone()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "text/event-stream")
	request.Header.Set("User-Agent", "plato")
	return request, nil
}

func read(response *http.Response, endpoint model.Endpoint, dog *watchdog, burst func(bool), handle Handler) error {
	if response.StatusCode != http.StatusOK {
		dog.enter(finishing)
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status is enough to go on
		return Classify(endpoint, response.StatusCode, response.Header, body)
	}
	reached := Nothing
	for data, err := range events(burstReader{response.Body, burst}) {
		progress, refused := Nothing, false
		if err == nil {
			progress, err = handle(data)
			_, refused = errors.AsType[*model.Error](err)
		}
		if err != nil && (refused || reached < Complete) {
			return err
		} else if err != nil {
			return nil // only what trails a whole response is missing
		}
		switch reached = max(reached, progress); {
		case reached == Done:
			dog.enter(closing)
			_, _ = io.Copy(io.Discard, response.Body) // so that the connection can be used again
			return nil
		case reached == Complete && progress != Nothing:
			dog.enter(finishing)
		case progress == Content:
			dog.heard()
		}
	}
	if reached < Complete {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// burstReader is for a caller that handles all that it has read before it reads again.
type burstReader struct {
	body  io.Reader
	burst func(begins bool)
}

func (r burstReader) Read(buffer []byte) (int, error) {
	r.burst(false)
	defer r.burst(true)
	return r.body.Read(buffer)
}

// events yields the data of each event. What the body is shows in its first bytes, since servers mislabel it.
func events(body io.Reader) func(func(string, error) bool) {
	return func(yield func(string, error) bool) {
		start, err := firstBytes(body)
		if err != nil {
			yield("", err)
			return
		}
		body = io.MultiReader(bytes.NewReader(start), body)
		switch bytes.TrimSpace(start)[0] {
		case '{':
			whole, err := io.ReadAll(io.LimitReader(body, maxEventBytes))
			yield(string(bytes.TrimSpace(whole)), err)
			return
		case '<':
			yield("", &model.Error{Message: "the server sent a web page instead of a model's answer; check [provider] base_url"})
			return
		}
		for event, err := range serverEvents(body) {
			data := event.data
			if event.name == "error" && !strings.Contains(data, `"error"`) {
				data = fmt.Sprintf(`{"type":"error","error":{"message":%+q}}`, strings.Map(printable, data))
			}
			for _, data := range unjoin(data) {
				if (data != "" || err != nil) && !yield(data, err) {
					return
				}
			}
		}
	}
}

// unjoin parts the events of a server that leaves out the blank line between them.
func unjoin(data string) []string {
	if first, _, joined := strings.Cut(data, "\n"); joined && jsontext.Value(first).IsValid(Lenient) {
		return strings.Split(data, "\n")
	}
	return []string{data}
}

// firstBytes reads until there is something other than white space.
func firstBytes(body io.Reader) ([]byte, error) {
	for buffer := make([]byte, 4<<10); ; {
		n, err := body.Read(buffer)
		if len(bytes.TrimSpace(buffer[:n])) > 0 {
			return buffer[:n], nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// printable keeps the ASCII that Go and JSON quote alike.
func printable(r rune) rune {
	if r < ' ' || r > '~' {
		return ' '
	}
	return r
}
