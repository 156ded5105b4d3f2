package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rqctls/rqctls/tlsext"
)

// clientCommand returns a command that reaches this server when pasted into a shell.
func (s *server) clientCommand(address net.Addr, config *tlsext.Config) string {
	words := []string{clientProgram(), "--pin", s.pin()}
	if len(config.Groups) > 0 {
		g := config.Groups[0]
		name := g.String()
		if usual, err := tlsext.ParseGroups(name); err == nil && usual[0].ID != g.ID {
			name = fmt.Sprintf("%s=%#x", name, uint16(g.ID))
		}
		words = append(words, "--groups", name)
	}
	if s.clientCAFile != "" && !s.clientOptional {
		words = append(words, "--cert", "YOUR-CERTIFICATE.pem")
	}
	if s.forward != "" {
		return strings.Join(append(words, "--listen", "127.0.0.1:4434", quote(address.String())), " ")
	}
	return strings.Join(append(words, quote("https://"+address.String())), " ")
}

// clientProgram is the client that was installed beside this server. Under go run there is none.
func clientProgram() string {
	if own, err := os.Executable(); err == nil {
		dir, name := filepath.Split(own)
		client := dir + strings.Replace(name, "server", "client", 1)
		if _, err := os.Stat(client); err == nil && client != own {
			return quote(filepath.ToSlash(client))
		}
	}
	return "go run ./cmd/client"
}

var shellSafe = regexp.MustCompile(`^[\w./:=-]+$`)

func quote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
