package tlsext

import (
	"crypto/hmac"
	"crypto/tls"
	"encoding/binary"
	"slices"
	"time"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// maxTicketsTried bounds the work that one hello can cause.
const maxTicketsTried = 5

func (hs *serverHandshake) usesTickets() bool {
	return !hs.TLS.SessionTicketsDisabled && slices.Contains(hs.clientHello.PSKModes, wire.PSKModeWithExchange)
}

// resume takes up the first usable ticket, and returns the extension that says so.
// With none, it returns nil and the handshake is a full one.
func (hs *serverHandshake) resume() (wire.Extensions, error) {
	hello := hs.clientHello
	hs.ticket.notAfter = hs.now().Add(maxSessionAge)
	if !hs.usesTickets() {
		return nil, nil
	}
	for i, sealed := range hello.Tickets[:min(len(hello.Tickets), maxTicketsTried)] {
		t := openTicket(sealed, hs.ticketKeys(hs.base), hello.ServerName)
		if t == nil || t.suite.Hash != hs.suite.Hash || !hs.now().Before(t.notAfter) {
			continue
		}
		if !hmac.Equal(hello.Binders[i], hs.suite.Early(t.psk).Binder(hs.transcript.SumWith(hello.BeforeBinders()))) {
			return nil, wire.Errorf(wire.DecryptError, "the client's binder does not match its ticket")
		}
		if client, ok := hs.stillAccepts(t); ok {
			hs.ticket, hs.client = *t, client
			return wire.Extensions{wire.Uint16(wire.ExtPreSharedKey, uint16(i))}, nil
		}
	}
	return nil, nil
}

// stillAccepts reports whether a full handshake would now ask the same of the
// client as t's did, and accept the answer.
func (hs *serverHandshake) stillAccepts(t *ticket) (client peer, ok bool) {
	if asked := t.client != nil; !asked || hs.TLS.ClientAuth == tls.NoClientCert {
		return client, !asked && hs.TLS.ClientAuth == tls.NoClientCert
	}
	client, err := readChain(t.client, stapleRequests())
	return client, err == nil && hs.verify(&client, "") == nil
}

// issueTicket queues a ticket. awaited is what the client has yet to send of the handshake.
func (hs *serverHandshake) issueTicket(awaited wire.Message) error {
	if !hs.usesTickets() {
		return nil
	}
	t := hs.ticket
	t.suite, t.psk = hs.suite, hs.master.Derive(schedule.Resumption, hs.transcript.SumWith(awaited)).TicketKey(nil)
	sealed, err := t.seal(hs.ticketKeys(hs.base)[0], hs.clientHello.ServerName)
	if err != nil {
		return wire.Errorf(wire.InternalError, "sealing a ticket: %w", err)
	}
	if len(sealed) > maxTicketSize {
		return nil
	}
	ageAdd, err := hs.random(4)
	if err != nil {
		return err
	}
	lifetime := min(max(t.notAfter.Sub(hs.now()), 0), maxSessionAge)
	m, err := (&wire.NewSessionTicket{Lifetime: uint32(lifetime / time.Second), AgeAdd: binary.BigEndian.Uint32(ageAdd), Ticket: sealed}).Marshal()
	hs.conn.out.records.Add(record.Handshake, m)
	return err
}
