package wire

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// The algorithms of RFC 8879.
const (
	Zlib   = 1
	Brotli = 2
	Zstd   = 3
)

// DecompressCertificate turns a CompressedCertificate into a Certificate message.
// It never produces more than the announced size, which is itself limited.
func DecompressCertificate(m Message, offered []uint16) (Message, error) {
	var algorithm uint16
	var size int
	var compressed []byte
	if err := parse("CompressedCertificate", m.Body(), func(p *parser) {
		algorithm, size, compressed = p.uint16(), int(p.number(3)), p.opaque(3, 1)
	}); err != nil {
		return nil, err
	}
	if !slices.Contains(offered, algorithm) {
		return nil, Errorf(IllegalParameter, "the server compressed its certificate with algorithm %d, which we did not offer", algorithm)
	}
	if limit := TypeCertificate.MaxSize(); size > limit {
		return nil, Errorf(BadCertificate, "the server's certificate would unpack to %d bytes, over the limit of %d", size, limit)
	}
	body, err := decompress(algorithm, bytes.NewReader(compressed), int64(size)+1)
	if err != nil {
		return nil, Errorf(BadCertificate, "the server's certificate does not unpack: %w", err)
	}
	if len(body) != size {
		return nil, Errorf(BadCertificate, "the server's certificate does not unpack to the %d bytes that it announced", size)
	}
	return New(TypeCertificate, body), nil
}

func decompress(algorithm uint16, compressed io.Reader, limit int64) (body []byte, err error) {
	var r io.Reader
	switch algorithm {
	case Zlib:
		if r, err = zlib.NewReader(compressed); err != nil {
			return nil, err
		}
	case Brotli:
		r = brotli.NewReader(compressed)
	case Zstd:
		// RFC 8878 asks decoders to take windows of up to 8 MiB.
		decoder, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		r = decoder
	default:
		return nil, errors.New("unknown algorithm")
	}
	return io.ReadAll(io.LimitReader(r, limit))
}
