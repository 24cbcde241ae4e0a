package connect

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/registry"
	"github.com/weirstream/weir/sql/internal/format"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/formats/catalog"
	"github.com/weirstream/weir/table/types"
)

// A codedName is a name under which SQL offers a format of the catalog.
type codedName struct {
	catalog.Entry
	needsRegistry, isDebezium bool
}

var codedNames = func() map[string]codedName {
	names := map[string]codedName{}
	for _, entry := range catalog.All {
		if name := strings.ToLower(entry.Name); entry.HasSchemas {
			names[name] = codedName{Entry: entry}
			names[name+"-confluent"] = codedName{Entry: entry, needsRegistry: true}
			names["debezium-"+name+"-confluent"] = codedName{entry, true, true}
		}
	}
	return names
}()

// ownKeys has the options that Flink gives just one of these formats.
var ownKeys = map[string]string{
	"Avro":     "encoding timestamp_mapping.legacy",
	"Protobuf": "message-class-name read-default-values",
}

func (v vocabulary) addCoded(name codedName, own options) {
	v.add(applied, own.prefix, ownKeys[name.Name]+` schema ignore-parse-errors url subject subject-naming read-only
		schema-registry.url schema-registry.subject basic-auth.credentials-source basic-auth.user-info
		bearer-auth.credentials-source bearer-auth.token ssl.truststore.certificates ssl.keystore.certificate.chain
		ssl.keystore.key`)
	v.add(ignored, own.prefix, "codec")
	v.add(refused, own.prefix, `properties properties.* write-null-string-literal ssl.truststore.location
		ssl.truststore.password ssl.keystore.location ssl.keystore.password`)
}

func (o options) coded(name codedName) format.Format {
	o.oneOf("encoding", "binary")
	settings := formats.Settings{
		Schema: o.text("schema", ""), Message: o.text("message-class-name", ""), Defaults: o.flag("read-default-values"),
		NoLocalTimes: o.hasLegacyTimes(),
	}
	if name.needsRegistry || o.has(o.current("url")) {
		settings.Registry = o.registry()
	}
	codec, err := name.New(settings)
	if err != nil {
		o.fail("schema", "cannot be used as it is: %v", err)
	}
	coded := format.Coded{Codec: codec, IgnoreErrors: o.flag("ignore-parse-errors")}
	if name.isDebezium {
		return format.Debezium{Coded: &coded, Keyed: len(o.PrimaryKey) > 0}
	}
	return coded
}

// current returns the key as the table spells it, which may be as before Flink 1.13.
func (o options) current(key string) string {
	if former := "schema-registry." + key; o.has(former) && !o.has(key) {
		return former
	}
	return key
}

func (o options) registry() registry.Config {
	url := o.current("url")
	o.required(url)
	o.oneOf("basic-auth.credentials-source", "USER_INFO", "URL")
	o.oneOf("bearer-auth.credentials-source", "STATIC_TOKEN")
	config := registry.Config{
		URL: o.private(url, "https://unknown"), Token: o.private("bearer-auth.token", "unknown"),
		Subject: o.text(o.current("subject"), ""), ReadOnly: o.flag("read-only"),
		Naming: registry.Naming(o.oneOf("subject-naming", "Topic", "Record", "TopicAndRecord")),
	}
	if login := o.private("basic-auth.user-info", "unknown:unknown"); login != "" {
		var isPair bool
		config.Username, config.Password, isPair = strings.Cut(login, ":")
		if !isPair {
			o.fail("basic-auth.user-info", "must be USER:PASSWORD")
		}
	}
	if ssl := o.under("ssl."); ssl.has("truststore.certificates") || ssl.has("keystore.key") {
		config.TLS = ssl.tls()
	}
	if err := config.Validate(); err != nil {
		o.fail(url, "cannot be used as it is: %v", err)
	}
	return config
}

func (o options) hasLegacyTimes() bool {
	return o.oneOf("timestamp_mapping.legacy", "true", "false") == "true"
}

func avroCompression(o options) file.Compression {
	o.oneOf("encoding", "binary")
	return map[string]file.Compression{
		"snappy": file.Snappy, "zstandard": file.Zstd, "deflate": file.Gzip, "null": file.Uncompressed,
	}[o.oneOf("codec", "snappy", "zstandard", "deflate", "null")]
}

// avroType has files hold a TIMESTAMP as the point in time that it is in UTC, as Flink does by default.
func avroType(o options, t types.Type) types.Type {
	if t.Kind == types.Timestamp && o.hasLegacyTimes() {
		t.Kind = types.Instant
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = avroType(o, t.Fields[i].Type)
	}
	return t
}
