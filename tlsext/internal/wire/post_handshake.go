package wire

type NewSessionTicket struct {
	Lifetime   uint32 // seconds
	AgeAdd     uint32
	Nonce      []byte
	Ticket     []byte
	Extensions Extensions
}

func ParseNewSessionTicket(m Message) (*NewSessionTicket, error) {
	t := new(NewSessionTicket)
	return t, parseWithExtensions(m, &t.Extensions, func(p *parser) {
		t.Lifetime, t.AgeAdd, t.Nonce, t.Ticket = p.number(4), p.number(4), p.opaque(1, 0), p.opaque(2, 1)
		t.Extensions = p.extensions(func(ExtensionType, *parser) bool { return false })
	})
}

func (t *NewSessionTicket) Marshal() (Message, error) {
	return build(TypeNewSessionTicket, func(b *builder) {
		b.AddUint32(t.Lifetime)
		b.AddUint32(t.AgeAdd)
		b.AddUint8LengthPrefixed(raw(t.Nonce))
		b.AddUint16LengthPrefixed(raw(t.Ticket))
		t.Extensions.build(b)
	})
}

// KeyUpdate returns that message, which may ask the peer to update its key too.
func KeyUpdate(requested bool) Message {
	if requested {
		return New(TypeKeyUpdate, []byte{1})
	}
	return New(TypeKeyUpdate, []byte{0})
}

func ParseKeyUpdate(m Message) (requested bool, err error) {
	var request uint32
	if err := parse("KeyUpdate", m.Body(), func(p *parser) { request = p.number(1) }); err != nil {
		return false, err
	}
	if request > 1 {
		return false, Errorf(IllegalParameter, "the peer's KeyUpdate has the unknown request %d", request)
	}
	return request == 1, nil
}
