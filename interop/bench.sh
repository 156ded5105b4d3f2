#!/usr/bin/env bash
# Repeats the figures of docs/performance.md. Many short rounds, each through every
# benchmark, let a machine's drift hit all alike. Usage: interop/bench.sh [ROUNDS]
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

GOBIN=$work go install golang.org/x/perf/cmd/benchstat@v0.0.0-20260908200009-22c9c6c9d4da
go test -c -o "$work/interop" ./interop
go test -c -o "$work/interop-purego" -tags purego ./interop
go test -c -o "$work/m43" ./rqc/internal/m43
go test -c -o "$work/keccak" ./internal/keccak
cd "$work"
bench() { "./$1" -test.run '^$' -test.bench "$2" -test.benchtime 50ms | grep -v '^pkg:'; }
for _ in $(seq "${1:-60}"); do
  { bench interop .; bench m43 .; bench keccak .; } >>native
  bench interop-purego KEM/op=exchange >>purego
done

# compare TITLE FILE FILTER COLUMNS: the first column is the base.
compare() {
  printf '\n== %s\n' "$1"
  ./benchstat -table '' -filter ".unit:ns/op $3" -col "$4" "$2" | grep -v '^geomean'
}
rqc=RQCBlockMSAG128 ours=tlsext+X25519RQC128
grep -m1 '^cpu:' native
compare 'Against ML-KEM-512' native .name:KEM "/scheme@(MLKEM512 $rqc HQC1)"
compare 'Against ML-KEM-768' native .name:KEM "/scheme@(MLKEM768 $rqc)"
compare 'Without assembly' purego .name:KEM "/scheme@(MLKEM512 $rqc HQC1)"
for base in cryptotls+X25519MLKEM768 cryptotls+X25519 tlsext+X25519MLKEM768; do
  compare "Against $base" native '.name:(Handshake OR Bulk)' "/stack@($base $ours)"
done
compare "RQC's own decoder" native .name:Decode /decoder
compare 'Our Keccak against crypto/sha3' native .name:SHAKE256 /kernel
