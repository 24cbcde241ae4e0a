package formats

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/internal/testenv"
)

const (
	idField = `{"name":"id","type":"long"}`
	toFiles = `
sinks: [{name: out, from: [in], file: {path: out}}, {name: bad, from: [in.errors], file: {path: bad}}]`
	avroToFiles = `sources: [{name: in, kafka: {$IN, format: Avro, $REGISTRY}}]` + toFiles
)

var idOnly = record("R", idField)

func TestAvroIsResolvedToAGivenSchema(t *testing.T) {
	s := newSite(t)
	const color = `{"name":"color","type":{"type":"enum","name":"Color","symbols":[%s]%s}}`
	first := record("Old", `{"name":"id","type":"int"},{"name":"gone","type":{"type":"map","values":"string"}},
		{"name":"title","type":["null","bytes"]},`+fmt.Sprintf(color, `"RED","PINK"`, ""))
	s.send(nil, s.framed("a", first, object{"id": 1, "gone": object{"k": "v"}, "title": []byte("é"), "color": "PINK"}))
	s.send(nil, s.framed("a", first, object{"id": 2, "gone": object{}, "title": nil, "color": "RED"}))
	s.send(nil, s.framed("b", idOnly, object{"id": 3}))
	wanted := record("New", `{"name":"id","type":"double"},{"name":"name","aliases":["title"],"type":"string"},
		{"name":"day","type":{"type":"int","logicalType":"date"},"default":1},
		{"name":"tags","type":{"type":"array","items":"string"},"default":["new"]},`+
		fmt.Sprintf(color, `"RED","OTHER"`, `,"default":"OTHER"`))
	testenv.Check(t, s.yaml(fmt.Sprintf(`sources: [{name: in, kafka: {$IN, format: Avro, $REGISTRY, schema: %q}}]`, wanted)+toFiles))
	s.want(s.lines("out"), `{"id":1,"name":"é","day":"1970-01-02","tags":["new"],"color":"OTHER"}`)
	s.wantParts(s.lines("bad"), `field \"title\": it was written as null, which cannot be read as string`, "has no default")
}

func TestAvroFollowsReferencesAndRecursion(t *testing.T) {
	s := newSite(t)
	money := `{"type":"fixed","name":"Money","namespace":"base","size":9,"logicalType":"decimal","precision":21,"scale":2}`
	item := record("shop.Item", `{"name":"price","type":"base.Money"},{"name":"next","type":["null","Item"]}`)
	const events = `["shop.Item",{"type":"record","name":"Ping","fields":[{"name":"price","type":"base.Money"}]}]`
	s.register("money", sr.TypeAvro, money)
	toMoney := sr.SchemaReference{Name: "base.Money", Subject: "money", Version: 1}
	s.register("item", sr.TypeAvro, item, toMoney)
	id := s.register("in-value", sr.TypeAvro, events, sr.SchemaReference{Name: "shop.Item", Subject: "item", Version: 1}, toMoney)
	var known avro.SchemaCache
	testenv.Must(known.Parse(money))(t)
	schema := testenv.Must(known.Parse(item))(t)
	v := object{"price": "-1234567890123456789.01", "next": object{"price": big.NewRat(1, 2), "next": nil}}
	s.send(nil, testenv.Must(schema.AppendEncode(append(framing.Append(nil, id), 0), v))(t))
	testenv.Check(t, s.yaml(avroToFiles))
	s.want(s.lines("out"), `{"price":-1234567890123456789.01,"next":{"price":0.50,"next":null}}`)

	testenv.Check(t, s.yaml(`
sources: [{name: in, kafka: {$IN, format: Avro, $REGISTRY}}]
sinks: [{name: out, kafka: {$OUT, format: Avro, registry: {url: $URL, subject: in-value}}}]`))
	if in, out := s.received("in")[0].Value, s.received("out")[0].Value; string(in) != string(out) {
		t.Errorf("%x is written back as %x", in, out)
	}
}

func TestBadMessagesAreNamed(t *testing.T) {
	s := newSite(t)
	good := s.framed("a", record("R", `{"name":"s","type":"string"}`), object{"s": "abc"})
	for _, message := range [][]byte{
		framing.Append(nil, 99), []byte(`{"s":"abc"}`), good[:7], append(good[:9:9], 1), {0, 0, 0, 0, 1, 2, 0xff},
		framing.Append(nil, s.register("p", sr.TypeProtobuf, "message M {}")), good,
	} {
		s.send(nil, message)
	}
	testenv.Check(t, s.yaml(avroToFiles))
	s.want(s.lines("out"), `{"s":"abc"}`)
	s.wantParts(s.lines("bad"), "no schema with the id 99", "looks like JSON", `with schema 1: field \"s\": the data ends`,
		"1 bytes are left", "not UTF-8", "schema 2 is Protobuf, but the format is Avro")

	const framed = "it starts with the schema id 99, as Confluent frames"
	testenv.WantError(t, s.yaml("sources: [{name: in, kafka: {$IN}}]\nsinks: [{name: out, stdout: {}}]"), framed)
	testenv.WantError(t, s.sql(`CREATE TABLE t (s STRING) WITH ($IN, 'format' = 'json'); SELECT * FROM t`), framed)
}

