package formats

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
)

//go:embed testdata/order.proto
var orderProto string

const (
	fullOrder = `{"id":1,"state":"PAID","lines":[{"sku":"a","count":-2}],"notes":{"2":"y","10":"x"},"weight":0.1,"card":null,` +
		`"account":18446744073709551615,"at":"1969-12-31T23:59:59.5Z","wait":"1m30s","coupon":"","extra":{"k":[1,null]},` +
		`"due":"2026-02-28","total":-12.50,"token":"AP8="}`
	emptyOrder = `{"id":0,"state":"NEW","lines":[],"notes":{},"weight":null,"card":null,"account":null,"at":null,"wait":null,` +
		`"coupon":null,"extra":null,"due":null,"total":null,"token":""}`
)

func (s *site) writeOrders(settings string, lines ...string) error {
	s.write("in.jsonl", strings.Join(lines, "\n"))
	return s.yaml(fmt.Sprintf(`
sources: [{name: in, file: {path: in.jsonl}}]
sinks: [{name: out, kafka: {brokers: [$BROKER], topic: in, format: Protobuf, schema: %q, message: Order, %s}}]`,
		orderProto, settings))
}

func TestProtobufReadsBackWhatItWrote(t *testing.T) {
	for written, read := range map[string]string{
		"$REGISTRY": "$REGISTRY", "": fmt.Sprintf("schema: %q, message: shop.Order", orderProto),
	} {
		s := newSite(t)
		testenv.Check(t, s.writeOrders(written, fullOrder, "{}"))
		testenv.Check(t, s.yaml("sources: [{name: in, kafka: {$IN, format: Protobuf, "+read+"}}]"+toFiles))
		s.want(s.lines("out"), strings.Replace(fullOrder, "12.50", "12.5", 1), emptyOrder)
	}
}

func TestProtobufNamesWhatDoesNotFit(t *testing.T) {
	s := newSite(t)
	for line, want := range map[string]string{
		`{"state":"LOST"}`:              "does not fit the type enum shop.Order.State",
		`{"card":"a","account":1}`:      "the oneof payment",
		`{"lines":[{"sku":"a","n":1}]}`: `element 1: the message shop.Order.Line has no field "n"`,
		`{"lines":[null]}`:              "it is null",
		`{"account":-1}`:                "does not fit the type uint64",
	} {
		testenv.WantError(t, s.writeOrders("", line), want)
	}
	frame := framing.Append(nil, s.register("in-value", sr.TypeProtobuf, orderProto))
	for _, rest := range []string{
		"\x02\x12", "\x00\x08\x01", "\x02\x02\x0a\x01a", "\x02\x02\x08", "\x02\x02\x1a\x02\x08\x01",
	} {
		s.send(nil, append(frame[:5:5], rest...))
	}
	testenv.Check(t, s.yaml("sources: [{name: in, kafka: {$IN, format: Protobuf, message: Order, $REGISTRY}}]"+toFiles))
	s.wantParts(s.lines("bad"), "no message at the position [9]", "is a shop.Key of schema 1, but the job reads Order",
		"field 1 was not written as the int64", "is no shop.Order",
		"field 1 was not written as the string that shop.Order.Line.sku is")
}

func TestProtobufWarnsOfAMisspeltColumn(t *testing.T) {
	s, log := newSite(t), warning.Open(func(warning.Warning) {})
	defer log.Close()
	testenv.Check(t, s.writeOrders("$REGISTRY", fullOrder))
	testenv.Check(t, s.yaml("sources: [{name: in, schema: 'Weight DOUBLE', kafka: {$IN, format: Protobuf, $REGISTRY}}]"+toFiles))
	const want = `The message shop.Order has no field "Weight", so it is null. Is "weight" meant?`
	if !slices.ContainsFunc(log.Latest(), func(w warning.Warning) bool { return w.Message == want }) {
		t.Errorf("the warnings are %v", log.Latest())
	}
}

func TestProtobufInSQL(t *testing.T) {
	s := newSite(t)
	testenv.Check(t, s.writeOrders("$REGISTRY", fullOrder))
	s.register("base.proto", sr.TypeProtobuf, `syntax = "proto3"; message Sum { double total = 1; }`)
	s.register("out-value", sr.TypeProtobuf, `syntax = "proto3"; import "base.proto"; message V { Sum s = 1; string what = 2; }`,
		sr.SchemaReference{Name: "base.proto", Subject: "base.proto", Version: 1})
	tables := `
CREATE TABLE orders (id INT, state INT, at ROW<seconds BIGINT, nanos INT>, notes MAP<INT, STRING>, total DECIMAL(5, 2), card STRING)
WITH ($IN, 'format' = 'protobuf', 'protobuf.url' = '$URL', 'protobuf.read-default-values' = 'true');
CREATE TABLE sums (id INT PRIMARY KEY NOT ENFORCED, s ROW<total DOUBLE>, what STRING) WITH ($UPSERTS,
  'key.format' = 'protobuf', 'key.protobuf.message-class-name' = 'com.shop.Outer$Key', 'key.protobuf.schema' = '` + orderProto + `',
  'value.format' = 'protobuf-confluent', 'value.protobuf-confluent.url' = '$URL', 'value.fields-include' = 'EXCEPT_KEY');
CREATE TABLE files WITH ($FILES) LIKE sums (EXCLUDING OPTIONS);`
	testenv.Check(t, s.sql(tables+`INSERT INTO sums
SELECT id, ROW(total), CAST(state AS STRING) || card || notes[10] || CAST(at.seconds AS STRING) FROM orders`))
	testenv.Check(t, s.sql(tables+"INSERT INTO files SELECT * FROM sums"))
	s.want(s.lines("out"), `{"_op":"+U","id":1,"s":{"total":-12.5},"what":"1x-1"}`)
}
