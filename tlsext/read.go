package tlsext

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// maxIdleRecords bounds a run of records and post-handshake messages that bring
// no data, so that a peer cannot hold a Read or a handshake for ever.
const maxIdleRecords = 32

// remoteError is the Op under which crypto/tls too reports a peer's alert.
const remoteError = "remote error"

type inbound struct {
	sync.Mutex
	records  record.Reader
	data     []byte // application data, within the last record
	stream   []byte // handshake bytes that are not yet a whole message
	overhead int    // record framing that no message has been charged for
	idle     int
	err      error
}

// Read returns io.EOF at close_notify or when the connection ends between two
// records, and io.ErrUnexpectedEOF when it ends within one.
func (c *Conn) Read(p []byte) (int, error) {
	if err := c.Handshake(); err != nil || len(p) == 0 {
		return 0, err
	}
	if c.handedTo != nil {
		n, err := c.handedTo.Read(p)
		return n, withAlert(err)
	}
	in := &c.in
	in.Lock()
	defer in.Unlock()
	for len(in.data) == 0 {
		if in.err != nil {
			return 0, in.err
		}
		if err := c.readEstablished(); isTimeout(err) {
			return 0, err
		} else if err != nil {
			in.err = c.abort(err)
		}
	}
	n := copy(p, in.data)
	if in.data = in.data[n:]; len(in.data) == 0 {
		in.data = nil
		in.records.Release()
	}
	return n, nil
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// readEstablished takes one record, and acts on the messages that it completes.
func (c *Conn) readEstablished() error {
	if err := c.readRecord(); err != nil {
		return err
	}
	allowed := []wire.Type{wire.TypeKeyUpdate, wire.TypeNewSessionTicket}
	if !c.isClient {
		allowed = allowed[:1]
	}
	for {
		m, err := c.in.takeMessage(allowed)
		if m == nil {
			return err
		}
		if err := c.in.countIdle(); err != nil {
			return err
		}
		if m.Type() == wire.TypeKeyUpdate {
			err = c.acceptKeyUpdate(m)
		} else {
			err = c.resumption.acceptTicket(m)
		}
		if err != nil {
			return err
		}
	}
}

func (c *Conn) acceptKeyUpdate(m wire.Message) error {
	requested, err := wire.ParseKeyUpdate(m)
	if err != nil {
		return err
	}
	if err := c.in.checkBoundary(); err != nil {
		return err
	}
	c.in.records.UpdateKey()
	// The next Write answers. A Read that wrote could deadlock with a peer that is writing.
	if requested {
		c.out.updateOwed.Store(true)
	}
	return nil
}

// readRecord takes one record, and adds its content to in.data or in.stream.
func (c *Conn) readRecord() error {
	in, established := &c.in, c.established.Load()
	r, err := in.records.Next()
	if err != nil {
		return err
	}
	exposed := in.records.Protected() && !r.Encrypted
	switch {
	case r.Type == record.Handshake && !exposed && len(r.Content) > 0:
		in.stream = append(in.stream, r.Content...)
		in.overhead += r.WireSize - len(r.Content)
		return nil
	// A peer that fails before it has keys can only tell us so in the clear.
	case r.Type == record.Alert && (!exposed || !established):
		return in.acceptAlert(r.Content)
	case len(in.stream) > 0:
		return wire.Errorf(wire.UnexpectedMessage, "the peer interrupted a handshake message with another record")
	case r.Type == record.ApplicationData && established:
		if len(r.Content) == 0 {
			return in.countIdle()
		}
		in.data, in.idle = r.Content, 0
		return nil
	case r.Type == record.ChangeCipherSpec && !r.Encrypted && !established && len(c.messages) > 0 && string(r.Content) == "\x01":
		c.noteChangeCipherSpec(r.WireSize)
		return in.countIdle()
	default:
		return wire.Errorf(wire.UnexpectedMessage, "the peer sent a record of type %d and %d bytes where none may come", r.Type, len(r.Content))
	}
}

func (in *inbound) acceptAlert(content []byte) error {
	if len(content) != 2 {
		return wire.Errorf(wire.DecodeError, "the peer's alert is malformed")
	}
	const warning = 1
	switch alert := wire.Alert(content[1]); {
	case alert == wire.CloseNotify:
		return io.EOF
	// Before there are keys the peer may have TLS 1.2, where a warning is not fatal.
	case alert == wire.UserCanceled, content[0] == warning && alert == wire.UnrecognizedName && !in.records.Protected():
		return in.countIdle()
	default:
		return &net.OpError{Op: remoteError, Err: alert}
	}
}

func (in *inbound) countIdle() error {
	if in.idle++; in.idle > maxIdleRecords {
		return wire.Errorf(wire.UnexpectedMessage, "the peer sent more than %d records or messages in a row without data", maxIdleRecords)
	}
	return nil
}

// takeMessage returns the next message, or nil if it is not all there. It refuses
// a wrong type or size at once, without waiting for the body.
func (in *inbound) takeMessage(allowed []wire.Type) (wire.Message, error) {
	if len(in.stream) < wire.HeaderSize {
		return nil, nil
	}
	header := wire.Message(in.stream)
	if !slices.Contains(allowed, header.Type()) {
		var names []string
		for _, t := range allowed {
			names = append(names, t.String())
		}
		return nil, wire.Errorf(wire.UnexpectedMessage, "the peer sent a %v where only %s may come", header.Type(), strings.Join(names, " or "))
	}
	if limit := header.Type().MaxSize(); header.BodySize() > limit {
		return nil, wire.Errorf(wire.DecodeError, "the peer's %v has %d bytes, over the limit of %d", header.Type(), header.BodySize(), limit)
	}
	m, rest, _ := wire.Cut(in.stream)
	if in.stream = rest; len(rest) == 0 {
		in.stream = nil
	}
	return m, nil
}

// checkBoundary keeps bytes that came under one key from counting under the next.
func (in *inbound) checkBoundary() error {
	if len(in.stream) > 0 {
		return wire.Errorf(wire.UnexpectedMessage, "the peer sent handshake bytes across a change of keys")
	}
	return nil
}
