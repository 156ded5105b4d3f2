package tlsext

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

var errStalled = errors.New("both ends of the pipe are waiting to read")

// A pipeEnd is one end of a buffered connection in memory. Where a socket would
// hang because both ends wait, it returns errStalled.
type pipeEnd struct {
	net.Conn // nil: only the methods below are used
	changed  *sync.Cond
	other    *pipeEnd

	inbox           bytes.Buffer
	written         []byte
	waiting, closed bool
	readSize        int // the most that one Read returns, if set
}

func newPipe() (a, b *pipeEnd) {
	changed := sync.NewCond(new(sync.Mutex))
	a, b = &pipeEnd{changed: changed}, &pipeEnd{changed: changed}
	a.other, b.other = b, a
	return a, b
}

func (e *pipeEnd) Read(p []byte) (int, error) {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	for e.inbox.Len() == 0 {
		switch {
		case e.other.closed:
			return 0, io.EOF
		case e.other.waiting && e.other.inbox.Len() == 0:
			return 0, errStalled
		}
		e.waiting = true
		e.changed.Wait()
		e.waiting = false
	}
	if e.readSize > 0 {
		p = p[:min(len(p), e.readSize)]
	}
	return e.inbox.Read(p)
}

func (e *pipeEnd) Write(p []byte) (int, error) {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	e.written = append(e.written, p...)
	e.changed.Broadcast()
	return e.other.inbox.Write(p)
}

func (e *pipeEnd) Close() error {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	e.closed = true
	e.changed.Broadcast()
	return nil
}

func (e *pipeEnd) RemoteAddr() net.Addr             { return &net.UnixAddr{Name: "pipe"} }
func (e *pipeEnd) SetWriteDeadline(time.Time) error { return nil }
