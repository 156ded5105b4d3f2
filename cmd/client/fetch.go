package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/tlsext"
	"github.com/rqctls/rqctls/tlsext/tlshttp"
)

func (c *client) dialer() *net.Dialer {
	return &net.Dialer{Timeout: time.Duration(c.connectTimeout), KeepAlive: time.Duration(c.keepalive)}
}

func (c *client) dialForHTTP(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.dialer().DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return patientConn{conn}, nil
}

// A patientConn leaves a broken connection for its reader to report. In TLS 1.3 a
// server refuses our certificate after our handshake has ended, and its alert says
// more than the failure of whatever we were writing by then.
type patientConn struct{ net.Conn }

func (c patientConn) Write(p []byte) (int, error) {
	_, _ = c.Conn.Write(p)
	return len(p), nil
}

// rootCause undoes net/http's rewording of what went wrong on conn, which may be nil.
func rootCause(err error, conn *tlsext.Conn) error {
	if errors.Is(err, http.ErrSchemeMismatch) {
		return &cli.Error{Code: cli.ExitNegotiation, Err: errors.New("the server answered in plain HTTP, not TLS")}
	}
	if conn != nil {
		conn.Close()
		if _, last := conn.Read(make([]byte, 1)); errors.As(last, new(tls.AlertError)) {
			return last
		}
	}
	return errors.Unwrap(err) // a url.Error, which only repeats the URL
}

func (c *client) httpClient(config *tlsext.Config) *http.Client {
	base := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: c.dialForHTTP, TLSHandshakeTimeout: time.Duration(c.connectTimeout),
		DisableCompression: true, Protocols: new(http.Protocols),
	}
	base.Protocols.SetHTTP1(true)
	base.Protocols.SetHTTP2(!c.oldHTTP)
	return &http.Client{Transport: &tlshttp.Transport{Config: config, Base: base}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		const most = 20
		switch {
		case !c.follow:
			return http.ErrUseLastResponse
		case next.URL.Scheme != "https":
			return fmt.Errorf("the server redirects to %s, which has no TLS", next.URL.Redacted())
		case len(via) > most:
			return fmt.Errorf("more than %d redirects", most)
		default:
			return nil
		}
	}}
}

func (c *client) fetch(ctx context.Context, target string, config *tlsext.Config) error {
	var conn atomic.Pointer[tlsext.Conn]
	req, err := c.build(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { conn.Store(info.Conn.(*tlsext.Conn)) },
	}), target)
	if err != nil {
		return cli.Usage(err)
	}
	web := c.httpClient(config)
	defer web.CloseIdleConnections()
	resp, err := web.Do(req)
	if err != nil {
		return rootCause(err, conn.Load())
	}
	defer resp.Body.Close()

	report := jsonReport{Handshake: cli.Describe(conn.Load()), URL: resp.Request.URL.Redacted(), HTTP: resp.Proto, Status: resp.StatusCode}
	c.report(report.Handshake)
	var failure error
	if c.fail && resp.StatusCode >= http.StatusBadRequest {
		failure = fmt.Errorf("the server answered %s", resp.Status)
	} else if report.BodyBytes, err = c.save(resp); err != nil {
		return err
	}
	if c.json {
		return cmp.Or(report.print(), failure)
	}
	return failure
}

// save opens the output only now, so that a failed request leaves an old file whole.
func (c *client) save(resp *http.Response) (size int64, err error) {
	var out io.Writer = os.Stdout
	if c.output != "" && c.output != "-" {
		file, err := os.Create(c.output)
		if err != nil {
			return 0, cli.Usage(err)
		}
		size, err = c.write(file, resp)
		return size, cmp.Or(err, file.Close())
	} else if c.json {
		out = io.Discard
	}
	return c.write(out, resp)
}

func (c *client) write(out io.Writer, resp *http.Response) (int64, error) {
	if c.include || c.head {
		head := cli.Text(resp.Proto+" "+resp.Status) + "\r\n"
		for _, name := range slices.Sorted(maps.Keys(resp.Header)) {
			for _, value := range resp.Header[name] {
				head += cli.Text(name+": "+value) + "\r\n"
			}
		}
		if _, err := io.WriteString(out, head+"\r\n"); err != nil {
			return 0, err
		}
	}
	return io.Copy(out, resp.Body)
}
