package tlsext

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/tls"
	"fmt"
	"io"
	"sync"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

const changeCipherSpec = "ChangeCipherSpec"

// A handshake is what the two roles share. Each role is one straight run of steps,
// and every step names the messages that may come next, so none can be skipped.
type handshake struct {
	*settings
	ctx  context.Context
	conn *Conn

	clientHello *wire.ClientHello
	suite       *schedule.Suite
	transcript  schedule.Transcript
	master      schedule.Secret
	// The handshake traffic secrets.
	ownSecret, peerSecret schedule.Secret
	sentChangeCipherSpec  bool
}

// receiveFirst reads the peer's first message, and also returns all that it read
// from the network, in case another stack has to start from there.
func (hs *handshake) receiveFirst(t wire.Type) (m wire.Message, consumed []byte, err error) {
	records, raw := &hs.conn.in.records, hs.conn.conn
	var copied bytes.Buffer
	records.Source = io.TeeReader(raw, &copied)
	defer func() { records.Source = raw }()

	header, err := records.Header()
	if err != nil {
		return nil, nil, err
	}
	if t := record.Type(header[0]); t < record.ChangeCipherSpec || t > record.ApplicationData || header[1] != 3 {
		return nil, nil, notTLS(header, hs.conn)
	}
	m, err = hs.receive(t)
	return m, copied.Bytes(), err
}

// notTLS has no alert, since the peer could not read one.
func notTLS(header [record.HeaderSize]byte, c *Conn) error {
	err := tls.RecordHeaderError{RecordHeader: header, Conn: c.conn, Msg: fmt.Sprintf("the peer does not speak TLS: it began with %q", header[:])}
	switch string(header[:4]) {
	case "GET ", "HEAD", "POST", "PUT ", "DELE", "OPTI", "PATC", "CONN", "PRI ":
		err.Msg = "the client sent plain HTTP to a TLS port; use https://"
	case "HTTP":
		err.Msg = "the server answered in plain HTTP, not TLS"
	}
	return err
}

// receive returns the next message, without adding it to the transcript.
func (hs *handshake) receive(allowed ...wire.Type) (wire.Message, error) {
	c := hs.conn
	for {
		m, err := c.in.takeMessage(allowed)
		if err != nil {
			return nil, err
		}
		if m != nil {
			c.note(m.Name(), !c.isClient, len(m)+c.in.overhead)
			c.in.overhead = 0
			return m, nil
		}
		if err := c.readRecord(); err != nil {
			return nil, err
		}
	}
}

// queue adds m to the flight, but not to the transcript.
func (hs *handshake) queue(m wire.Message) {
	hs.conn.note(m.Name(), hs.conn.isClient, hs.conn.out.records.Add(record.Handshake, m))
}

// send adds a message to the flight and the transcript.
func (hs *handshake) send(message wire.Marshaler) error {
	m, err := message.Marshal()
	if err != nil {
		return err
	}
	hs.transcript.Add(m)
	hs.queue(m)
	return nil
}

func (hs *handshake) flush() error { return hs.conn.out.records.Flush() }

// imitateTLS12 sends the one ChangeCipherSpec that middleboxes expect of a
// handshake with a session ID (RFC 8446, appendix D.4).
func (hs *handshake) imitateTLS12() {
	if c := hs.conn; !hs.sentChangeCipherSpec && len(hs.clientHello.SessionID) > 0 {
		hs.sentChangeCipherSpec = true
		c.note(changeCipherSpec, c.isClient, c.out.records.Add(record.ChangeCipherSpec, []byte{1}))
	}
}

func (hs *handshake) chooseSuite(suite *schedule.Suite) {
	hs.suite, hs.transcript = suite, suite.NewTranscript()
	hs.conn.state.Version, hs.conn.state.CipherSuite = tls.VersionTLS13, suite.ID
}

