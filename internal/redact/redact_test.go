package redact

import "testing"

func TestText(t *testing.T) {
	Hide("postgres://shop:hunter2pw@db.internal:5432/orders", "${db}")
	Hide("first.example:9092, second.example:9092", "${brokers}")
	Hide(`pa"ss\word`, "${quoted}")
	Hide("0123456789abcdefghijklmnopqrstuvwxyz", "${token}")
	Hide("us", "${short}")
	Hide("", "${empty}")
	for name, tc := range map[string]struct{ message, want string }{
		"a whole value":        {"open postgres://shop:hunter2pw@db.internal:5432/orders: no", "open ${db}: no"},
		"a URL's password":     {"hunter2pw was refused", "${db} was refused"},
		"a URL's host":         {"lookup db.internal: no such host", "lookup ${db}: no such host"},
		"one address of many":  {"dial second.example:9092", "dial ${brokers}"},
		"a quoted value":       {`"pa\"ss\\word" is wrong`, `"${quoted}" is wrong`},
		"a value cut short":    {"0123456789abcdefghij... is long", "${token}... is long"},
		"a short value":        {"because of us, us", "because of ${short}, ${short}"},
		"nothing to hide here": {"all is well", "all is well"},
	} {
		if got := Text(tc.message); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
