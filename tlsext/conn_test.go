package tlsext

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/record"
)

type stack struct {
	name           string
	client, server func(net.Conn) tlsConn
}

func stacks() []stack {
	client, server := configs("", "")
	oldClient, oldServer := configs("", "")
	oldClient.Fallback, oldServer.Fallback, oldServer.TLS.MaxVersion = true, true, tls.VersionTLS12
	return []stack{
		{"crypto/tls", func(c net.Conn) tlsConn { return tls.Client(c, client.TLS) }, func(c net.Conn) tlsConn { return tls.Server(c, server.TLS) }},
		{"tlsext", func(c net.Conn) tlsConn { return Client(c, client) }, func(c net.Conn) tlsConn { return Server(c, server) }},
		{"fallback", func(c net.Conn) tlsConn { return Client(c, oldClient) }, func(c net.Conn) tlsConn { return Server(c, oldServer) }},
	}
}

// A valve holds back what is written through it, once it is shut.
type valve struct {
	net.Conn
	shut bool
	held []byte
}

func (v *valve) Write(p []byte) (int, error) {
	if !v.shut {
		return v.Conn.Write(p)
	}
	v.held = append(v.held, p...)
	return len(p), nil
}

// likeCryptoTLS runs check on crypto/tls too, which shows that it expects the right thing.
func likeCryptoTLS(t *testing.T, check func(t *testing.T, client, server tlsConn, fromServer *valve)) {
	for _, s := range stacks() {
		t.Run(s.name, func(t *testing.T) {
			a, b := tcpPair(t)
			fromServer := &valve{Conn: b}
			client, server := s.client(a), s.server(fromServer)
			handshakeBoth(t, client, server)
			check(t, client, server, fromServer)
		})
	}
}

func expectIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestCutConnection(t *testing.T) {
	for cut, want := range map[int]error{0: io.EOF, 3: io.ErrUnexpectedEOF, 5: io.ErrUnexpectedEOF, 12: io.ErrUnexpectedEOF} {
		likeCryptoTLS(t, func(t *testing.T, client, server tlsConn, v *valve) {
			v.shut = true
			io.WriteString(server, "hello")
			v.Conn.Write(v.held[:cut])
			v.Close()
			for range 2 {
				if n, err := client.Read(make([]byte, 10)); n != 0 || err != want { //nolint:errorlint // callers compare these with ==
					t.Errorf("cut after %d bytes: %d, %v", cut, n, err)
				}
			}
		})
	}
	for _, s := range stacks() {
		for sent, want := range map[string]error{"": io.EOF, "\x16\x03\x01\x01\x00\x01": io.ErrUnexpectedEOF} {
			near, far := newPipe()
			io.WriteString(far, sent)
			far.Close()
			expectIs(t, s.server(near).Handshake(), want)
		}
	}
}

func TestReadSurvivesItsDeadline(t *testing.T) {
	likeCryptoTLS(t, func(t *testing.T, client, server tlsConn, v *valve) {
		v.shut = true
		io.WriteString(server, "hello")
		got := make([]byte, 10)
		for _, part := range [][]byte{nil, v.held[:2], v.held[2:9]} {
			v.Conn.Write(part)
			client.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
			expectIs(t, kemtest.ErrorOf(client.Read(got)), os.ErrDeadlineExceeded)
		}
		v.Conn.Write(v.held[9:])
		client.SetDeadline(time.Time{})
		if n, err := client.Read(got); err != nil || string(got[:n]) != "hello" {
			t.Errorf("read %q, %v", got[:n], err)
		}
	})
}

func TestWriteDoesNotSurviveItsDeadline(t *testing.T) {
	likeCryptoTLS(t, func(t *testing.T, client, _ tlsConn, _ *valve) {
		for _, deadline := range []time.Time{time.Unix(1, 0), {}} {
			client.SetWriteDeadline(deadline)
			expectIs(t, kemtest.ErrorOf(client.Write([]byte("x"))), os.ErrDeadlineExceeded)
		}
		if ours, ok := client.(*Conn); ok && ours.handedTo == nil {
			expectIs(t, ours.CloseWrite(), os.ErrDeadlineExceeded) // close_notify cannot follow a lost record
		}
	})
}

func TestCloseEndsReadAndWrite(t *testing.T) {
	likeCryptoTLS(t, func(t *testing.T, client, server tlsConn, _ *valve) {
		ended := make(chan error)
		go func() { ended <- kemtest.ErrorOf(client.Read(make([]byte, 1))) }()
		go func() { ended <- kemtest.ErrorOf(client.Write(make([]byte, 64<<20))) }()
		server.Read(make([]byte, 1)) // the Write has begun, and is too large to finish
		expectIs(t, client.Close(), nil)
		for _, err := range []error{<-ended, <-ended, client.Close(), kemtest.ErrorOf(client.Write([]byte("x")))} {
			expectIs(t, err, net.ErrClosed)
		}
	})
}

