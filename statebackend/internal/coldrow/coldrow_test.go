package coldrow

import (
	"bytes"
	"encoding/hex"
	"testing"
)

func sampleRows() map[string][]byte {
	id := AppendField(AppendField(nil, []byte("key")), []byte("ns"))
	return map[string][]byte{
		"02cf0002036b6579026e7374":               append(append(AppendPrefix(nil, 719, 2), id...), 't'),
		"000100007fffffffffffffff036b6579026e73": append(AppendTime(AppendPrefix(nil, 1, 0), -1), id...),
		"0078":                                   append(AppendHeader(nil, NoClock, 5), 'x'),
		"02800000000000000578":                   append(AppendHeader(nil, EventClock, 5), 'x'),
	}
}

func TestStoredBytesNeverChange(t *testing.T) {
	for want, got := range sampleRows() {
		if hex.EncodeToString(got) != want {
			t.Errorf("got %x, want %s", got, want)
		}
	}
}

func TestAfterCarries(t *testing.T) {
	if got := After([]byte{0, 1, 0xff, 0xff}); !bytes.Equal(got, []byte{0, 2}) {
		t.Errorf("got %x", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, row := range sampleRows() {
		f.Add(row)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if key, err := ParseKey(data); err == nil && !bytes.HasSuffix(data, append(bytes.Clone(key.ID), key.Tail...)) {
			t.Errorf("%x parses as %+v", data, key)
		}
		if value, err := ParseValue(data); err == nil && !bytes.HasSuffix(data, value.Payload) {
			t.Errorf("%x parses as %+v", data, value)
		}
		if _, rest, err := CutElement(data); err == nil && len(rest) >= len(data) {
			t.Errorf("an element of %x takes no bytes", data)
		}
		if fields, err := Fields(data); err == nil && len(fields) > len(data) {
			t.Errorf("%x has %d fields", data, len(fields))
		}
	})
}