func TestASinkInfersASchemaAndWidensIt(t *testing.T) {
	s := newSite(t)
	s.write("in.jsonl", `{"id":1,"a":null}
{"id":2,"a":7,"at":{"x":[1]}}
{"id":3,"a":7.5,"at":{"x":[],"y":true}}
{"id":4}`)
	const job = `
sources: [{name: in, file: {path: in.jsonl}}]
sinks: [{name: out, kafka: {$OUT, format: Avro, $REGISTRY}, primaryKey: [id]}]`
	testenv.Check(t, s.yaml(job))
	s.write("in.jsonl", `{"id":1,"a":"seven"}`)
	testenv.Check(t, s.yaml(job))
	keys := map[string]bool{}
	for _, r := range s.received("out") {
		keys[string(r.Key)] = true
	}
	got := strings.Join(s.receivedAvro("out"), "\n")
	for _, want := range []string{"map[id:2] map[a:7 ", "map[a:7.5 at:map[x:[] y:true] id:3]", "map[id:1] map[a:seven at:<nil> id:1]"} {
		if !strings.Contains(got, want) || len(keys) != 4 {
			t.Errorf("the topic has %d keys, and should have 4 and %s:\n%s", len(keys), want, got)
		}
	}
	var earlier *avro.Schema
	for _, version := range testenv.Must(s.api().Schemas(t.Context(), "out-value"))(t) {
		later := avro.MustParse(version.Schema.Schema)
		if earlier != nil {
			testenv.Check(t, avro.CheckCompatibility(earlier, later))
		}
		earlier = later
	}
	s.write("in.jsonl", `{"id":"one"}`)
	testenv.WantError(t, s.yaml(job), `the message's key`, `subject "out-key"`, `field "id"`)
}

func TestASinkKeepsToARegisteredSchema(t *testing.T) {
	s := newSite(t)
	s.register("out-value", sr.TypeAvro, record("R", `{"name":"id","type":"int"},{"name":"n","type":"string","default":"x"},
		{"name":"at","type":["null",{"type":"long","logicalType":"timestamp-millis"}]}`))
	const job = "sources: [{name: in, file: {path: in.jsonl}}]\nsinks: [{name: out, kafka: {$OUT, format: Avro, $REGISTRY}}]"
	s.write("in.jsonl", `{"at":"2026-01-02T03:04:05Z","id":1}`)
	testenv.Check(t, s.yaml(job))
	s.want(s.receivedAvro("out"), "none map[at:2026-01-02 03:04:05 +0000 UTC id:1 n:x]")
	for line, want := range map[string]string{
		`{"id":3000000000}`: "does not fit the type int", `{"id":1,"z":2}`: `has no field "z"`, `{"n":"a"}`: "no default",
	} {
		s.write("in.jsonl", line)
		testenv.WantError(t, s.yaml(job), `schema 1 of the subject "out-value"`, want)
	}
}

func TestSubjectsAreNamed(t *testing.T) {
	s := newSite(t)
	s.write("in.jsonl", `{"id":1}`)
	write := func(registry string) error {
		return s.yaml(fmt.Sprintf(`
sources: [{name: in, file: {path: in.jsonl}}]
sinks: [{name: out, kafka: {$OUT, format: Avro, schema: %q, key: id, keySchema: '"long"', registry: {url: $URL, %s}}}]`,
			record("shop.Order", idField), registry))
	}
	testenv.WantError(t, write("readOnly: true"), `subject "out-value"`, "may not register")
	testenv.WantError(t, write("subjectNaming: Record"), "keySchema", "the schema is a long")
	for _, registry := range []string{
		"", "readOnly: true", "subjectNaming: Record, keySubject: k", "subjectNaming: TopicAndRecord, keySubject: k", "subject: v",
	} {
		testenv.Check(t, write(registry))
	}
	s.want(testenv.Must(s.api().Subjects(t.Context()))(t), "out-value", "out-key", "k", "v", "shop.Order", "out-shop.Order")
	s.want(s.receivedAvro("out")[:1], "1 map[id:1]")
}

