package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// ParseURL reads a host, host:port, [IPv6]:port, bare IPv6 address or URL. It adds
// scheme if there is none.
func ParseURL(s, scheme string) (*url.URL, error) {
	full := strings.TrimSpace(s)
	if ip, err := netip.ParseAddr(full); err == nil && ip.Is6() {
		full = "[" + strings.Replace(full, "%", "%25", 1) + "]"
	}
	if before, _, found := strings.Cut(full, "://"); !found || strings.ContainsAny(before, "/?#") {
		full = scheme + "://" + full
	}
	u, err := url.Parse(full)
	if err != nil {
		return nil, Usagef("%q is not a host, host:port or URL: %w", s, err)
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16); err != nil {
		return nil, Usagef("the port in %q is over 65535", s)
	}
	if u.Host == "" {
		return nil, Usagef("%q has no host", s)
	}
	return u, nil
}

// ParseAddress is ParseURL for when only host:port matters. It also takes a bare
// port, on 127.0.0.1. An empty defaultPort means that s must have one.
func ParseAddress(s, defaultPort string) (string, error) {
	if _, err := strconv.Atoi(s); err == nil {
		s = "127.0.0.1:" + s
	}
	u, err := ParseURL(s, "tcp")
	if err != nil {
		return "", err
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme], defaultPort)
	if port == "" {
		return "", Usagef("%q needs a port, as in %s", s, net.JoinHostPort(u.Hostname(), "8080"))
	}
	return net.JoinHostPort(u.Hostname(), port), nil
}

// Listen listens on an address that a user typed.
func Listen(ctx context.Context, s, defaultPort string, keepalive time.Duration) (net.Listener, error) {
	address, err := ParseAddress(s, defaultPort)
	if err != nil {
		return nil, err
	}
	listener, err := (&net.ListenConfig{KeepAlive: keepalive}).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}
