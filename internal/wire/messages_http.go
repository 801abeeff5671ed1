package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// MessagesOver returns a Send that posts to an address, which ends in /v1/messages.
func MessagesOver(sender *Sender, address string) MessagesSender {
	return func(ctx context.Context, body json.RawMessage, stream bool, handle func([]byte) error) error {
		if stream {
			body = append([]byte(`{"stream":true,`), body[1:]...)
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return BadRequest("the address cannot be used", "check Config.BaseURL")
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Anthropic-Version", "2023-06-01")
		return sender.Send(req, func(r io.Reader) error {
			_, err := ReadEvents(r, handle)
			return err
		})
	}
}
