package tlsext

import (
	"bytes"
	"crypto/tls"
	"io"
	"strings"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A verdict is what came of running one of our roles against a script.
type verdict struct {
	conn   *Conn
	peer   *scriptedPeer
	read   string
	err    error
	keyLog bytes.Buffer
}

type role bool

const ourClient, ourServer role = true, false

func (r role) String() string { return map[role]string{ourClient: "client", ourServer: "server"}[r] }

func (r role) against(s script) *verdict {
	near, far := newPipe()
	near.readSize = s.readSize
	v := &verdict{peer: &scriptedPeer{script: s, conn: far}}
	client, server := configs("", "")
	client.TLS.Certificates, server.TLS.ClientAuth = []tls.Certificate{clientCert}, tls.RequireAndVerifyClientCert
	client.Sessions, client.TLS.CipherSuites = new(SessionCache), []uint16{tls.TLS_AES_128_GCM_SHA256, tls.TLS_AES_256_GCM_SHA384}
	if s.resume {
		connect(client, server)
		v.peer.ticket = client.Sessions.sessions[sessionKey{server: host}]
	}
	config, play := server, v.peer.call
	if r == ourClient {
		config, play = client, v.peer.serve
	}
	config.Hello, config.TLS.KeyLogWriter = s.browser, &v.keyLog
	if s.configure != nil {
		s.configure(config)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		v.peer.play(play)
	}()
	v.conn = newConn(near, config, bool(r))
	read, err := io.ReadAll(v.conn)
	v.read, v.err = string(read), err
	near.Close()
	<-done
	return v
}

// lastAlert reads what we sent off the wire, with the keys from our log.
func (v *verdict) lastAlert() (alert []byte) {
	var stream bytes.Buffer
	readers := []*record.Reader{{Source: &stream}}
	for line := range strings.Lines(v.keyLog.String()) {
		r := &record.Reader{Source: &stream}
		r.SetKey(schedule.Secret{Suite: scriptSuite, Bytes: kemtest.Hex(strings.Fields(line)[2])})
		readers = append(readers, r)
	}
	for sent := v.peer.conn.other.written; len(sent) > 0; {
		size := record.HeaderSize + record.BodySize(sent)
		alert = nil
		for _, r := range readers {
			stream.Write(sent[:size])
			if rec, err := r.Next(); err == nil && rec.Type == record.Alert {
				alert = bytes.Clone(rec.Content)
			}
		}
		sent = sent[size:]
	}
	return alert
}

func (v *verdict) expectAlert(t *testing.T, want wire.Alert) {
	t.Helper()
	expectAlert(t, v.err, want)
	if got := v.lastAlert(); !bytes.Equal(got, []byte{2, byte(want)}) {
		t.Errorf("our last record is the alert %v, want [2 %d]", got, want)
	}
	if v.read != "" {
		t.Errorf("we delivered %q from a bad peer", v.read)
	}
}

func (v *verdict) expectPing(t *testing.T) {
	t.Helper()
	if v.err != nil || v.read != "ping" {
		t.Fatalf("read %q, %v", v.read, v.err)
	}
}

func on(name string, act action) script {
	return script{
		on:    map[string]action{name: act},
		retry: name == "HelloRetryRequest" || name == "second ClientHello",
	}
}

func instead(name string, message wire.Marshaler) script {
	return on(name, func(p *scriptedPeer, _ wire.Message) { p.send(kemtest.Must(message.Marshal())) })
}

func before(name string, act func(p *scriptedPeer)) script {
	return on(name, func(p *scriptedPeer, m wire.Message) { act(p); p.send(m) })
}

func flipLastBit(p *scriptedPeer, m wire.Message) {
	m[len(m)-1] ^= 1
	p.send(m)
}
