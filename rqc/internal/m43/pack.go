package m43

import "encoding/binary"

// Four entries take 21 bytes and a half, so they start on a byte or in the middle of one.
const (
	quadBits = 4 * M
	mask     = 1<<M - 1
)

// A packed matrix, with room to move whole words at its end.
type packed [MatrixSize + 8]byte

// Pack writes the entries of vectors, M bits each and lowest bit first, to fill dst.
func Pack(dst []byte, vectors []Vector) {
	var buffer packed
	var at uint
	var pending uint64 // the half byte that the last four entries left
	for c := range vectors {
		for i := 0; i < N; i, at = i+4, at+quadBits {
			e, out, half := (*[4]Element)(vectors[c][i:]), buffer[at/8:][:24], at%8
			w0, w1, w2 := e[0]|e[1]<<M, e[1]>>(64-M)|e[2]<<(2*M-64), e[2]>>(128-2*M)|e[3]<<(3*M-128)
			if half != 0 {
				w0, w1, w2 = w0<<4|pending, w1<<4|w0>>60, w2<<4|w1>>60
			}
			binary.LittleEndian.PutUint64(out, w0)
			binary.LittleEndian.PutUint64(out[8:], w1)
			binary.LittleEndian.PutUint64(out[16:], w2)
			pending = w2 >> 40
		}
	}
	copy(dst, buffer[:])
}

// Unpack is the inverse of Pack. It takes bits past the end of src as zero.
func Unpack(vectors []Vector, src []byte) {
	var buffer packed
	copy(buffer[:], src)
	var at uint
	for c := range vectors {
		for i := 0; i < N; i, at = i+4, at+quadBits {
			e, in, half := (*[4]Element)(vectors[c][i:]), buffer[at/8:][:24], at%8
			e[0] = binary.LittleEndian.Uint64(in) >> half & mask
			e[1] = binary.LittleEndian.Uint64(in[M/8:]) >> half >> (M % 8) & mask
			e[2] = binary.LittleEndian.Uint64(in[2*M/8:]) >> half >> (2 * M % 8) & mask
			e[3] = binary.LittleEndian.Uint64(in[3*M/8:]) >> half >> (3 * M % 8) & mask
		}
	}
}

// Canonical reports whether the unused bits of a packed vector are zero.
func Canonical(packed []byte) bool {
	const usedBits = N*M - 8*(VectorSize-1)
	return packed[VectorSize-1]>>usedBits == 0
}

// A Message is what the code carries: 128 of the 129 bits of three elements.
type Message [MessageSize]byte

func (m *Message) elements() [Dimension]Element {
	lo, hi := binary.LittleEndian.Uint64(m[:]), binary.LittleEndian.Uint64(m[8:])
	return [...]Element{lo & mask, (lo>>M | hi<<(64-M)) & mask, hi >> (2*M - 64)}
}

func messageOf(f [Dimension]Element) (m Message) {
	binary.LittleEndian.PutUint64(m[:], f[0]|f[1]<<M)
	binary.LittleEndian.PutUint64(m[8:], f[1]>>(64-M)|f[2]<<(2*M-64))
	return m
}
