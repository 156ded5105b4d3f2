package record

import (
	"bytes"
	"crypto/tls"
	"encoding/hex"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/schedule"
)

// The values are from the simple handshake of RFC 8448, section 3.
func TestRFC8448(t *testing.T) {
	h := kemtest.Hex
	expect := func(what string, got []byte, want string) {
		t.Helper()
		if hex.EncodeToString(got) != want {
			t.Errorf("%s is %x, want %s", what, got, want)
		}
	}
	suite := schedule.Find(schedule.Suites, tls.TLS_AES_128_GCM_SHA256)
	hellos := h("860c06edc07858ee8e78f0e7428c58edd6b43f2ca3e6e95f02ed063cf0e1cad8")
	toServerFinished := h("9608102a0f1ccc6db6250b7b7e417b1a000eaada3daae4777a7686c9ff83df13")
	toClientFinished := h("209145a96ee8e2a122ff810047cc952684658d6049e86429426db87c54ad143d")

	early := suite.Early(nil)
	expect("the early secret", early.Bytes, "33ad0a1c607ec03b09e6cd9893680ce210adf300aa1f2660e1b22e10f170f92a")
	handshake := early.Next(h("8bd4054fb55b9d63fdfbacf9f04b9f0d35e6d63f537563efd46272900f89492d"))
	expect("the handshake secret", handshake.Bytes, "1dc826e93606aa6fdc0aadc12f741b01046aa6b99f691ed221a9f0ca043fbeac")
	master := handshake.Next(nil)
	expect("the master secret", master.Bytes, "18df06843d13a08bf2a449844c5f8a478001bc4d4c627984d5a41da8d0402919")

	clientHandshake := handshake.Derive(schedule.ClientHandshake, hellos)
	expect("the client's handshake secret", clientHandshake.Bytes, "b3eddb126e067f35a780b3abf45e2d8f3b1a950738f52e9600746a0e27a55a21")
	expect("the server's handshake secret", handshake.Derive(schedule.ServerHandshake, hellos).Bytes, "b67b7d690cc16c4e75e54213cb2d37b4e9c912bcded9105d42befd59d391ad38")
	client, server := master.Derive(schedule.ClientApplication, toServerFinished), master.Derive(schedule.ServerApplication, toServerFinished)
	expect("the client's application secret", client.Bytes, "9e40646ce79a7f9dc05af8889bce6552875afa0b06df0087f792ebb7c17504a5")
	expect("the server's application secret", server.Bytes, "a11af9f05531f856ad47116b45a950328204b4f44bfb6b3a4b4f1f3fcb631643")
	expect("the exporter secret", master.Derive(schedule.Exporter, toServerFinished).Bytes, "fe22f881176eda18eb8f44529e6792c50c9a3f89452f68d8ae311b4309d3cf50")
	expect("the ticket's key", master.Derive(schedule.Resumption, toClientFinished).TicketKey([]byte{0, 0}), "4ecd0eb6ec3b4d87f5d6028f922ca4c5851a277fd41311c9e62d2c9492e1c4f3")
	finished := clientHandshake.Finished(toServerFinished)
	expect("the client's Finished", finished, "a8ec436d677634ae525ac1fcebe11a039ec17694fac6e98527b642f2edd5ce61")

	data := make([]byte, 50)
	for i := range data {
		data[i] = byte(i)
	}
	var stream bytes.Buffer
	w, r := Writer{Sink: &stream}, Reader{Source: &stream}
	for _, step := range []struct {
		newKey  *schedule.Secret
		kind    Type
		content []byte
		want    string
	}{
		{&clientHandshake, Handshake, append([]byte{20, 0, 0, 32}, finished...), "170303003575ec4dc238cce60b298044a71e219c56cc77b0517fe9b93c7a4bfc44d87f38f80338ac98fc46deb384bd1caeacab6867d726c40546"},
		{&client, ApplicationData, data, "1703030043a23f7054b62c94d0affafe8228ba55cbefacea42f914aa66bcab3f2b9819a8a5b46b395bd54a9a20441e2b62974e1f5a6292a2977014bd1e3deae63aeebb21694915e4"},
		{nil, Alert, []byte{1, 0}, "1703030013c9872760655666b74d7ff1153efd6db6d0b0e3"},
	} {
		if step.newKey != nil {
			w.SetKey(*step.newKey)
			r.SetKey(*step.newKey)
		}
		size := w.Add(step.kind, step.content)
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		expect("the record", stream.Bytes(), step.want)
		if got, err := r.Next(); err != nil || got.Type != step.kind || !bytes.Equal(got.Content, step.content) || got.WireSize != size {
			t.Errorf("read %+v, %v", got, err)
		}
	}
}
