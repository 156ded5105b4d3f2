package tlsext

import (
	"errors"
	"io"
	"net"
	"runtime"
	"sync"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	for range 3 { // pools and cleanups take more than one cycle
		runtime.GC()
	}
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestTenThousandHandshakes(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const waves, width = 20, 500
	client, server := configs("", "")
	resuming := *client
	resuming.Sessions = new(SessionCache)
	var settled int64
	for wave := range waves {
		var all sync.WaitGroup
		for i := range width {
			all.Go(func() {
				o := connect([]*Config{client, &resuming}[i%2], server)
				if err := errors.Join(o.clientErr, o.serverErr); err != nil {
					t.Error(err)
				}
			})
		}
		if all.Wait(); wave == 3 {
			settled = liveHeap()
		}
	}
	// A leak of 128 bytes a handshake would show.
	growth := liveHeap() - settled
	if t.Logf("the heap grew by %d bytes", growth); growth > 1<<20 {
		t.Fail()
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	if kemtest.Race {
		t.Skip("under the race detector, a sync.Pool drops buffers on purpose")
	}
	a, b := tcpPair(t)
	client, server := stacks()[1].client(a), stacks()[1].server(b)
	handshakeBoth(t, client, server)
	for _, size := range []int{1, 1000, 40000} {
		data := make([]byte, size)
		if allocations := testing.AllocsPerRun(100, func() {
			if err := errors.Join(kemtest.ErrorOf(client.Write(data)), kemtest.ErrorOf(io.ReadFull(server, data))); err != nil {
				t.Fatal(err)
			}
		}); allocations != 0 {
			t.Errorf("%d bytes: %v allocations", size, allocations)
		}
	}
}

// idleBytes is the heap that a pair of connections holds after one small message each way.
func idleBytes(t *testing.T, s stack) int64 {
	var held [200][2]tlsConn
	before := liveHeap()
	for i := range held {
		a, b := net.Pipe()
		held[i] = [2]tlsConn{s.client(a), s.server(b)}
		handshakeBoth(t, held[i][0], held[i][1])
		for from := range 2 {
			done := make(chan error)
			go func() { done <- kemtest.ErrorOf(held[i][from].Write([]byte("hello"))) }()
			if err := errors.Join(kemtest.ErrorOf(held[i][1-from].Read(make([]byte, 5))), <-done); err != nil {
				t.Fatal(err)
			}
		}
	}
	defer runtime.KeepAlive(&held)
	return (liveHeap() - before) / int64(len(held))
}

func TestIdleConnectionIsNoLargerThanCryptoTLS(t *testing.T) {
	theirs, ours := idleBytes(t, stacks()[0]), idleBytes(t, stacks()[1])
	if t.Logf("a pair holds %d bytes, against %d", ours, theirs); ours > theirs {
		t.Fail()
	}
}
