package cli

import "testing"

func TestParseAddress(t *testing.T) {
	for typed, want := range map[string]string{
		"example.test": "example.test:443", " example.test:8443 ": "example.test:8443", "[::1]:8443": "[::1]:8443", "::1": "[::1]:443", "[::1]": "[::1]:443",
		"fe80::1%eth0": "[fe80::1%eth0]:443", ":4433": ":4433", "4433": "127.0.0.1:4433", "HTTPS://user@example.test/a?b": "example.test:443",
		"http://example.test": "example.test:80", "example.test/?next=https://other.test": "example.test:443",
		"": "", "example.test:https": "", "example.test:65536": "", "a b": "", "[::1": "", "-1": "",
	} {
		if got, err := ParseAddress(typed, "443"); got != want || (err != nil) != (want == "") || err != nil && ExitCode(err) != ExitUsage {
			t.Errorf("%q gives %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestText(t *testing.T) {
	if got, want := Text("café \x1b[2J\r\n\t\u009b\u202e\xff"), `café \x1b[2J\r\n\t\u009b\u202e`+"\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
