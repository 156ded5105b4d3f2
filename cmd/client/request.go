package main

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/internal/version"
)

// request is the flags that curl has too.
type request struct {
	method, output, binaryData           string
	headers, data                        []string
	include, head, follow, fail, oldHTTP bool
}

func (r *request) defineFlags(f *pflag.FlagSet) {
	f.StringVarP(&r.method, "request", "X", "", "the HTTP `METHOD` (default GET, or POST with a body)")
	f.StringArrayVarP(&r.headers, "header", "H", nil, "add a `'Name: value'` header; with no value, remove it")
	f.StringArrayVarP(&r.data, "data", "d", nil, "send `DATA`, or @FILE or @- without its line ends; several are joined by &")
	f.StringVar(&r.binaryData, "data-binary", "", "send `DATA`, or @FILE or @- as it is")
	f.StringVarP(&r.output, "output", "o", "", "write the body to `FILE`")
	f.BoolVarP(&r.include, "include", "i", false, "put the response's headers before its body")
	f.BoolVarP(&r.head, "head", "I", false, "fetch only the headers")
	f.BoolVarP(&r.follow, "location", "L", false, "follow redirects to https URLs")
	f.BoolVarP(&r.fail, "fail", "f", false, "on a status of 400 or more, write no body and exit with 1")
	f.BoolVar(&r.oldHTTP, "http1.1", false, "do not offer HTTP/2")
}

func (r *request) build(ctx context.Context, target string) (*http.Request, error) {
	u, err := cli.ParseURL(target, "https")
	if err != nil {
		return nil, err
	}
	if u.Scheme != "https" {
		return nil, cli.Usagef("%s is not an https URL, so there would be no TLS", target)
	}
	method, header := http.MethodGet, http.Header{"User-Agent": {"rqctls/" + version.Own()}, "Accept": {"*/*"}}
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	if body != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	} else if r.head {
		method = http.MethodHead
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(r.method, method), u.String(), body)
	if err != nil {
		return nil, err
	}
	req.Header = header
	return req, r.applyHeaders(req)
}

func (r *request) applyHeaders(req *http.Request) error {
	given := map[string]bool{}
	for _, line := range r.headers {
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return cli.Usagef("--header takes 'Name: value', not %q", line)
		}
		if name, value = http.CanonicalHeaderKey(name), strings.TrimSpace(value); !given[name] {
			given[name], req.Header[name] = true, nil // the user's replaces ours
		}
		if name == "Host" {
			req.Host = value
		} else if value != "" {
			req.Header.Add(name, value)
		}
	}
	return nil
}

// body returns nil if there is none.
func (r *request) body() (io.Reader, error) {
	if r.binaryData != "" {
		data, _, err := readData(r.binaryData)
		return bytes.NewReader(data), err
	}
	if r.data == nil {
		return nil, nil
	}
	var parts []string
	for _, argument := range r.data {
		data, fromFile, err := readData(argument)
		if err != nil {
			return nil, err
		}
		part := string(data)
		if fromFile {
			part = strings.NewReplacer("\r", "", "\n", "").Replace(part)
		}
		parts = append(parts, part)
	}
	return strings.NewReader(strings.Join(parts, "&")), nil
}

func readData(argument string) (data []byte, fromFile bool, err error) {
	switch name, fromFile := strings.CutPrefix(argument, "@"); {
	case !fromFile:
		return []byte(argument), false, nil
	case name == "-":
		data, err = io.ReadAll(os.Stdin)
	default:
		data, err = os.ReadFile(name)
	}
	return data, true, err
}
