package tlsext

import (
	"crypto/tls"
	"fmt"
	"slices"

	"github.com/cloudflare/circl/kem"
	"github.com/cloudflare/circl/kem/mlkem/mlkem1024"
	"github.com/cloudflare/circl/kem/mlkem/mlkem512"
	"github.com/cloudflare/circl/kem/mlkem/mlkem768"

	"github.com/rqctls/rqctls/hqc"
	"github.com/rqctls/rqctls/hybrid"
	"github.com/rqctls/rqctls/rqc"
)

// This is the only file that knows a key exchange by name.

// A KnownGroup is a group that ParseGroups can name.
type KnownGroup struct {
	Group
	Name string
	// Level is the security that its designers claim against a quantum computer.
	Level string
	// Origin is who chose the code point: "standard", "oqs-provider" or "rqctls".
	Origin  string
	aliases []string
}

// KnownGroups returns the groups that ParseGroups can name.
func KnownGroups() []KnownGroup { return slices.Clone(table) }

const (
	standard = "standard"
	oqs      = "oqs-provider"
	ours     = "rqctls"

	// Our own estimates put RQC below NIST's category 1: see docs/security.md.
	paperClaim = "128 bits claimed by the paper"
	category1  = "NIST category 1"
	category3  = "NIST category 3"
	category5  = "NIST category 5"
)

var table = []KnownGroup{
	postQuantum(0xFEA0, "X25519RQC128", hybrid.X25519RQC128(), paperClaim, ours),
	postQuantum(0xFEA1, "SecP256r1RQC128", hybrid.SecP256r1RQC128(), paperClaim, ours, "p256_rqc128"),
	postQuantum(0xFEA2, "RQC128", rqc.RQC128(), paperClaim, ours),

	joined(0x11EC, "X25519MLKEM768", mlkem768.Scheme(), hybrid.X25519(), category3, standard),
	joined(0x11EB, "SecP256r1MLKEM768", hybrid.P256(), mlkem768.Scheme(), category3, standard),
	joined(0x11ED, "SecP384r1MLKEM1024", hybrid.P384(), mlkem1024.Scheme(), category5, standard),
	joined(0x2FB6, "x25519_mlkem512", mlkem512.Scheme(), hybrid.X25519(), category1, oqs),
	postQuantum(0x0200, "MLKEM512", mlkem512.Scheme(), category1, standard),
	postQuantum(0x0201, "MLKEM768", mlkem768.Scheme(), category3, standard),
	postQuantum(0x0202, "MLKEM1024", mlkem1024.Scheme(), category5, standard),

	postQuantum(65075, "hqc1", hqc.HQC1(), category1, oqs),
	joined(65076, "p256_hqc1", hybrid.P256(), hqc.HQC1(), category1, oqs),
	joined(65077, "x25519_hqc1", hybrid.X25519(), hqc.HQC1(), category1, oqs),
	postQuantum(65078, "hqc3", hqc.HQC3(), category3, oqs),
	joined(65079, "p384_hqc3", hybrid.P384(), hqc.HQC3(), category3, oqs),
	joined(65080, "x448_hqc3", hybrid.X448(), hqc.HQC3(), category3, oqs),
	postQuantum(65081, "hqc5", hqc.HQC5(), category5, oqs),
	joined(65082, "p521_hqc5", hybrid.P521(), hqc.HQC5(), category5, oqs),

	classical(29, hybrid.X25519(), "curve25519"),
	classical(30, hybrid.X448(), "curve448"),
	classical(23, hybrid.P256(), "secp256r1", "prime256v1", "CurveP256"),
	classical(24, hybrid.P384(), "secp384r1", "CurveP384"),
	classical(25, hybrid.P521(), "secp521r1", "CurveP521"),
}

var (
	// Their hello fits one segment of 1,220 bytes.
	defaultGroups = mustParseGroups("*X25519RQC128, X25519MLKEM768, *X25519, P-256, P-384")
	// A compact hello adds these under Fallback.
	fallbackGroups = mustParseGroups("X25519, P-256")
	// These are what tls.Config.CurvePreferences speaks of.
	cryptoTLSGroups = mustParseGroups("X25519MLKEM768, SecP256r1MLKEM768, SecP384r1MLKEM1024, X25519, P-256, P-384, P-521")
)

func postQuantum(id tls.CurveID, name string, s kem.Scheme, level, origin string, aliases ...string) KnownGroup {
	return KnownGroup{Group{ID: id, Scheme: s}, name, level, origin, aliases}
}

func joined(id tls.CurveID, name string, first, second kem.Scheme, level, origin string) KnownGroup {
	return postQuantum(id, name, hybrid.New(name, first, second), level, origin)
}

func classical(id tls.CurveID, s kem.Scheme, aliases ...string) KnownGroup {
	return KnownGroup{Group{ID: id, Scheme: s, Classical: true}, s.Name(), "none", standard, aliases}
}

func mustParseGroups(list string) []Group {
	groups, err := ParseGroups(list)
	if err != nil {
		panic(err)
	}
	return groups
}

func knownGroup(id tls.CurveID) (Group, bool) {
	for _, known := range table {
		if known.ID == id {
			return known.Group, true
		}
	}
	return Group{}, false
}

// The registry keeps the code points below 512 for curves and finite fields.
func isClassical(id tls.CurveID) bool { return id < 512 }

func codePointName(id tls.CurveID) string {
	if g, ok := knownGroup(id); ok {
		return g.String()
	}
	if finiteFields := [...]string{"2048", "3072", "4096", "6144", "8192"}; id >= 256 && int(id-256) < len(finiteFields) {
		return "ffdhe" + finiteFields[id-256]
	}
	return fmt.Sprintf("%#04x", uint16(id))
}
