module github.com/rqctls/rqctls

go 1.26.0

require (
	github.com/cloudflare/circl v1.6.5
	golang.org/x/sys v0.50.0
)

require golang.org/x/crypto v0.60.0 // indirect