// protectHandshake follows the ServerHello. psk is nil unless a session is resumed.
func (hs *handshake) protectHandshake(g Group, psk, shared []byte) (err error) {
	c := hs.conn
	c.state.CurveID, c.group, c.state.DidResume = g.ID, g.String(), psk != nil
	secret := hs.suite.Early(psk).Next(shared)
	hs.master = secret.Next(nil)
	hs.ownSecret, hs.peerSecret, err = hs.trafficSecrets(secret, schedule.ClientHandshake, schedule.ServerHandshake)
	c.out.records.SetKey(hs.ownSecret)
	c.in.records.SetKey(hs.peerSecret)
	return err
}

// applicationSecrets follows the server's Finished.
func (hs *handshake) applicationSecrets() (own, peer schedule.Secret, err error) {
	c := hs.conn
	if c.out.keyLimit = recordsPerKey; !hs.TLS.DynamicRecordSizingDisabled {
		c.out.smallLeft = smallRecords
	}
	if c.exporter, err = hs.derive(hs.master, schedule.Exporter); err != nil {
		return own, peer, err
	}
	return hs.trafficSecrets(hs.master, schedule.ClientApplication, schedule.ServerApplication)
}

func (hs *handshake) trafficSecrets(from schedule.Secret, ownLabel, peerLabel schedule.Label) (own, peer schedule.Secret, err error) {
	if !hs.conn.isClient {
		ownLabel, peerLabel = peerLabel, ownLabel
	}
	own, ownErr := hs.derive(from, ownLabel)
	if peer, err = hs.derive(from, peerLabel); err == nil {
		err = ownErr
	}
	return own, peer, err
}

var (
	keyLogMu     sync.Mutex // connections share a log
	keyLogLabels = map[schedule.Label]string{
		schedule.ClientHandshake:   "CLIENT_HANDSHAKE_TRAFFIC_SECRET",
		schedule.ServerHandshake:   "SERVER_HANDSHAKE_TRAFFIC_SECRET",
		schedule.ClientApplication: "CLIENT_TRAFFIC_SECRET_0",
		schedule.ServerApplication: "SERVER_TRAFFIC_SECRET_0",
		schedule.Exporter:          "EXPORTER_SECRET",
	}
)

// derive binds a secret to the transcript so far, and logs it if the user asks.
func (hs *handshake) derive(from schedule.Secret, label schedule.Label) (schedule.Secret, error) {
	secret := from.Derive(label, hs.transcript.Sum())
	if hs.TLS.KeyLogWriter != nil {
		keyLogMu.Lock()
		defer keyLogMu.Unlock()
		if _, err := fmt.Fprintf(hs.TLS.KeyLogWriter, "%s %x %x\n", keyLogLabels[label], hs.clientHello.Random, secret.Bytes); err != nil {
			return secret, wire.Errorf(wire.InternalError, "writing to tls.Config.KeyLogWriter: %w", err)
		}
	}
	return secret, nil
}

// finished returns the Finished that the owner of secret would send now.
func (hs *handshake) finished(secret schedule.Secret) wire.Message {
	return wire.New(wire.TypeFinished, secret.Finished(hs.transcript.Sum()))
}

func (hs *handshake) receiveFinished(want wire.Message) error {
	m, err := hs.receive(wire.TypeFinished)
	if err != nil {
		return err
	}
	if len(m) != len(want) {
		return wire.Errorf(wire.DecodeError, "the peer's Finished has %d bytes, not %d", m.BodySize(), want.BodySize())
	}
	if !hmac.Equal(m, want) {
		return wire.Errorf(wire.DecryptError, "the peer's Finished is wrong: the handshake was altered")
	}
	hs.transcript.Add(m)
	return hs.conn.in.checkBoundary()
}

// limitRecords obeys RFC 8449, whose limit counts the content type too.
func (hs *handshake) limitRecords(limit uint16) error {
	if limit < 64 {
		return wire.Errorf(wire.IllegalParameter, "the peer's record size limit of %d is below 64", limit)
	}
	hs.conn.out.records.Limit = int(limit) - 1
	return nil
}
