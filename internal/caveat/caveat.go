// Package caveat holds the warning that goes wherever RQC is compared with other schemes.
package caveat

const RQC = "RQC's 128 bits are its paper's claim. Our own estimates are 2^117 to 2^145 bit operations, " +
	"and NIST category 1 (ML-KEM-512, HQC-1) asks for about 2^143: see docs/security.md."
