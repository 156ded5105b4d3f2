package peers

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// Chromium starts a headless browser that trusts server's key and reaches only
// loopback. Its profile is in home/profile.
func Chromium(t *testing.T, home string, server *x509.Certificate) context.Context {
	t.Helper()
	Slow(t)
	pin := sha256.Sum256(server.RawSubjectPublicKeyInfo)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(Find(t, "install Debian's chromium", "chromium", "chromium-browser", "google-chrome")),
		chromedp.UserDataDir(filepath.Join(home, "profile")), chromedp.Env("HOME="+home), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(pin[:])),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	ctx, stopTimer := context.WithTimeout(context.Background(), 90*time.Second)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, options...)
	ctx, _ = chromedp.NewContext(ctx)
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // asks nicely, so that nothing is left writing to the profile
		stopProcess()
		stopTimer()
	})
	return ctx
}

// Evaluate opens url, and returns the value of a JavaScript expression there.
func Evaluate[T any](t *testing.T, browser context.Context, url, expression string) T {
	t.Helper()
	if err := chromedp.Do(browser, chromedp.Navigate(url)); err != nil {
		t.Fatal(err)
	}
	value, err := chromedp.Run(browser, chromedp.Evaluate[T](expression))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// Home returns a directory for Chromium. Unlike t.TempDir it does not fail the test
// when one of the browser's last processes writes a file during the clean-up.
func Home(t *testing.T) string {
	home, err := os.MkdirTemp("", "chromium")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	return home
}
