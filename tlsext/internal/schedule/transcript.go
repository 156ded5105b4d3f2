package schedule

import (
	"hash"

	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A Transcript is the running hash of a handshake's messages.
type Transcript struct{ hash hash.Hash }

func (s *Suite) NewTranscript() Transcript { return Transcript{s.Hash.New()} }

func (t Transcript) Add(m wire.Message) { t.hash.Write(m) }
func (t Transcript) Sum() []byte        { return t.hash.Sum(nil) }

// SumWith returns what Sum would after more was added.
func (t Transcript) SumWith(more []byte) []byte {
	fork, err := t.hash.(hash.Cloner).Clone()
	check(err)
	fork.Write(more)
	return fork.Sum(nil)
}

// Restart replaces the first ClientHello by its hash, as a retry demands (section 4.4.1).
func (t Transcript) Restart() {
	first := t.Sum()
	t.hash.Reset()
	t.Add(wire.New(wire.TypeMessageHash, first))
}
