package interop

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"time"

	"github.com/rqctls/rqctls/tlsext"
)

// A Network is what a relay between the client and the server imitates. Its zero
// value means no relay.
type Network struct {
	Delay         time.Duration `json:"delay_ns"`        // each way
	BitsPerSecond int64         `json:"bits_per_second"` // each way, of TCP payload; zero is unlimited
	Drop          Drop          `json:"drop_split_hello"`
}

// A Drop makes the relay cut a connection whose ClientHello is longer than one
// segment, as broken middleboxes do.
type Drop string

// The hellos that a relay looks at.
const (
	DropFirst Drop = "first"
	DropAny   Drop = "any" // also the one after a retry
)

func (n Network) isSlow() bool { return n.Delay > 0 || n.BitsPerSecond > 0 }

func (n Network) sendingTime(bytes int) time.Duration {
	if n.BitsPerSecond <= 0 {
		return 0
	}
	return time.Duration(int64(bytes) * 8 * int64(time.Second) / n.BitsPerSecond)
}

// predict leaves out the client's last flight, which it does not wait for.
func (n Network) predict(flights []Flight) (total time.Duration) {
	for i, f := range flights {
		if i < len(flights)-1 || !f.FromClient {
			total += n.Delay + n.sendingTime(f.Bytes)
		}
	}
	return total
}

// drops tells whether the relay is why a client's handshake failed.
func (n Network) drops(client *tlsext.Conn, mss int) bool {
	if client == nil || n.Drop == "" {
		return false
	}
	w := Count(client.Messages(), mss, 1)
	return w.ClientHelloBytes > mss || n.Drop == DropAny && !w.HelloFits
}

// relayTo returns the address to dial in place of server, until ctx ends.
func (n Network) relayTo(ctx context.Context, server string, plan *Plan) (string, error) {
	if n == (Network{}) {
		return server, nil
	}
	listener, err := listen(ctx)
	if err != nil {
		return "", err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go n.relay(ctx, client, server, plan)
		}
	}()
	return listener.Addr().String(), nil
}

func (n Network) relay(ctx context.Context, client net.Conn, address string, plan *Plan) {
	defer client.Close()
	server, err := dial(ctx, address, plan.Timeout)
	if err != nil {
		return
	}
	defer server.Close()
	deadline := time.Now().Add(plan.Timeout)
	client.SetDeadline(deadline)
	server.SetDeadline(deadline)
	var both sync.WaitGroup
	both.Go(func() { n.carry(client, server, plan.MSS) })
	both.Go(func() {
		n.carry(server, &middlebox{from: bufio.NewReader(client), mss: plan.MSS, drop: n.Drop}, plan.MSS)
	})
	both.Wait()
}

// carry delivers each segment when a link of this bandwidth and delay would.
func (n Network) carry(to net.Conn, from io.Reader, mss int) {
	type segment struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan segment, 1024)
	go func() {
		defer close(inFlight)
		for linkFree := time.Now(); ; {
			data := make([]byte, mss)
			size, err := from.Read(data)
			linkFree = time.Now().Add(max(time.Until(linkFree), 0) + n.sendingTime(size))
			if inFlight <- (segment{data[:size], linkFree.Add(n.Delay)}); err != nil {
				return
			}
		}
	}()
	for s := range inFlight {
		time.Sleep(time.Until(s.due))
		_, _ = to.Write(s.data) // if that end has gone, the other will find out
	}
	_ = to.(*net.TCPConn).CloseWrite()
}

// A middlebox passes on the client's records, and ends at a hello that it dislikes.
// In TLS 1.3 a client's only handshake records in the clear are its hellos.
type middlebox struct {
	from      *bufio.Reader
	mss, left int // left is what remains of the current record
	drop      Drop
}

func (m *middlebox) Read(p []byte) (int, error) {
	if m.drop == "" {
		return m.from.Read(p)
	}
	if m.left == 0 {
		const headerSize, handshake = 5, 22
		header, err := m.from.Peek(headerSize)
		if err != nil {
			return 0, err
		}
		if m.left = headerSize + int(binary.BigEndian.Uint16(header[3:])); header[0] == handshake && m.left > m.mss {
			return 0, io.EOF
		}
		if m.drop == DropFirst {
			m.drop = ""
		}
	}
	n, err := m.from.Read(p[:min(len(p), m.left)])
	m.left -= n
	return n, err
}
