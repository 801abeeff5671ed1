package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

var errShutdown = errors.New("the gateway is shutting down")

// Listen opens an address, such as "127.0.0.1:11435", for [Handler.Serve]. It refuses
// one that other machines can reach, unless h has an APIKey or NoAuth.
func (h *Handler) Listen(address string) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("gateway: %w; write the address as HOST:PORT", err)
	}
	if !addr.IP.IsLoopback() && h.APIKey == "" && !h.NoAuth {
		return nil, fmt.Errorf("gateway: other machines could reach %s and spend your keys; set Handler.APIKey, or Handler.NoAuth if something else guards it", address)
	}
	return net.Listen("tcp", addr.String())
}

// Serve answers connections until ctx ends. Then it takes no more, waits up to
// ShutdownTimeout for the requests in hand, cancels the rest, and returns nil.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	requests, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(errShutdown)
	server := &http.Server{
		Handler: h, BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: h.clientTimeout(), IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace := cmp.Or(h.ShutdownTimeout, 30*time.Second)
	defer time.AfterFunc(grace, func() { cancel(errShutdown) }).Stop()
	last, stop := context.WithTimeout(context.WithoutCancel(ctx), grace+2*time.Second) // for the cancelled to say so
	defer stop()
	if server.Shutdown(last) != nil {
		_ = server.Close() // its error would be that of the listener, which is closed already
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (h *Handler) clientTimeout() time.Duration { return cmp.Or(h.ClientTimeout, 30*time.Second) }
