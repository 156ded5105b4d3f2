package record

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
)

// A Writer gathers records and sends them in one write.
type Writer struct {
	Sink io.Writer
	// Limit, if set, is the most content that a protected record may have.
	Limit int
	// FirstHello puts TLS 1.0 in the headers, as old servers expect there.
	FirstHello bool

	protection
	queue    []byte
	borrowed *buffer
	open     Type // of the last record in queue, if it can still grow
	openAt   int
}

func (w *Writer) SetKey(secret schedule.Secret) {
	w.Seal()
	w.protection = protect(secret)
}

func (w *Writer) UpdateKey() { w.SetKey(w.secret.Updated()) }

// Sealed returns how many records the current key has protected.
func (w *Writer) Sealed() uint64 { return w.sequence }

// MaxContent returns the most content that the next record can have.
func (w *Writer) MaxContent() int {
	if w.Protected() && w.Limit > 0 {
		return min(w.Limit, MaxPlaintext)
	}
	return MaxPlaintext
}

// Full reports whether another record might outgrow the buffer.
func (w *Writer) Full() bool { return len(w.queue)+HeaderSize+MaxCiphertext > len(buffer{}) }

// Add queues content, in the last record if that has the same type and room. It
// returns how many bytes this adds to the wire.
func (w *Writer) Add(t Type, content []byte) (wireSize int) {
	wireSize = len(content)
	for len(content) > 0 {
		if w.open != t || w.room() == 0 {
			wireSize += w.begin(t)
		}
		n := min(len(content), w.room())
		w.queue, content = append(w.queue, content[:n]...), content[n:]
	}
	return wireSize
}

func (w *Writer) room() int { return w.MaxContent() - (len(w.queue) - w.openAt - HeaderSize) }

func (w *Writer) encrypts(t Type) bool { return w.Protected() && t != ChangeCipherSpec }

func (w *Writer) begin(t Type) (overhead int) {
	w.Seal()
	if w.borrowed == nil {
		w.borrowed = buffers.Get().(*buffer)
		w.queue = w.borrowed[:0]
	}
	minor := byte(3)
	if w.FirstHello {
		minor = 1
	}
	w.open, w.openAt = t, len(w.queue)
	w.queue = append(w.queue, byte(t), 3, minor, 0, 0)
	if w.encrypts(t) {
		return HeaderSize + 1 + tagSize
	}
	return HeaderSize
}

// Seal ends the last record.
func (w *Writer) Seal() {
	t := w.open
	if t == 0 {
		return
	}
	w.open = 0
	body := w.openAt + HeaderSize
	if !w.encrypts(t) {
		binary.BigEndian.PutUint16(w.queue[body-2:], uint16(len(w.queue)-body))
		return
	}
	w.queue = slices.Grow(append(w.queue, byte(t)), tagSize)
	header, inner := w.queue[w.openAt:body], w.queue[body:]
	header[0] = byte(ApplicationData)
	binary.BigEndian.PutUint16(header[3:], uint16(len(inner)+tagSize))
	w.aead.Seal(inner[:0], w.currentNonce(), inner, header)
	w.queue = w.queue[:len(w.queue)+tagSize]
	w.sequence++
}

// Flush sends what is queued.
func (w *Writer) Flush() error {
	if w.borrowed == nil {
		return nil
	}
	w.Seal()
	_, err := w.Sink.Write(w.queue)
	buffers.Put(w.borrowed)
	w.borrowed, w.queue = nil, nil
	return err
}
