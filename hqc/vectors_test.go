package hqc

import (
	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/kemtest"
)

// The answers are the output of liboqs (August 2026), which carries the HQC team's
// reference code. Each digest covers 100 exchanges.
var vectors = []struct {
	scheme kem.Scheme
	digest string
	kemtest.Case
}{
	{HQC1(), "4bb92e6fbded918098e219a38b739afad2d924ea254fb6dea011a3a3ff58352a", kemtest.Case{
		Name:              "HQC-1",
		KeySeed:           "7f9c2ba4e88f827d616045507605853ed73b8093f6efbc88eb1a6eacfa66ef26",
		EncapsulationSeed: "3cb1eea988004b93103cfb0aeefd2a686e01fa4a58e8a3639ca8a1e3f9ae57e2",
		PublicKey:         "327b1116ab088b7bc6fcd814f747169ee3331209f3415aa9cf1e13ece9eb5672",
		Ciphertext:        "59c40146b625e44b227e19041495c74f6cd2871489cf5ccc041bec81a910b792",
		Secret:            "3f808ba4e727ea35c4f26d124d795a629dc7fdf76dfc128bd502f09490092ffa",
	}},
	{HQC3(), "27c74a863768a5d93987001908b802b7c9001d9dd906a68172bb294c097b4c18", kemtest.Case{
		Name:              "HQC-3",
		KeySeed:           "7f9c2ba4e88f827d616045507605853ed73b8093f6efbc88eb1a6eacfa66ef26",
		EncapsulationSeed: "3cb1eea988004b93103cfb0aeefd2a686e01fa4a58e8a3639ca8a1e3f9ae57e235b8cc873c23dc62",
		PublicKey:         "6379553cb8c94da72ca8ed64fab10831f4a7dd812af630c5ea94ce7f491f8df0",
		Ciphertext:        "cd002dc6df293dc13002ade4d27f6bf42049adbfc02c32ee7cbe54f13a1ed768",
		Secret:            "8bd56f752840135b6def3e4d6c4e601ddff87faa71896bcf8a669494367f9c3a",
	}},
	{HQC5(), "7851ea03a6ac43b5b9f6710d72aeb200d857fceee90792f4682876f6c14a9bf9", kemtest.Case{
		Name:              "HQC-5",
		KeySeed:           "7f9c2ba4e88f827d616045507605853ed73b8093f6efbc88eb1a6eacfa66ef26",
		EncapsulationSeed: "3cb1eea988004b93103cfb0aeefd2a686e01fa4a58e8a3639ca8a1e3f9ae57e235b8cc873c23dc62b8d260169afa2f75",
		PublicKey:         "fbfc2ca23e513a2621db996fbddca9ae87b434327d3fff1ff262cdb139824108",
		Ciphertext:        "5e16391c1f82650edaf077fcb477a60a6f4532461957b1999793283d283dd01f",
		Secret:            "39c33bba6f613543af50430c8269a502953a7177e1916dd71b7eccf31361184b",
	}},
}
