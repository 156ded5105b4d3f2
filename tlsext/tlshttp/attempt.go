package tlshttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"

	"github.com/rqctls/rqctls/tlsext"
)

var errOtherProtocol = errors.New("tlshttp: the server does not keep to a version of HTTP that we allow")

// An attempt carries a request from one pool to the other, when the server picks
// the protocol that we did not expect. It keeps the new connection and the unread body.
type attempt struct {
	request *http.Request
	host    string
	body    io.ReadCloser
	conn    atomic.Pointer[tlsext.Conn] // set once a pool has taken the request

	mu       sync.Mutex
	spare    *tlsext.Conn
	finished bool
}

type attemptKey struct{}

func newAttempt(req *http.Request) *attempt {
	a := &attempt{host: req.URL.Host, body: req.Body}
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		a.conn.Store(info.Conn.(*tlsext.Conn))
	}})
	a.request = req.WithContext(context.WithValue(ctx, attemptKey{}, a))
	if req.Body != nil && req.Body != http.NoBody {
		a.request.Body = guardedBody{req.Body, a}
	}
	return a
}

// canRepeat also gets a new body, if net/http had begun on the old one before it dialled again.
func (a *attempt) canRepeat() bool {
	if a.conn.Load() == nil || a.body == nil || a.body == http.NoBody {
		return true
	}
	if a.request.GetBody == nil {
		return false
	}
	body, err := a.request.GetBody()
	a.request = a.request.WithContext(a.request.Context())
	a.request.Body = body
	return err == nil
}

// A guardedBody ignores the Close with which net/http answers a failed dial.
type guardedBody struct {
	io.Reader
	attempt *attempt
}

func (b guardedBody) Close() error {
	if b.attempt.conn.Load() == nil {
		return nil
	}
	return b.attempt.body.Close()
}

func (a *attempt) takeSpare() (conn *tlsext.Conn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	conn, a.spare = a.spare, nil
	return conn
}

// keepSpare may come after finish, since net/http lets a dial outlive its request.
func (a *attempt) keepSpare(conn *tlsext.Conn) {
	a.mu.Lock()
	if !a.finished {
		conn, a.spare = a.spare, conn
	}
	a.mu.Unlock()
	if conn != nil {
		conn.Close()
	}
}

func (a *attempt) finish() {
	a.mu.Lock()
	a.finished = true
	a.mu.Unlock()
	if conn := a.takeSpare(); conn != nil {
		conn.Close()
	}
	if a.body != nil && a.conn.Load() == nil {
		a.body.Close()
	}
}
