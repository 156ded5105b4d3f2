package main

import (
	"context"
	"net"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/internal/tunnel"
	"github.com/rqctls/rqctls/tlsext"
)

// A service runs until ctx ends and its connections have drained.
type service func(ctx context.Context, listener net.Listener, config *tlsext.Config) error

func (s *server) prepareTunnel() (service, error) {
	backend, err := cli.ParseAddress(s.forward, "")
	return func(ctx context.Context, listener net.Listener, config *tlsext.Config) error {
		return tunnel.Serve(ctx, tlsext.NewListener(listener, config), s.drain, s.log, func(conn net.Conn) {
			s.carry(conn.(*tlsext.Conn), backend)
		})
	}, err
}

func (s *server) carry(conn *tlsext.Conn, backend string) {
	log := s.log.With("remote", conn.RemoteAddr().String())
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()
	if err := conn.HandshakeContext(ctx); err != nil {
		log.Warn("handshake failed", "error", cli.Text(err.Error()))
		return
	}
	log = log.With("", cli.Describe(conn))
	far, err := (&net.Dialer{Timeout: s.timeout, KeepAlive: s.keepalive}).Dial("tcp", backend)
	if err != nil {
		log.Error("the service behind --forward cannot be reached", "error", err)
		tunnel.Reset(conn)
		return
	}
	defer far.Close()
	log.Info("tunnel")
	if err := tunnel.Join(conn, far.(*net.TCPConn)); err != nil {
		log.Warn("tunnel broke", "error", cli.Text(err.Error()))
	}
}
