// Command server serves HTTPS, or the far end of a tunnel, over post-quantum TLS.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/rqctls/rqctls/internal/cli"
)

const help = `Usage: rqctls-server [flags]

Serves HTTPS over X25519RQC128. Its page shows each visitor their own handshake, as does
/handshake.json. SIGHUP reloads the certificates, and SIGTERM drains the connections.
SSLKEYLOGFILE names a key log. Experimental and unaudited.

Examples:
  rqctls-server                                       make a certificate, print a client command
  rqctls-server --groups all --keep server.pem        accept every group, keep the certificate
  rqctls-server --listen :443 --cert chain.pem --key key.pem --proxy http://127.0.0.1:8080
  rqctls-server --forward 127.0.0.1:22 --client-ca clients.pem
`

func main() { cli.Main("rqctls-server", help, new(server)) }

type server struct {
	cli.Negotiation
	credentials
	listen, proxy, forward, logFormat string
	timeout, drain, keepalive         time.Duration
	maxConnections                    int

	log *slog.Logger
}

func (s *server) DefineFlags(f *pflag.FlagSet) {
	f.StringVar(&s.listen, "listen", "127.0.0.1:4433", "the `ADDRESS` to listen on")
	s.Negotiation.DefineFlags(f)
	s.defineCertificateFlags(f)
	f.StringVar(&s.proxy, "proxy", "", "front the HTTP service at `URL`")
	f.StringVar(&s.forward, "forward", "", "front the TCP service at `HOST:PORT`, as the far end of a tunnel")
	f.DurationVar(&s.timeout, "timeout", 10*time.Second, "how long a client may take over its handshake and headers, or stall a body")
	f.IntVar(&s.maxConnections, "max-connections", 1024, "serve `N` connections at once, and let others wait")
	f.DurationVar(&s.drain, "drain", 30*time.Second, "how long connections may go on after SIGTERM")
	f.DurationVar(&s.keepalive, "keepalive", 15*time.Second, "the idle time before TCP keepalives")
	f.StringVar(&s.logFormat, "log-format", "text", "`text` or json, on stderr")
}

func (s *server) check(args []string) error {
	switch {
	case len(args) > 0:
		return cli.Usagef("unexpected argument %q; give an address with --listen", args[0])
	case s.proxy != "" && s.forward != "":
		return cli.Usagef("--proxy and --forward exclude each other")
	case s.maxConnections < 1 || s.timeout <= 0:
		return cli.Usagef("--max-connections and --timeout must be positive")
	case s.logFormat == "text":
		s.log = slog.New(slog.NewTextHandler(os.Stderr, nil))
	case s.logFormat == "json":
		s.log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	default:
		return cli.Usagef("--log-format is text or json, not %q", s.logFormat)
	}
	return s.credentials.check()
}

func (s *server) Run(ctx context.Context, args []string) error {
	if err := s.check(args); err != nil {
		return err
	}
	isTunnel := s.forward != ""
	prepare := s.prepareHTTP
	if isTunnel {
		prepare = s.prepareTunnel
	}
	serve, err := prepare()
	if err != nil {
		return err
	}
	config, err := s.Config(isTunnel)
	if err != nil {
		return err
	}
	listener, err := cli.Listen(ctx, s.listen, "4433", s.keepalive)
	if err != nil {
		return err
	}
	defer listener.Close()
	address := reachable(listener.Addr().(*net.TCPAddr))
	if config.TLS, err = s.watch(ctx, address.IP.String(), isTunnel, s.log); err != nil {
		return err
	}
	s.log.Info("listening", "address", listener.Addr().String())
	fmt.Printf("Listening on %s. To connect:\n\n  %s\n\n", listener.Addr(), s.clientCommand(address, config))
	context.AfterFunc(ctx, func() { s.log.Info("draining") })
	return serve(ctx, limit(listener, s.maxConnections), config)
}

// reachable turns an address that stands for every interface into one that can be dialled.
func reachable(address *net.TCPAddr) *net.TCPAddr {
	if address.IP.IsUnspecified() {
		return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return address
}
