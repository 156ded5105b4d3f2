// Package tunnel joins connections, for both ends of a tunnel.
package tunnel

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/rqctls/rqctls/tlsext"
)

// A Stream can be closed one way at a time.
type Stream interface {
	net.Conn
	CloseWrite() error
}

// Join copies both ways until both have ended, and passes each end on as a half-close.
// A failure either way resets both connections, so that it cannot pass for an end.
func Join(a, b Stream) error {
	results := make(chan error)
	for _, direction := range [][2]Stream{{a, b}, {b, a}} {
		go func() {
			_, err := io.Copy(direction[0], direction[1])
			if err == nil {
				_ = direction[0].CloseWrite() // fails only if that end has gone, which its own reader reports
			}
			results <- err
		}()
	}
	var failure error
	for range 2 {
		if failure = cmp.Or(failure, <-results); failure != nil {
			Reset(a)
			Reset(b)
		}
	}
	return failure
}

// Reset closes conn with neither close_notify nor FIN.
func Reset(conn net.Conn) {
	if secure, ok := conn.(*tlsext.Conn); ok {
		conn = secure.NetConn()
	}
	if tcp, ok := conn.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(0) // fails only if conn is closed already
	}
	conn.Close()
}

// ErrCutShort means that connections were still open when the time to drain ran out.
var ErrCutShort = errors.New("connections were still open after the time to drain")

// Serve handles each connection until ctx ends, and then waits up to drain for those
// that are open. It closes each one that handle is done with.
func Serve(ctx context.Context, listener net.Listener, drain time.Duration, log *slog.Logger, handle func(net.Conn)) error {
	context.AfterFunc(ctx, func() { listener.Close() })
	overdue, cutShort := context.WithCancel(context.Background())
	defer cutShort()
	var open sync.WaitGroup
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err == nil {
			open.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(overdue, func() { Reset(conn) })()
				handle(conn)
			})
		} else if ctx.Err() == nil {
			log.Error("accept failed", "error", err) // most often for want of file descriptors
			time.Sleep(100 * time.Millisecond)
		}
	}
	time.AfterFunc(drain, cutShort)
	Wait(overdue, &open)
	if overdue.Err() == nil {
		return nil
	}
	grace, cancel := context.WithTimeout(context.Background(), time.Second) // for the resets to go out
	defer cancel()
	Wait(grace, &open)
	return ErrCutShort
}

// Wait waits for group, or for ctx to end.
func Wait(ctx context.Context, group *sync.WaitGroup) {
	ctx, done := context.WithCancel(ctx)
	go func() {
		group.Wait()
		done()
	}()
	<-ctx.Done()
}
