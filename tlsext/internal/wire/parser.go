package wire

import "golang.org/x/crypto/cryptobyte"

// A parser reads fields until one is missing, and then only zeros. It and the
// parsers of its vectors share one verdict, so a message is checked once, at its end.
type parser struct {
	rest      cryptobyte.String
	malformed *bool
}

// parse runs fields over data, which they must use up.
func parse(what string, data []byte, fields func(p *parser)) error {
	p := parser{data, new(bool)}
	fields(&p)
	if p.end(); *p.malformed {
		return Errorf(DecodeError, "the peer's %s is malformed", what)
	}
	return nil
}

func (p *parser) require(ok bool) { *p.malformed = *p.malformed || !ok }
func (p *parser) more() bool      { return !*p.malformed && !p.rest.Empty() }
func (p *parser) end()            { p.require(p.rest.Empty()) }

func (p *parser) bytes(n int) (b []byte) {
	p.require(p.rest.ReadBytes(&b, n))
	return b
}

func (p *parser) number(size int) (n uint32) {
	for _, b := range p.bytes(size) {
		n = n<<8 | uint32(b)
	}
	return n
}

func (p *parser) uint16() uint16 { return uint16(p.number(2)) }

func (p *parser) random() (r [32]byte) {
	copy(r[:], p.bytes(len(r)))
	return r
}

// opaque reads a length of prefix bytes, and then that many bytes, at least floor.
func (p *parser) opaque(prefix, floor int) []byte {
	b := p.bytes(int(p.number(prefix)))
	p.require(len(b) >= floor)
	return b
}

func (p *parser) within(data []byte) parser       { return parser{data, p.malformed} }
func (p *parser) vector(prefix, floor int) parser { return p.within(p.opaque(prefix, floor)) }

// opaques reads a non-empty vector of non-empty strings.
func (p *parser) opaques(prefix int) (all [][]byte) {
	for v := p.vector(2, 1); v.more(); {
		all = append(all, v.opaque(prefix, 1))
	}
	return all
}

// codePoints reads a non-empty vector of 16-bit values.
func codePoints[T ~uint16](p *parser, prefix int) []T {
	v := p.vector(prefix, 2)
	all := make([]T, 0, len(v.rest)/2)
	for v.more() {
		all = append(all, T(v.uint16()))
	}
	return all
}

// A codePointSet keeps the checks on a peer's lists linear in their length.
type codePointSet [1 << 16 / 64]uint64

func (s *codePointSet) has(v uint16) bool { return s[v/64]>>(v%64)&1 == 1 }

func (s *codePointSet) add(v uint16) (isNew bool) {
	isNew = !s.has(v)
	s[v/64] |= 1 << (v % 64)
	return isNew
}

// IsGREASE reports whether v is one of RFC 8701's reserved values.
func IsGREASE(v uint16) bool { return v&0x0f0f == 0x0a0a && v>>8 == v&0xff }
