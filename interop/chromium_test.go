package interop

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rqctls/rqctls/internal/peers"
)

var chromium = peer{name: "Chromium", groups: "X25519MLKEM768,X25519,P-256,P-384", client: func(t *testing.T, s scenario, address string) {
	home := peers.Home(t)
	if s.mutual {
		installClientCertificate(t, home)
	}
	if text := peers.Evaluate[string](t, peers.Chromium(t, home, serverCert.Leaf), "https://"+address+s.path(), "document.body.innerText"); text != page {
		t.Fatalf("the page says %q", text)
	}
}}

// installClientCertificate also tells the profile to send it without asking.
func installClientCertificate(t *testing.T, home string) {
	const howToGet = "install Debian's libnss3-tools"
	database, profile, bundle := filepath.Join(home, ".pki", "nssdb"), filepath.Join(home, "profile", "Default"), filepath.Join(home, "client.p12")
	const preferences = `{"profile": {"content_settings": {"exceptions": {"auto_select_certificate": {"*,*": {"setting": {"filters": [{}]}}}}}}}`
	if err := errors.Join(os.MkdirAll(database, 0o700), os.MkdirAll(profile, 0o700), os.WriteFile(filepath.Join(profile, "Preferences"), []byte(preferences), 0o600)); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, withNewOpenSSL(t, "openssl", "version", "pkcs12", "-export", "-in", saved(t, clientCert), "-out", bundle, "-passout", "pass:test"), "")
	expectOutput(t, exec.Command(peers.Find(t, howToGet, "certutil"), "-N", "-d", "sql:"+database, "--empty-password"), "")
	expectOutput(t, exec.Command(peers.Find(t, howToGet, "pk12util"), "-d", "sql:"+database, "-i", bundle, "-W", "test"), "")
}
