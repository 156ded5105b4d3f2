package main

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/internal/tunnel"
	"github.com/rqctls/rqctls/tlsext"
)

func (c *client) dial(ctx context.Context, address string, config *tlsext.Config) (*tlsext.Conn, error) {
	conn, err := (&tlsext.Dialer{NetDialer: c.dialer(), Config: config}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return conn.(*tlsext.Conn), nil
}

func (c *client) serveTunnel(ctx context.Context, server string, config *tlsext.Config) error {
	listener, err := cli.Listen(ctx, c.listen, "", time.Duration(c.keepalive))
	if err != nil {
		return err
	}
	options := new(slog.HandlerOptions)
	if c.silent {
		options.Level = slog.LevelWarn
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, options))
	log.Info("listening", "address", listener.Addr().String(), "server", server)
	config.Sessions = new(tlsext.SessionCache)
	const drain = 30 * time.Second
	return tunnel.Serve(ctx, listener, drain, log, func(local net.Conn) {
		log := log.With("local", local.RemoteAddr().String())
		conn, err := c.dial(context.WithoutCancel(ctx), server, config)
		if err != nil {
			log.Error("no tunnel", "error", cli.Text(explain(err).Error()))
			tunnel.Reset(local)
			return
		}
		defer conn.Close()
		log.Info("tunnel", "", cli.Describe(conn))
		if err := tunnel.Join(local.(*net.TCPConn), conn); err != nil {
			log.Warn("tunnel broke", "error", cli.Text(err.Error()))
		}
	})
}

// stdinGrace is how long stdin may be silent once the server has finished. The server
// may have closed only its own half, but a terminal would keep us waiting for ever.
const stdinGrace = time.Second

// pipe is --raw.
func (c *client) pipe(ctx context.Context, server string, config *tlsext.Config) error {
	conn, err := c.dial(ctx, server, config)
	if err != nil {
		return err
	}
	defer conn.Close()
	c.report(cli.Describe(conn))

	received, sent, input := make(chan error, 1), make(chan error, 1), &watchedInput{}
	go func() {
		_, err := io.Copy(os.Stdout, conn)
		received <- err
	}()
	go func() {
		_, err := io.Copy(conn, input)
		if err == nil {
			_ = conn.CloseWrite() // fails only if the server has gone, which the reader reports
		} else if input.err != nil {
			tunnel.Reset(conn)
		}
		sent <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-received:
		if err != nil {
			return err
		}
	}
	for !input.silentFor(stdinGrace) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-sent:
			return err
		case <-time.After(stdinGrace / 10):
		}
	}
	return nil
}

// A watchedInput is stdin, and knows since when a read has been waiting.
type watchedInput struct {
	waitingSince atomic.Pointer[time.Time]
	err          error // other than io.EOF
}

func (w *watchedInput) Read(p []byte) (int, error) {
	w.waitingSince.Store(new(time.Now()))
	defer w.waitingSince.Store(nil)
	n, err := os.Stdin.Read(p)
	if err != io.EOF {
		w.err = err
	}
	return n, err
}

func (w *watchedInput) silentFor(d time.Duration) bool {
	since := w.waitingSince.Load()
	return since != nil && time.Since(*since) > d
}
