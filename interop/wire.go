package interop

import "github.com/rqctls/rqctls/tlsext"

// The defaults for what is computed from a handshake's sizes.
const (
	DefaultMSS           = 1220 // TCP's payload at IPv6's minimum MTU of 1,280
	DefaultInitialWindow = 10   // segments, as in RFC 6928
)

// Wire is what a handshake put on the network, through both Finished messages. Bytes
// are counted, with record headers. Segments are computed from them.
type Wire struct {
	ClientHelloBytes int `json:"client_hello_bytes"`
	// SecondHelloBytes is zero unless the server asked for a retry.
	SecondHelloBytes int `json:"second_hello_bytes"`
	ClientBytes      int `json:"client_bytes"`
	ServerBytes      int `json:"server_bytes"`
	ClientSegments   int `json:"client_segments"`
	ServerSegments   int `json:"server_segments"`
	// RoundTrips pass before the client may send data. TCP's own is not among them.
	RoundTrips int `json:"round_trips"`
	// HelloFits is whether every ClientHello fits one segment.
	HelloFits bool `json:"client_hello_fits"`
	// FlightFits is whether every flight of the server's fits the initial window.
	FlightFits bool             `json:"server_flight_fits"`
	Flights    []Flight         `json:"flights"`
	Messages   []tlsext.Message `json:"messages"`
}

// A Flight is what one side sends before it waits for the other.
type Flight struct {
	FromClient bool `json:"from_client"`
	Bytes      int  `json:"bytes"`
	Segments   int  `json:"segments"`
}

// Count sums up the messages of a handshake, for segments of mss bytes, at least 1.
func Count(messages []tlsext.Message, mss, initialWindow int) Wire {
	w := Wire{Messages: messages, FlightFits: true}
	for i, m := range messages {
		if i == 0 || m.FromClient != messages[i-1].FromClient {
			w.Flights = append(w.Flights, Flight{FromClient: m.FromClient})
		}
		w.Flights[len(w.Flights)-1].Bytes += m.Bytes
		if i == 0 {
			w.ClientHelloBytes = m.Bytes
		} else if m.Name == "ClientHello" {
			w.SecondHelloBytes = m.Bytes
		}
	}
	w.HelloFits = max(w.ClientHelloBytes, w.SecondHelloBytes) <= mss
	for i := range w.Flights {
		f := &w.Flights[i]
		if f.Segments = (f.Bytes + mss - 1) / mss; f.FromClient {
			w.ClientBytes, w.ClientSegments = w.ClientBytes+f.Bytes, w.ClientSegments+f.Segments
		} else {
			w.ServerBytes, w.ServerSegments = w.ServerBytes+f.Bytes, w.ServerSegments+f.Segments
			w.RoundTrips, w.FlightFits = w.RoundTrips+1, w.FlightFits && f.Segments <= initialWindow
		}
	}
	return w
}
