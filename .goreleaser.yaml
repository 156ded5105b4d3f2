version: 2
project_name: rqctls
builds:
  - &command
    id: server
    main: ./cmd/server
    binary: rqctls-server
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true] # --version reads the tag from the build
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
  - <<: *command
    id: client
    main: ./cmd/client
    binary: rqctls-client
  - <<: *command
    id: measure
    main: ./cmd/measure
    binary: rqctls-measure
archives:
  - files: [LICENSE, README.md, SECURITY.md, docs/*]
    format_overrides:
      - goos: windows
        formats: [zip]
