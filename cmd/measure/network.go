package main

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rqctls/rqctls/interop"
)

// Round figures for each kind of link, not measurements of any.
var presets = map[string]interop.Network{
	"broadband": {Delay: 10 * time.Millisecond, BitsPerSecond: 100e6},
	"mobile":    {Delay: 30 * time.Millisecond, BitsPerSecond: 5e6},
	"satellite": {Delay: 300 * time.Millisecond, BitsPerSecond: 2e6},
	"iot":       {Delay: 100 * time.Millisecond, BitsPerSecond: 50e3},
}

func presetHelp() string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(presets)) {
		all = append(all, fmt.Sprintf("%s (%v, %s)", name, presets[name].Delay, formatRate(presets[name].BitsPerSecond)))
	}
	return strings.Join(all, ", ")
}

// readNetwork lets --delay and --bandwidth adjust a preset.
func (m *measure) readNetwork() (err error) {
	network, known := presets[strings.ToLower(m.network)]
	if !known && m.network != "" {
		return fmt.Errorf("unknown network %q; use %s", m.network, presetHelp())
	}
	if m.flags.Changed("delay") {
		network.Delay = m.plan.Network.Delay
	}
	if m.bandwidth != "" {
		network.BitsPerSecond, err = parseRate(m.bandwidth)
	}
	network.Drop = interop.Drop(m.drop)
	m.plan.Network = network
	return err
}

var ratePattern = regexp.MustCompile(`^([\d.]+) ?([kKmMgG]?)(|bit|bit/s|bps)$`)

func parseRate(s string) (int64, error) {
	if parts := ratePattern.FindStringSubmatch(s); parts != nil {
		number, err := strconv.ParseFloat(parts[1], 64)
		number *= map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9}[strings.ToLower(parts[2])]
		if err == nil && number >= 100 && number <= 1e12 {
			return int64(math.Round(number)), nil
		}
	}
	return 0, fmt.Errorf("--bandwidth takes bits a second from 100bit to 1000Gbit, as in 50kbit or 1.5Mbit, not %q", s)
}

func formatRate(bits int64) string {
	switch {
	case bits == 0:
		return "no limit on bandwidth"
	case bits >= 1e6:
		return fmt.Sprint(float64(bits)/1e6, " Mbit/s")
	default:
		return fmt.Sprint(float64(bits)/1e3, " kbit/s")
	}
}
