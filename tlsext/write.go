package tlsext

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

const (
	// RFC 8446, section 5.5, allows AES-GCM 2^24.5 full records under one key.
	recordsPerKey = 1 << 24

	// The first records each fit a segment, so that the peer can decrypt them as
	// they come while TCP's window is still small.
	smallRecords, smallRecordSize = 12, 1198

	// alertTimeout keeps a peer that does not read from holding up an error or a Close.
	alertTimeout = 5 * time.Second
)

type outbound struct {
	sync.Mutex
	records    record.Writer
	smallLeft  int
	keyLimit   uint64
	updateOwed atomic.Bool
	err        error
}

var errWriteClosed = errors.New("tlsext: writing has been shut down")

// Write sends p. After an error, every later Write returns the same one.
func (c *Conn) Write(p []byte) (sent int, err error) {
	if c.closed.Load() {
		return 0, net.ErrClosed
	}
	if err := c.Handshake(); err != nil {
		return 0, err
	}
	if c.handedTo != nil {
		return c.handedTo.Write(p)
	}
	out := &c.out
	out.Lock()
	defer out.Unlock()
	for queued := 0; queued < len(p) && out.err == nil; {
		if out.updateOwed.Load() || out.records.Sealed() >= out.keyLimit {
			out.updateKey(false)
		}
		size := min(len(p)-queued, out.records.MaxContent())
		if out.smallLeft > 0 {
			size, out.smallLeft = min(size, smallRecordSize), out.smallLeft-1
		}
		out.records.Add(record.ApplicationData, p[queued:queued+size])
		out.records.Seal()
		if queued += size; queued == len(p) || out.records.Full() {
			if out.err = out.records.Flush(); out.err == nil {
				sent = queued
			}
		}
	}
	return sent, out.err
}

// KeyUpdate changes the key that this side writes with, and asks the peer to change
// its own. Keys also change by themselves before they wear out.
func (c *Conn) KeyUpdate() error {
	if err := c.Handshake(); err != nil {
		return err
	}
	if c.handedTo != nil {
		return errors.New("tlsext: a connection that has fallen back cannot update its keys on request")
	}
	c.out.Lock()
	defer c.out.Unlock()
	if c.out.err == nil {
		c.out.updateKey(true)
		c.out.err = c.out.records.Flush()
	}
	return c.out.err
}

func (out *outbound) updateKey(askPeer bool) {
	// A request that arrives from here on gets an update of its own.
	if !askPeer {
		out.updateOwed.Store(false)
	}
	out.records.Add(record.Handshake, wire.KeyUpdate(askPeer))
	out.records.UpdateKey()
}

// CloseWrite tells the peer that no more data will come. Reading goes on.
func (c *Conn) CloseWrite() error {
	if !c.established.Load() {
		return errTooEarly
	}
	if c.handedTo != nil {
		return c.handedTo.CloseWrite()
	}
	c.out.Lock()
	defer c.out.Unlock()
	if c.out.err != nil && !errors.Is(c.out.err, errWriteClosed) {
		return c.out.err
	}
	return c.sendAlert(wire.CloseNotify, errWriteClosed)
}

// Close sends close_notify and closes the connection underneath. During a Write it
// only does the latter, which ends that Write.
func (c *Conn) Close() error {
	if c.closed.Swap(true) {
		return net.ErrClosed
	}
	if !c.established.Load() {
		return c.conn.Close()
	}
	if c.handedTo != nil {
		return c.handedTo.Close()
	}
	var alertErr error
	if c.out.TryLock() {
		if err := c.sendAlert(wire.CloseNotify, net.ErrClosed); err != nil {
			alertErr = fmt.Errorf("tlsext: closed without sending close_notify: %w", err)
		}
		c.out.Unlock()
	}
	return cmp.Or(c.conn.Close(), alertErr)
}

// abort tells the peer of err, if it is of the kind that has an alert, and returns it.
func (c *Conn) abort(err error) error {
	unstarted := c.isClient && len(c.messages) == 0
	if fault, ok := errors.AsType[*wire.Error](err); ok && c.handedTo == nil && !unstarted {
		// A Write may be blocked with the lock held, and the deadline ends that too.
		c.conn.SetWriteDeadline(time.Now().Add(alertTimeout))
		c.out.Lock()
		defer c.out.Unlock()
		_ = c.sendAlert(fault.Alert, err) // err says more than a failure to report it would
	}
	return err
}

// sendAlert sends the last record of this direction, after which writes return
// afterwards. The caller holds c.out.
func (c *Conn) sendAlert(alert wire.Alert, afterwards error) error {
	if c.out.err != nil {
		return nil
	}
	c.out.err = afterwards
	level := byte(2) // fatal
	if alert == wire.CloseNotify {
		level = 1
	}
	c.conn.SetWriteDeadline(time.Now().Add(alertTimeout))
	c.out.records.Add(record.Alert, []byte{level, byte(alert)})
	return c.out.records.Flush()
}
