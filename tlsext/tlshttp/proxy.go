package tlshttp

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	socks "golang.org/x/net/proxy"
)

const (
	connectTimeout   = time.Minute
	maxConnectHeader = 64 << 10
)

// A baseDialer opens TCP connections as its transport would.
type baseDialer struct{ base *http.Transport }

func (d baseDialer) Dial(network, addr string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, addr)
}

func (d baseDialer) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	if d.base.DialContext != nil {
		return d.base.DialContext(ctx, network, addr)
	}
	if dial := d.base.Dial; dial != nil { //nolint:staticcheck // a field that is set is not ignored
		return dial(network, addr)
	}
	return new(net.Dialer).DialContext(ctx, network, addr)
}

// dialThrough returns a stream to addr, by way of proxy unless that is nil.
func dialThrough(ctx context.Context, base *http.Transport, proxy *url.URL, addr string) (conn net.Conn, err error) {
	if proxy == nil {
		return baseDialer{base}.DialContext(ctx, "tcp", addr)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	switch proxy.Scheme {
	case "http", "https":
		conn, err = dialHTTPProxy(ctx, base, proxy, addr)
	default:
		var dialer socks.Dialer
		if dialer, err = socks.FromURL(proxy, baseDialer{base}); err == nil {
			if withContext, ok := dialer.(socks.ContextDialer); ok {
				conn, err = withContext.DialContext(ctx, "tcp", addr)
			} else {
				conn, err = dialer.Dial("tcp", addr)
			}
		}
	}
	if err != nil {
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
	}
	return conn, nil
}

func dialHTTPProxy(ctx context.Context, base *http.Transport, proxy *url.URL, addr string) (net.Conn, error) {
	port := cmp.Or(proxy.Port(), map[string]string{"http": "80", "https": "443"}[proxy.Scheme])
	raw, err := baseDialer{base}.DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), port))
	if err != nil {
		return nil, err
	}
	conn := raw
	if proxy.Scheme == "https" {
		config := cmp.Or(base.TLSClientConfig, new(tls.Config)).Clone()
		config.ServerName, config.NextProtos = proxy.Hostname(), nil
		conn = tls.Client(raw, config)
	}
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	if err = connect(ctx, conn, base, proxy, addr); !stop() {
		err = ctx.Err()
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}

func connect(ctx context.Context, conn net.Conn, base *http.Transport, proxy *url.URL, addr string) (err error) {
	header := base.ProxyConnectHeader
	if base.GetProxyConnectHeader != nil {
		if header, err = base.GetProxyConnectHeader(ctx, proxy, addr); err != nil {
			return err
		}
	}
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: addr}, Host: addr, Header: http.Header{}}
	maps.Copy(req.Header, header)
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// The buffer cannot swallow any of the tunnel, since a TLS server waits to be spoken to.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxConnectHeader)), req)
	if err != nil {
		return err
	}
	if base.OnProxyConnectResponse != nil {
		if err := base.OnProxyConnectResponse(ctx, proxy, req, resp); err != nil {
			return err
		}
	}
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the proxy refused to connect to %s: %q", addr, resp.Status)
	}
	return nil
}
