package interop

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/hybrid"
	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/tlsext"
)

// A loopback is our own server, and the way to it.
type loopback struct {
	plan     *Plan
	listener *net.TCPListener
	relay    string // or the listener's own address
}

func prepareLoopback(ctx context.Context, plan *Plan, _ *Report) (trials []*trial, err error) {
	l := &loopback{plan: plan}
	if l.listener, err = listen(ctx); err != nil {
		return nil, err
	}
	if l.relay, err = plan.Network.relayTo(ctx, l.listener.Addr().String(), plan); err != nil {
		return nil, err
	}
	for _, cert := range plan.Certificates {
		client, server, err := trusting(cert)
		if err != nil {
			return nil, &PlanError{fmt.Errorf("the certificate %s: %w", cert.Name, err)}
		}
		for _, hello := range plan.Hellos {
			for _, kind := range plan.Kinds {
				for _, g := range plan.Groups {
					t := newTrial(g, hello, cert.Name, kind)
					clientConfig, serverConfig := configure(client, server, g, hello, kind)
					if err := l.warmUp(ctx, t, clientConfig, serverConfig); err != nil {
						return nil, t.describe(err)
					}
					trials = append(trials, t)
				}
			}
		}
	}
	return trials, nil
}

// trusting returns the two sides' configs for mutual authentication. The client
// trusts the last certificate of the chain, at a time when the first is valid.
func trusting(cert Certificate) (client, server *tls.Config, err error) {
	if len(cert.Certificate.Certificate) == 0 {
		return nil, nil, errors.New("it is empty")
	}
	leaf, err := x509.ParseCertificate(cert.Certificate.Certificate[0])
	if err != nil {
		return nil, nil, err
	}
	client = &tls.Config{RootCAs: certs.Pool(cert.Certificate), Time: func() time.Time { return leaf.NotBefore }}
	switch {
	case len(leaf.DNSNames) > 0:
		client.ServerName = strings.Replace(leaf.DNSNames[0], "*", "www", 1)
	case len(leaf.IPAddresses) > 0:
		client.ServerName = leaf.IPAddresses[0].String()
	default:
		client.InsecureSkipVerify = true // there is no name to verify it for
	}
	kind := certs.Kind(cert.Name)
	if !slices.Contains(certs.Kinds, kind) {
		kind = certs.ECDSA
	}
	own, err := certs.Generate(kind, "client")
	if err != nil {
		return nil, nil, err
	}
	client.Certificates = []tls.Certificate{own}
	return client, &tls.Config{Certificates: []tls.Certificate{cert.Certificate}, ClientCAs: certs.Pool(own)}, nil
}

func configure(clientTLS, serverTLS *tls.Config, g tlsext.Group, hello utls.ClientHelloID, kind Kind) (client, server *tlsext.Config) {
	g.Share = false
	client = &tlsext.Config{TLS: clientTLS, Groups: []tlsext.Group{g}, Hello: hello}
	server = &tlsext.Config{TLS: serverTLS.Clone(), Groups: []tlsext.Group{g}}
	server.TLS.SessionTicketsDisabled = kind != Resumed
	switch kind {
	case Retried:
		guess := tlsext.Group{ID: tls.X25519, Scheme: hybrid.X25519(), Classical: true, Share: true}
		if g.ID == guess.ID {
			guess.ID, guess.Scheme = tls.CurveP256, hybrid.P256()
		}
		client.Groups = append(client.Groups, guess)
	case Resumed:
		client.Sessions = new(tlsext.SessionCache)
	case Mutual:
		server.TLS.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return client, server
}

const handshakeFailure = tls.AlertError(40)

// warmUp goes round the relay. It fetches a ticket, fills the caches, and finds the
// sizes even of a handshake that will be dropped.
func (l *loopback) warmUp(ctx context.Context, t *trial, client, server *tlsext.Config) error {
	var o observation
	for range 2 {
		o = l.handshake(ctx, l.listener.Addr().String(), client, server)
		if errors.Is(o.err, handshakeFailure) { // browsers, for one, take no Ed25519
			t.Outcome, t.Error = Impossible, "this hello accepts no signature that the certificate can make"
			return nil
		} else if o.err != nil {
			return o.err
		}
	}
	if t.Kind == Retried && !o.conn.ConnectionState().HelloRetryRequest {
		t.Outcome, t.Error = Impossible, "this hello always has a share for the group, so there is no retry"
		return nil
	}
	t.count(l.plan, o.conn)
	t.run = func(ctx context.Context) []observation {
		o := l.handshake(ctx, l.relay, client, server)
		if o.err == nil && o.conn.ConnectionState().DidResume != (t.Kind == Resumed) {
			o.err = errors.New("the session was not resumed")
		}
		return []observation{o}
	}
	return nil
}

func (l *loopback) handshake(ctx context.Context, address string, client, server *tlsext.Config) (o observation) {
	near, err := dial(ctx, address, l.plan.Timeout)
	if err != nil {
		return observation{err: err}
	}
	defer near.Close()
	l.listener.SetDeadline(time.Now().Add(l.plan.Timeout))
	far, err := l.listener.Accept()
	if err != nil {
		return observation{err: err}
	}
	served := make(chan error)
	go func() {
		var err error
		_, _, o.Server, err = side(tlsext.Server).shake(ctx, far, server, l.plan.Timeout)
		far.Close()
		served <- err
	}()
	if o.conn, o.Handshake, o.Client, err = side(tlsext.Client).shake(ctx, near, client, l.plan.Timeout); err != nil {
		near.Close()
	} else if client.Sessions != nil {
		_, err = io.Copy(io.Discard, o.conn) // for the next ticket
	}
	o.err = cmp.Or(err, <-served)
	return o
}
