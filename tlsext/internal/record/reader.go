package record

import (
	"bytes"
	"errors"
	"io"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A Record's Content lasts until the next call of its Reader.
type Record struct {
	Type      Type
	Content   []byte
	Encrypted bool
	WireSize  int
}

// A Reader can be used again after its source has timed out.
type Reader struct {
	Source io.Reader
	// EarlyData is how many bytes of records to drop, for want of a key that opens
	// them, before the next good one.
	EarlyData int

	protection
	unread   []byte // a part of idle or borrowed, with the rest of it as capacity
	borrowed *buffer
	idle     [512]byte
}

func (r *Reader) SetKey(secret schedule.Secret) { r.protection = protect(secret) }
func (r *Reader) UpdateKey()                    { r.SetKey(r.secret.Updated()) }

// Header waits for the next record's header and leaves it unread.
func (r *Reader) Header() ([HeaderSize]byte, error) {
	if err := r.fill(HeaderSize); err != nil {
		return [HeaderSize]byte{}, err
	}
	return [HeaderSize]byte(r.unread), nil
}

// Next returns io.EOF if the source ends between records, and io.ErrUnexpectedEOF within one.
func (r *Reader) Next() (Record, error) {
	for {
		whole, err := r.frame()
		if err != nil {
			return Record{}, err
		}
		rec := Record{Type: Type(whole[0]), Content: whole[HeaderSize:], WireSize: len(whole)}
		if rec.Type != ApplicationData {
			return rec, nil
		}
		if r.Protected() {
			if inner, err := r.aead.Open(rec.Content[:0], r.currentNonce(), rec.Content, whole[:HeaderSize]); err == nil {
				r.sequence++
				r.EarlyData = 0
				return unwrap(inner, len(whole))
			}
		}
		switch {
		case r.EarlyData >= len(whole):
			r.EarlyData -= len(whole)
		case r.EarlyData > 0:
			return Record{}, wire.Errorf(wire.UnexpectedMessage, "the client sent more early data than we will skip")
		case r.Protected():
			return Record{}, wire.Errorf(wire.BadRecordMAC, "a record from the peer does not decrypt")
		default:
			return rec, nil
		}
	}
}

func (r *Reader) frame() ([]byte, error) {
	header, err := r.Header()
	if err != nil {
		return nil, err
	}
	t, size, limit := Type(header[0]), BodySize(header[:]), MaxPlaintext
	if t < ChangeCipherSpec || t > ApplicationData {
		return nil, wire.Errorf(wire.UnexpectedMessage, "the peer sent a record of the unknown type %d", t)
	}
	if t == ApplicationData {
		limit = MaxCiphertext
	}
	if size > limit {
		return nil, wire.Errorf(wire.RecordOverflow, "the peer sent a record of %d bytes, over the limit of %d", size, limit)
	}
	if err := r.fill(HeaderSize + size); err != nil {
		return nil, err
	}
	whole := r.unread[:HeaderSize+size]
	r.unread = r.unread[len(whole):]
	return whole, nil
}

// unwrap splits a decrypted record into its content, type and padding.
func unwrap(inner []byte, wireSize int) (Record, error) {
	if len(inner) > MaxPlaintext+1 {
		return Record{}, wire.Errorf(wire.RecordOverflow, "a record from the peer decrypts to more than %d bytes", MaxPlaintext)
	}
	if inner = bytes.TrimRight(inner, "\x00"); len(inner) == 0 {
		return Record{}, wire.Errorf(wire.UnexpectedMessage, "a record from the peer is all padding")
	}
	last := len(inner) - 1
	return Record{Type(inner[last]), inner[:last], true, wireSize}, nil
}

// fill reads until n bytes are unread.
func (r *Reader) fill(n int) error {
	if len(r.unread) >= n {
		return nil
	}
	r.Release()
	if cap(r.unread) < n {
		space := r.idle[:]
		if n > len(space) && r.borrowed == nil {
			r.borrowed = buffers.Get().(*buffer)
		}
		if r.borrowed != nil {
			space = r.borrowed[:]
		}
		r.unread = space[:copy(space, r.unread)]
	}
	have := len(r.unread)
	read, err := io.ReadAtLeast(r.Source, r.unread[have:cap(r.unread)], n-have)
	r.unread = r.unread[:have+read]
	if errors.Is(err, io.EOF) && have > 0 {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Release gives back the large buffer if nothing in it is unread. The caller
// must be done with the last record.
func (r *Reader) Release() {
	if len(r.unread) > 0 {
		return
	}
	if r.borrowed != nil {
		buffers.Put(r.borrowed)
	}
	r.borrowed, r.unread = nil, r.idle[:0]
}