func transfer(t *testing.T, client, server tlsConn, size int) {
	sent := make([]byte, size)
	rand.NewChaCha8([32]byte{}).Read(sent)
	done := make(chan error)
	go func() { done <- echo(server) }()
	go func() {
		var err error
		for rest, r := sent, rand.New(rand.NewPCG(1, 1)); len(rest) > 0 && err == nil; {
			n := min(len(rest), 1<<r.IntN(18))
			_, err = client.Write(rest[:n])
			rest = rest[n:]
		}
		done <- errors.Join(err, client.CloseWrite())
	}()
	got, err := io.ReadAll(client)
	if err := errors.Join(err, <-done, <-done); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("%d of %d bytes came back: %v", len(got), size, err)
	}
}

func TestReadBesideWriteAndHalfClose(t *testing.T) {
	likeCryptoTLS(t, func(t *testing.T, client, server tlsConn, _ *valve) {
		transfer(t, client, server, 8<<20)
		if _, err := client.Write([]byte("x")); err == nil {
			t.Error("a Write after CloseWrite succeeded")
		}
	})
}

func TestKeysChangeBeforeTheirLimit(t *testing.T) {
	client, server := configs("", "")
	a, b := tcpPair(t)
	ours, theirs := Client(a, client), tls.Server(b, server.TLS)
	handshakeBoth(t, ours, theirs)
	if ours.out.keyLimit != 1<<24 {
		t.Errorf("the limit is %d records", ours.out.keyLimit)
	}
	ours.out.keyLimit = 3
	expectIs(t, ours.KeyUpdate(), nil)
	if transfer(t, ours, theirs, 1<<20); ours.out.records.Sealed() > 4 {
		t.Errorf("one key protected %d records", ours.out.records.Sealed())
	}
}

func TestKeyUpdateIsAnswered(t *testing.T) {
	clientConfig, serverConfig := configs("", "")
	a, b := tcpPair(t)
	client, server := Client(a, clientConfig), Server(b, serverConfig)
	handshakeBoth(t, client, server)
	for range 2 * maxIdleRecords {
		for _, pair := range [][2]*Conn{{client, server}, {server, client}} {
			if err := errors.Join(pair[0].KeyUpdate(), kemtest.ErrorOf(pair[0].Write([]byte{1})), kemtest.ErrorOf(pair[1].Read([]byte{0})),
				kemtest.ErrorOf(pair[1].Write([]byte{1})), kemtest.ErrorOf(pair[0].Read([]byte{0}))); err != nil || pair[1].out.records.Sealed() != 1 {
				t.Fatalf("the answer's key has protected %d records: %v", pair[1].out.records.Sealed(), err)
			}
		}
	}
}

func TestFirstRecordsAreSmallUnlessDisabled(t *testing.T) {
	for disabled, want := range map[bool]int{false: 1220, true: 5022} {
		client, server := configs("", "")
		client.TLS.DynamicRecordSizingDisabled = disabled
		a, b := tcpPair(t)
		v := &valve{Conn: a}
		c := Client(v, client)
		handshakeBoth(t, c, Server(b, server))
		v.shut = true
		if c.Write(make([]byte, 5000)); record.HeaderSize+record.BodySize(v.held) != want {
			t.Errorf("disabled %v: the first record's body has %d bytes", disabled, record.BodySize(v.held))
		}
	}
}

func TestCancellationAndTimeouts(t *testing.T) {
	client, _ := configs("", "")
	a, silent := tcpPair(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		silent.Read(make([]byte, 1))
		cancel()
	}()
	expectIs(t, Client(a, client).HandshakeContext(ctx), context.Canceled)
	expectIs(t, kemtest.ErrorOf(a.Write([]byte("x"))), net.ErrClosed)

	listener := kemtest.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	for _, d := range []*net.Dialer{{Timeout: 20 * time.Millisecond}, {Deadline: time.Now().Add(40 * time.Millisecond)}} {
		if _, err := DialWithDialer(d, "tcp", listener.Addr().String(), client); !isTimeout(err) {
			t.Errorf("got %v, want a timeout", err)
		}
	}
}

func TestPeerThatIsNotTLS(t *testing.T) {
	client, server := configs("", "")
	for _, c := range []struct {
		config     *Config
		sent, want string
	}{
		{server, "GET / HTTP/1.1\r\n\r\n", "plain HTTP"}, {client, "HTTP/1.1 400 Bad Request\r\n", "plain HTTP"},
		{client, "\x1b[2JSSH", `began with "\x1b[2JS"`},
	} {
		near, far := newPipe()
		io.WriteString(far, c.sent)
		err := newConn(near, c.config, c.config == client).Handshake()
		if expectError(t, err, c.want); !errors.As(err, new(tls.RecordHeaderError)) {
			t.Errorf("%T is not a tls.RecordHeaderError", err)
		}
	}
}
