package tlsext

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A Group is a key exchange under a TLS code point. The client's share is a
// public key of Scheme, and the server's is a ciphertext.
type Group struct {
	ID        tls.CurveID
	Scheme    kem.Scheme
	Classical bool // not post-quantum
	Share     bool // send a share in the first hello; if none is marked, the first group does
}

// String returns the group's name in KnownGroups, or else its scheme's.
func (g Group) String() string {
	for _, known := range table {
		if known.Scheme == g.Scheme {
			return known.Name
		}
	}
	if g.Scheme == nil {
		return codePointName(g.ID)
	}
	return g.Scheme.Name()
}

// ParseGroups reads a list of known groups, best first, separated by commas or
// colons. Each is a name in any letter case or a code point, as in "P-256" or
// "0xFEA0". A leading '*' marks Share, and "name=0xFEB0" moves a group to
// another code point.
func ParseGroups(list string) ([]Group, error) {
	var groups []Group
	for _, item := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ':' || unicode.IsSpace(r) }) {
		g, err := parseGroup(item)
		if err != nil {
			return nil, err
		}
		groups = append(groups, g)
	}
	if err := checkGroups(groups); err != nil {
		return nil, fmt.Errorf("tlsext: %w", err)
	}
	return groups, nil
}

func parseGroup(item string) (Group, error) {
	item, share := strings.CutPrefix(item, "*")
	name, override, moved := strings.Cut(item, "=")
	id, notANumber := strconv.ParseUint(name, 0, 16)
	i := slices.IndexFunc(table, func(known KnownGroup) bool {
		return notANumber == nil && known.ID == tls.CurveID(id) || known.answersTo(name)
	})
	if i < 0 {
		var names []string
		for _, known := range table {
			names = append(names, known.Name)
		}
		return Group{}, fmt.Errorf("tlsext: unknown group %q; the known ones are %s", name, strings.Join(names, ", "))
	}
	g := table[i].Group
	g.Share = share
	if moved {
		id, err := strconv.ParseUint(override, 0, 16)
		if err != nil {
			return Group{}, fmt.Errorf("tlsext: the code point in %q is not a number from 1 to 0xFFFF", item)
		}
		g.ID = tls.CurveID(id)
	}
	return g, nil
}

var withoutDashes = strings.NewReplacer("-", "", "_", "")

func (k KnownGroup) answersTo(name string) bool {
	return slices.ContainsFunc(append([]string{k.Name, k.Scheme.Name()}, k.aliases...), func(own string) bool {
		return strings.EqualFold(withoutDashes.Replace(own), withoutDashes.Replace(name))
	})
}

// maxShareSize leaves room for the rest of a hello's 65,535 bytes of extensions.
const maxShareSize = 64000

func checkGroups(groups []Group) error {
	if len(groups) == 0 {
		return errors.New("the list of groups is empty")
	}
	for i, g := range groups {
		switch twin, repeated := findGroup(groups[:i], g.ID); {
		case g.Scheme == nil:
			return fmt.Errorf("group %#04x has no Scheme", uint16(g.ID))
		case g.ID == 0 || wire.IsGREASE(uint16(g.ID)):
			return fmt.Errorf("group %v has the reserved code point %#04x", g, uint16(g.ID))
		case repeated:
			return fmt.Errorf("groups %v and %v both have the code point %#04x", twin, g, uint16(g.ID))
		case max(g.Scheme.PublicKeySize(), g.Scheme.CiphertextSize()) > maxShareSize:
			return fmt.Errorf("group %v has a share of more than %d bytes, which no hello can carry", g, maxShareSize)
		}
	}
	return nil
}

func findGroup(groups []Group, id tls.CurveID) (Group, bool) {
	i := slices.IndexFunc(groups, func(g Group) bool { return g.ID == id })
	if i < 0 {
		return Group{}, false
	}
	return groups[i], true
}

// groupNames lists a hello's groups for an error, naming them as ours do if they can.
func groupNames(ids []tls.CurveID, ours []Group) string {
	const most = 32
	var names []string
	for _, id := range ids[:min(len(ids), most)] {
		if g, ok := findGroup(ours, id); ok {
			names = append(names, g.String())
		} else if !wire.IsGREASE(uint16(id)) {
			names = append(names, codePointName(id))
		}
	}
	if len(ids) > most {
		names = append(names, "...")
	}
	return "[" + strings.Join(names, " ") + "]"
}
