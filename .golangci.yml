version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable:
    - errorlint
    - gocognit
    - misspell
    - nolintlint
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        # Documented never to fail.
        - crypto/rand.Read
        - (*crypto/sha3.SHAKE).Read
        - (*math/rand/v2.ChaCha8).Read
        # These fail only on a closed connection, where the next Read or Write says so.
        - (net.Conn).SetDeadline
        - (net.Conn).SetWriteDeadline
        - (*net.TCPListener).SetDeadline
    gocognit:
      min-complexity: 35
    staticcheck:
      dot-import-whitelist:
        - github.com/mmcloughlin/avo/build
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A test that fails to write sees that in what it then reads.
      - path: _test\.go
        linters: [errcheck]
        text: "(Write|WriteString|Copy|CopyN|Read|Discard|CloseWrite|Deadline|SetLinger)` is not checked"
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/rqctls/rqctls
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
