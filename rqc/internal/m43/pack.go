package m43

import "encoding/binary"

// Pack writes the entries of vectors, M bits each and lowest bit first, to fill dst.
func Pack(dst []byte, vectors []Vector) {
	var buffer [MatrixSize + 8]byte // room to store a whole word at any entry
	var pending uint64
	var at uint
	for c := range vectors {
		for _, entry := range vectors[c][:N] {
			pending |= entry << (at % 8)
			binary.LittleEndian.PutUint64(buffer[at/8:], pending)
			pending >>= (at%8 + M) &^ 7
			at += M
		}
	}
	copy(dst, buffer[:])
}

// Unpack is the inverse of Pack. It takes bits past the end of src as zero.
func Unpack(vectors []Vector, src []byte) {
	var buffer [MatrixSize + 8]byte
	copy(buffer[:], src)
	var at uint
	for c := range vectors {
		for i := range N {
			vectors[c][i] = binary.LittleEndian.Uint64(buffer[at/8:]) >> (at % 8) & (1<<M - 1)
			at += M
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
	return [...]Element{lo & (1<<M - 1), (lo>>M | hi<<(64-M)) & (1<<M - 1), hi >> (2*M - 64)}
}

func messageOf(f [Dimension]Element) (m Message) {
	binary.LittleEndian.PutUint64(m[:], f[0]|f[1]<<M)
	binary.LittleEndian.PutUint64(m[8:], f[1]>>(64-M)|f[2]<<(2*M-64))
	return m
}
