package main

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"

	"github.com/rqctls/rqctls/internal/caveat"
	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/tlsext/tlshttp"
)

//go:embed page.html
var pageSource string

var page = template.Must(template.New("page").Funcs(template.FuncMap{"text": cli.Text}).Parse(pageSource))

type pageData struct {
	cli.Handshake
	Scale  int // the bytes that a bar of full width stands for
	Caveat string
}

// Errors in writing mean that the visitor has left, and there is no one to tell.
func pageHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		data := pageData{Handshake: cli.Describe(tlshttp.ConnOf(r)), Caveat: caveat.RQC}
		data.Scale = data.MSS
		for _, m := range data.Messages {
			data.Scale = max(data.Scale, m.Bytes)
		}
		setHeaders(w, "text/html; charset=utf-8")
		_ = page.Execute(w, data)
	})
	mux.HandleFunc("/handshake.json", func(w http.ResponseWriter, r *http.Request) {
		setHeaders(w, "application/json")
		_ = json.NewEncoder(w).Encode(cli.Describe(tlshttp.ConnOf(r)))
	})
	return mux
}

func setHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:")
	w.Header().Set("X-Content-Type-Options", "nosniff")
}
