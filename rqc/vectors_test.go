package rqc_test

import "github.com/rqctls/rqctls/internal/kemtest"

// The answers come from two model-written implementations of docs/spec.md that
// agree. The paper's authors have published none.

const accumulatedCount, accumulatedDigest = 1000, "09a229fd65c84f4991bd9b3780f73a02ddb054c73abd751c52afe7c289574576"

var cases = []kemtest.Case{
	{
		Name:                      "ordinary",
		KeySeed:                   "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f",
		EncapsulationSeed:         "202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f",
		PublicKey:                 "ed50473c891f3e15c3a13bb125401e71c5623f915c16afc024daf6be43dc4de8",
		Ciphertext:                "9293fbfdbf2cfa862ec3a5acb6cbf50a606281216c9410023a2e1613ef55d81c",
		Secret:                    "dfde605709ffc0d24b3bddea9913d3ff09b1943d0bb5c34d666ca3a4699e403a",
		SecretWithFirstBitFlipped: "dac6b54af650810de6a47d55f5cd80191c093d93fac892abdeed20ab5dd8044d",
	},
	{
		Name:                      "the error has rank 34",
		KeySeed:                   "0000000000000000000000000000000000000000000000000000000000000000",
		EncapsulationSeed:         "ecb101000000000062b186f80f61bfaa8fc78808b641db119296f93e7d3dbdac",
		PublicKey:                 "2d4bf1a9616a45a63653cd5b506467aade925f41fae66ed30928ccd8f7e8d27e",
		Ciphertext:                "880895c4bcb73b53957adac9d05bb7237271ad41f46fb468bec630da0a79a6dd",
		Secret:                    "7a6ce68306ee0505bdf71e136dbe77989c98e4419e7d7d0a6b1201fe12dc9619",
		SecretWithFirstBitFlipped: "1b6b78c657932d0863f8222aad4dea64b5756ab1489aaf44648b27fd45ba14d5",
	},
	{
		Name:                      "a support candidate is dependent",
		KeySeed:                   "0000000000000000000000000000000000000000000000000000000000000000",
		EncapsulationSeed:         "83243e24000000001b31cf8aaba99aaa294370b13e56055465864f3d4e93c2ba",
		PublicKey:                 "2d4bf1a9616a45a63653cd5b506467aade925f41fae66ed30928ccd8f7e8d27e",
		Ciphertext:                "93a77ab611ffe2fb2ba84bbc335eee08821e4b811f785f83f4bf5ad9dbf20596",
		Secret:                    "027ee5bfba822e2fdfd5375a7479ef99be353d055fbaa56e0b289956033769c8",
		SecretWithFirstBitFlipped: "6d28d7e9ab317a125b93c5827e0ddcad992d69df8bc71e91d0b97433218587a3",
	},
	{
		Name:                      "the tail misses one error dimension",
		KeySeed:                   "0000000000000000000000000000000000000000000000000000000000000000",
		EncapsulationSeed:         "55471a0000000000000000000000000000000000000000000000000000000000",
		PublicKey:                 "2d4bf1a9616a45a63653cd5b506467aade925f41fae66ed30928ccd8f7e8d27e",
		Ciphertext:                "8a624004cce695b3cb6de6e31217d5efc6236eb311c02a3c2ef00304b4d0ca17",
		Secret:                    "97755e361b8bc56ae6ece2800c55635b5ca3a725da3be0fc00ef6863affe21d5",
		SecretWithFirstBitFlipped: "7da57ab3b4b7233af90e94c999eb8645daf12cd39cf20232efb0fc664118a456",
	},
}
