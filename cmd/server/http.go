package main

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/internal/tunnel"
	"github.com/rqctls/rqctls/tlsext"
	"github.com/rqctls/rqctls/tlsext/tlshttp"
)

func (s *server) prepareHTTP() (service, error) {
	web := &http.Server{ReadHeaderTimeout: s.timeout, IdleTimeout: 6 * s.timeout, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn)}
	var handler http.Handler
	if s.proxy == "" {
		handler, web.ReadTimeout, web.WriteTimeout = pageHandler(), s.timeout, s.timeout
	} else {
		backend, err := cli.ParseURL(s.proxy, "http")
		if err != nil {
			return nil, err
		}
		if backend.Scheme != "http" && backend.Scheme != "https" {
			return nil, cli.Usagef("--proxy takes an http or https URL; for other services use --forward")
		}
		handler = withStallLimit(s.timeout, &httputil.ReverseProxy{ErrorLog: web.ErrorLog, Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(backend)
			r.SetXForwarded()
			r.Out.Header.Set("X-Forwarded-Tls-Group", tlshttp.ConnOf(r.In).GroupName())
		}})
	}

	var running sync.WaitGroup // Shutdown does not wait for upgraded connections
	web.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		running.Add(1)
		defer running.Done()
		s.log.Info("request", "remote", r.RemoteAddr, "method", r.Method, "path", cli.Text(r.URL.Path), "", cli.Describe(tlshttp.ConnOf(r)))
		handler.ServeHTTP(w, r)
	})
	return func(ctx context.Context, listener net.Listener, config *tlsext.Config) error {
		failed := make(chan error, 1)
		go func() { failed <- tlshttp.Serve(web, listener, config) }()
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
		}
		draining, cancel := context.WithTimeout(context.Background(), s.drain)
		defer cancel()
		if web.Shutdown(draining) == nil {
			tunnel.Wait(draining, &running)
		}
		if draining.Err() != nil {
			return tunnel.ErrCutShort
		}
		return nil
	}, nil
}

// withStallLimit lets a body take any time either way, as long as it keeps moving.
func withStallLimit(limit time.Duration, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		reads, writes := stallLimit{control.SetReadDeadline, limit}, stallLimit{control.SetWriteDeadline, limit}
		defer func() { writes.start() }() // for what net/http still has to send
		limited := *r
		limited.Body = limitedBody{r.Body, reads}
		next.ServeHTTP(limitedWriter{w, writes}, &limited)
	})
}

type stallLimit struct {
	setDeadline func(time.Time) error
	limit       time.Duration
}

// start sets the deadline for one operation. That fails only on a closed connection,
// where the operation fails too.
func (s stallLimit) start() (end func()) {
	_ = s.setDeadline(time.Now().Add(s.limit))
	return func() { _ = s.setDeadline(time.Time{}) }
}

type limitedBody struct {
	body io.ReadCloser
	stallLimit
}

func (b limitedBody) Read(p []byte) (int, error) {
	end := b.start()
	n, err := b.body.Read(p)
	// After a timeout the deadline stays, or net/http would wait for the rest of the body.
	if err == nil || err == io.EOF {
		end()
	}
	return n, err
}

func (b limitedBody) Close() error {
	defer b.start()()
	return b.body.Close()
}

type limitedWriter struct {
	http.ResponseWriter
	stallLimit
}

func (w limitedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w limitedWriter) Write(p []byte) (int, error) {
	defer w.start()()
	return w.ResponseWriter.Write(p)
}

func (w limitedWriter) FlushError() error {
	defer w.start()()
	return http.NewResponseController(w.ResponseWriter).Flush()
}
