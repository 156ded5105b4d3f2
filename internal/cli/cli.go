// Package cli is what the commands share: flags, addresses, exit codes and safe text.
package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/rqctls/rqctls/internal/version"
)

// The exit codes.
const (
	ExitOther       = 1
	ExitUsage       = 2
	ExitNetwork     = 3
	ExitCertificate = 4
	ExitNegotiation = 5
)

// An Error has chosen its exit code.
type Error struct {
	Code int
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Usage marks err, unless it is nil, as a fault in the flags or the files that they name.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return &Error{ExitUsage, err}
}

// Usagef is Usage for a new error.
func Usagef(format string, args ...any) error { return Usage(fmt.Errorf(format, args...)) }

// A Command is one of our programs.
type Command interface {
	DefineFlags(*pflag.FlagSet)
	// Run's context ends at the first SIGINT or SIGTERM. A second one ends the process.
	Run(ctx context.Context, args []string) error
}

// Main runs a command and exits. help comes before the list of flags.
func Main(name, help string, command Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if err := run(ctx, name, help, command); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", name, Text(err.Error()))
		os.Exit(ExitCode(err))
	}
}

func run(ctx context.Context, name, help string, command Command) error {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	command.DefineFlags(flags)
	wantsGroups := flags.Bool("list-groups", false, "list the known groups")
	wantsVersion := flags.Bool("version", false, "print the version")
	wantsHelp := flags.BoolP("help", "h", false, "print this help")
	switch err := flags.Parse(os.Args[1:]); {
	case err != nil:
		return Usagef("%w; try --help", err)
	case *wantsHelp:
		_, err := fmt.Printf("%s\nFlags:\n%s", help, strings.ReplaceAll(flags.FlagUsagesWrapped(110), "[=true|false]", "             "))
		return err
	case *wantsVersion:
		_, err := fmt.Println(name, version.Own(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
		return err
	case *wantsGroups:
		return listGroups(os.Stdout)
	default:
		return command.Run(ctx, flags.Args())
	}
}

// bad_certificate to certificate_unknown, unknown_ca, access_denied and certificate_required.
var certificateAlerts = []tls.AlertError{42, 43, 44, 45, 46, 48, 49, 116}

// ExitCode says what kind of failure err is.
func ExitCode(err error) int {
	chosen, hasChosen := errors.AsType[*Error](err)
	alert, isAlert := errors.AsType[tls.AlertError](err)
	switch {
	case hasChosen:
		return chosen.Code
	case errors.As(err, new(*tls.CertificateVerificationError)), isAlert && slices.Contains(certificateAlerts, alert):
		return ExitCertificate
	case isAlert, errors.As(err, new(tls.RecordHeaderError)):
		return ExitNegotiation
	case errors.As(err, new(*net.OpError)), errors.Is(err, context.DeadlineExceeded), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ExitNetwork
	default:
		return ExitOther
	}
}

// Text escapes whatever in s a terminal would act on, or would not show.
func Text(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
