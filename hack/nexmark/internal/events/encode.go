package events

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"time"
)

// MarshalText spells a time as SQL's json format does.
func (t Time) MarshalText() ([]byte, error) {
	return time.UnixMilli(int64(t)).UTC().AppendFormat(nil, "2006-01-02 15:04:05.000"), nil
}

// JSON returns the event as one object, without a line end.
func (e Event) JSON() []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil {
		panic(err) // an event holds only numbers and text
	}
	return bytes.TrimSpace(text.Bytes())
}

// Avro returns the event in the schema that SQL's avro format derives from the table of events.
// Every field of it is a union of null and the field's type.
func (e Event) Avro() []byte {
	m := avro(nil).number(e.Type)
	switch {
	case e.Person != nil:
		p := e.Person
		return m.present().number(p.ID).text(p.Name).text(p.EmailAddress).text(p.CreditCard).text(p.City).
			text(p.State).time(p.Time).text(p.Extra).null().null()
	case e.Auction != nil:
		a := e.Auction
		return m.null().present().number(a.ID).text(a.ItemName).text(a.Description).number(a.InitialBid).
			number(a.Reserve).time(a.Time).time(a.Expires).number(a.Seller).number(a.Category).text(a.Extra).null()
	}
	b := e.Bid
	return m.null().null().present().number(b.Auction).number(b.Bidder).number(b.Price).text(b.Channel).text(b.URL).
		time(b.Time).text(b.Extra)
}

type avro []byte

func (m avro) null() avro          { return binary.AppendVarint(m, 0) }
func (m avro) present() avro       { return binary.AppendVarint(m, 1) }
func (m avro) number(n int64) avro { return binary.AppendVarint(m.present(), n) }
func (m avro) time(t Time) avro    { return m.number(int64(t)) }
func (m avro) text(s string) avro  { return append(m.number(int64(len(s))), s...) }