func TestKeysDeleteWhateverTheirSchemasID(t *testing.T) {
	s := newSite(t)
	for id := range 2 {
		s.send(s.framed("k", idOnly, object{"id": id}), s.framed("v", idOnly, object{"id": id}))
	}
	s.send(s.framed("k2", record("Other", idField), object{"id": 0}), nil)
	testenv.Check(t, s.yaml(`
sources: [{name: in, kafka: {$IN, format: Avro, keyFormat: Avro, $REGISTRY, metadata: {k: key}}, primaryKey: [id]}]
sinks: [{name: out, file: {path: out}}]`))
	s.want(s.lines("out"), `{"_op":"+I","id":0,"k":{"id":0}}`, `{"_op":"+I","id":1,"k":{"id":1}}`, `{"_op":"-D","id":0,"k":{"id":0}}`)
}

func envelope(fields string) string {
	return record("db.Envelope", `{"name":"before","type":["null",`+record("Value", fields)+`]},
		{"name":"after","type":["null","Value"]},{"name":"op","type":"string"},{"name":"ts_ms","type":["null","long"]}`)
}

func TestDebeziumInAvro(t *testing.T) {
	s := newSite(t)
	first := envelope(idField + `,{"name":"at","type":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}},
		{"name":"n","type":` + record("io.debezium.data.VariableScaleDecimal", `{"name":"scale","type":"int"},{"name":"value","type":"bytes"}`) + `}`)
	row := func(id int) object {
		return object{"id": id, "at": 1_000_001, "n": object{"scale": 1, "value": []byte{0xf1}}}
	}
	event := func(schema, op string, before, after any) {
		s.send(nil, s.framed("v", schema, object{"op": op, "before": before, "after": after, "ts_ms": 5000}))
	}
	event(first, "r", nil, row(1))
	event(first, "c", nil, row(2))
	event(envelope(idField), "u", object{"id": 2}, object{"id": 3})
	s.send(nil, nil)
	testenv.Check(t, s.yaml(`
sources: [{name: in, kafka: {$IN, format: Avro, $REGISTRY}, envelope: Debezium, primaryKey: [id]}]
sinks: [{name: out, file: {path: out}, primaryKey: [id]}]`))
	s.want(s.lines("out"), `{"_op":"+U","id":1,"at":"1970-01-01T00:00:01.000001","n":-1.5}`, `{"_op":"+U","id":3}`,
		`{"_op":"-D","id":2,"at":"1970-01-01T00:00:01.000001","n":-1.5}`)

	testenv.Check(t, s.sql(`
CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, at BIGINT, n DECIMAL(5, 2),
  sent TIMESTAMP_LTZ(3) METADATA FROM 'value.ingestion-timestamp')
WITH ($IN, 'format' = 'debezium-avro-confluent', 'debezium-avro-confluent.url' = '$URL');
CREATE TABLE events (id INT, at BIGINT, n DOUBLE, sent STRING)
WITH ('connector' = 'kafka', $OUT, 'format' = 'debezium-avro-confluent', 'debezium-avro-confluent.url' = '$URL');
INSERT INTO events SELECT id, at, n, CAST(sent AS STRING) FROM t WHERE id < 3`))
	const rest = " n:-1.5 sent:1970-01-01 00:00:05.000]"
	s.want(s.receivedAvro("out"), "none map[after:map[at:1000001 id:1"+rest+" before:<nil> op:c]",
		"none map[after:map[at:1000001 id:2"+rest+" before:<nil> op:c]", "none map[after:<nil> before:map[at:1000001 id:2"+rest+" op:d]")
}

const (
	allColumns = `id BIGINT NOT NULL, b BOOLEAN, t TINYINT, f FLOAT, d DOUBLE, s STRING, y BYTES, n DECIMAL(30, 3), dy DATE,
		tm TIME(0), ts TIMESTAMP(3), tz TIMESTAMP_LTZ(6), a ARRAY<INT>, m MAP<STRING, DOUBLE>, r ROW<x INT, ts TIMESTAMP(9)>`
	allValues = `{"id":1,"b":true,"t":-7,"f":0.1,"d":1.0E300,"s":"é\n","y":"AP8=","n":-123456789012345678901234567.891,` +
		`"dy":"1969-12-31","tm":"23:59:58","ts":"1969-12-31 23:59:59.999","tz":"2026-01-02 03:04:05.000006Z","a":[1,null],` +
		`"m":{"k":1.5},"r":{"x":null,"ts":"2026-01-02 03:04:05.000000007"}}`
	allNulls = `{"id":2,"b":null,"t":null,"f":null,"d":null,"s":null,"y":null,"n":null,"dy":null,"tm":null,"ts":null,` +
		`"tz":null,"a":null,"m":null,"r":null}`
	allTables = `CREATE TABLE files (` + allColumns + `) WITH ($FILES);
		CREATE TABLE given WITH ('path' = 'in.jsonl') LIKE files;`
)

func TestSQLReadsBackEachTypeThatItWrote(t *testing.T) {
	for name, options := range map[string]string{
		"upserts": `(PRIMARY KEY (id) NOT ENFORCED) WITH ($UPSERTS, 'key.format' = 'avro', 'value.format' = 'avro-confluent',
			'value.avro-confluent.url' = '$URL', 'value.fields-include' = 'EXCEPT_KEY')`,
		"snappy":    `WITH ('connector' = 'filesystem', 'path' = 'avro', 'format' = 'avro')`,
		"zstandard": `PARTITIONED BY (id) WITH ('connector' = 'filesystem', 'path' = 'avro', 'format' = 'avro', 'avro.codec' = 'zstandard')`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write("in.jsonl", allValues+"\n"+allNulls)
			tables := allTables + "CREATE TABLE stored " + options + " LIKE files (EXCLUDING OPTIONS);"
			testenv.Check(t, s.sql(tables+"INSERT INTO stored SELECT * FROM given"))
			testenv.Check(t, s.sql(tables+"INSERT INTO files SELECT * FROM stored"))
			got := strings.ReplaceAll(strings.Join(s.lines("out"), "\n"), `"_op":"+I",`, "")
			s.want(strings.Split(got, "\n"), allValues, allNulls)
		})
	}
}

func TestSQLRegistersWhatFlinkWould(t *testing.T) {
	s := newSite(t)
	testenv.Check(t, s.sql(`CREATE TABLE t (id INT NOT NULL, ts TIMESTAMP(3))
WITH ('connector' = 'kafka', $OUT, 'format' = 'avro-confluent', 'avro-confluent.url' = '$URL');
INSERT INTO t VALUES (1, TIMESTAMP '2026-01-02 03:04:05')`))
	s.want([]string{s.latest("out-value")}, record("org.apache.flink.avro.generated.record", `{"name":"id","type":"int"},`+
		`{"name":"ts","type":["null",{"type":"long","logicalType":"timestamp-millis"}],"default":null}`))
}

func TestMistakesAreFoundBeforeAJobRuns(t *testing.T) {
	s := newSite(t)
	for settings, want := range map[string]string{
		"format: Avro":                    "schema: Avro needs this or a registry",
		"format: avro":                    "Avro",
		"$REGISTRY":                       "only Avro and Protobuf have their schemas in a registry",
		"format: Avro, schema: id BIGINT": "not Avro's JSON",
		"format: Avro, registry: {url: 'registry:8081'}":              "must be like http://",
		"format: Protobuf, schema: 'message {'":                       "schema.proto:1:9",
		"format: Protobuf, schema: 'message Order {}', message: Ordr": `did you mean "Order"`,
		"format: Avro, registry: {url: $URL, subject: s}":             "a source finds each schema by the id",
	} {
		testenv.WantError(t, s.yaml("sources: [{name: in, kafka: {$IN, "+settings+"}}]"+toFiles), want)
	}
	for table, want := range map[string]string{
		`(n INT) WITH ('format' = 'avro-confluent'`:                                  "'avro-confluent.url' must be set",
		`(n MAP<INT, INT>) WITH ('format' = 'avro'`:                                  "no Avro type for MAP",
		"(`a b` INT) WITH ('format' = 'avro'":                                        `cannot be named "a b"`,
		`(n INT) WITH ('format' = 'avro', 'avro.schema' = '` + idOnly + `'`:          `has no field "n"`,
		`(n INT) WITH ('format' = 'protobuf', 'protobuf.message-class-name' = 'a.B'`: "the text of its .proto file",
	} {
		testenv.WantError(t, s.sql("CREATE TABLE t "+table+", 'connector' = 'kafka', $OUT); INSERT INTO t VALUES (NULL)"), want)
	}
}

func TestRaw(t *testing.T) {
	s := newSite(t)
	for _, value := range []string{"text", "\xff", "null"} {
		s.send(nil, []byte(value))
	}
	testenv.Check(t, s.yaml(`
sources: [{name: in, kafka: {$IN, format: Raw}}]
sinks: [{name: files, file: {path: out}}, {name: out, kafka: {$OUT, format: Raw}}]`))
	s.want(s.lines("out"), `{"value":"text"}`, `{"value":"/w=="}`, `{"value":"null"}`)
	var values []string
	for _, r := range s.received("out") {
		values = append(values, string(r.Value))
	}
	s.want(values, "text", "\xff", "null")
}
