package lower

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/registry"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/formats/catalog"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// kafkaCodecs gives nil for JSON, and after a mistake. MakesKeys says that a sink makes its keys of its primary key.
func kafkaCodecs(at check.Place, spec *pipelinespec.KafkaFormats, makesKeys bool, secrets Secrets) (values, keys formats.Codec) {
	ofValues := formats.Settings{Schema: spec.Schema, Message: spec.Message}
	ofKeys := formats.Settings{Schema: spec.KeySchema, Message: spec.KeyMessage}
	if r := spec.Registry; r != nil {
		ofValues.Registry = registryOf(at.Field("registry"), r, secrets)
		ofKeys.Registry = ofValues.Registry
		ofValues.Registry.Subject, ofKeys.Registry.Subject = r.Subject, r.KeySubject
	}
	keyFormat := spec.KeyFormat
	derivesKeys := makesKeys && spec.Format == "Avro" && spec.Registry != nil
	keysHaveSchema := spec.KeySchema != "" || derivesKeys
	if keyFormat == "" && keysHaveSchema {
		keyFormat = spec.Format
	}
	valueEntry, keyEntry := formatNamed(at.Field("format"), spec.Format), formatNamed(at.Field("keyFormat"), keyFormat)
	hasSchemas := valueEntry.HasSchemas || keyEntry.HasSchemas
	if spec.Registry != nil && !hasSchemas && !at.Failed() {
		at.Field("registry").Fail("only Avro and Protobuf have their schemas in a registry; set format to one of them")
	}
	if at.Field("registry").Failed() || at.Field("format").Failed() || at.Field("keyFormat").Failed() {
		return nil, nil
	}
	return codecOf(at.Field("schema"), valueEntry, ofValues), codecOf(at.Field("keySchema"), keyEntry, ofKeys)
}

// formatNamed returns the zero entry for JSON.
func formatNamed(at check.Place, name string) catalog.Entry {
	names := []string{"JSON"}
	for _, entry := range catalog.All {
		names = append(names, entry.Name)
	}
	if i := slices.Index(names, at.OneOf(name, names...)); i > 0 {
		return catalog.All[i-1]
	}
	return catalog.Entry{}
}

// codecOf reports mistakes at the schema.
func codecOf(at check.Place, entry catalog.Entry, s formats.Settings) formats.Codec {
	switch {
	case !entry.HasSchemas && (s.Schema != "" || s.Message != ""):
		at.Fail("only Avro and Protobuf have a schema here; SQL's types go in the source's own schema, beside kafka")
	case entry.HasSchemas && s.Schema == "" && s.Registry.URL == "":
		at.Fail("%s needs this or a registry", entry.Name)
	case entry.New != nil:
		codec, err := entry.New(s)
		at.Report(err)
		if err == nil {
			return codec
		}
	}
	return nil
}

func registryOf(at check.Place, spec *pipelinespec.SchemaRegistry, secrets Secrets) registry.Config {
	at.Field("url").Require(spec.URL)
	config := registry.Config{
		URL: spec.URL, TLS: kafkaTLS(at.Field("tls"), spec.TLS, secrets), ReadOnly: spec.ReadOnly,
		Naming: registry.Naming(at.Field("subjectNaming").OneOf(spec.SubjectNaming, "Topic", "Record", "TopicAndRecord")),
	}
	if ref, at := spec.SecretRef, at.Field("secretRef"); ref != nil {
		config.Token = secrets.read(at, ref, "token", false)
		if config.Token == "" {
			config.Username, config.Password = secrets.read(at, ref, "username", true), secrets.read(at, ref, "password", true)
		}
	}
	if !at.Failed() {
		at.Field("url").Report(config.Validate())
	}
	return config
}

func refuseSubjects(at check.Place, spec *pipelinespec.SchemaRegistry) {
	if spec != nil && spec.Subject+spec.KeySubject+spec.SubjectNaming != "" {
		at.Fail("a source finds each schema by the id in its message, so it has no subjects; remove them")
	}
}

// addEncoders gives a sink's output the formats of its keys and values.
func addEncoders(at check.Place, spec *pipelinespec.KafkaSink, out *plan.KafkaOutput, sink *plan.Sink, secrets Secrets) {
	makesKeys := len(sink.Key) > 0 && out.Key == nil
	values, keys := kafkaCodecs(at, &spec.KafkaFormats, makesKeys, secrets)
	valueType, keyType := sink.Record.Type, types.RecordOf(sink.Key.Schema())
	for i, f := range keyType.Fields {
		keyType.Fields[i].Name = strings.ReplaceAll(f.Name, ".", "_")
	}
	if out.Value != nil {
		valueType = out.Value.Type
	}
	if out.Key != nil {
		keyType = out.Key.Type
	}
	if keys != nil && !makesKeys && out.Key == nil {
		at.Field("key").Fail("keys have a format, so give them a value here, or give the sink a primaryKey")
	}
	out.EncodeValue = encoderOf(at.Field("schema"), values, connectors.Destination{Topic: spec.Topic}, valueType)
	out.EncodeKey = encoderOf(at.Field("keySchema"), keys, connectors.Destination{Topic: spec.Topic, Key: true}, keyType)
}

func encoderOf(at check.Place, codec formats.Codec, to connectors.Destination, t types.Type) formats.Encoder {
	if codec == nil {
		return nil
	}
	if t.Kind == types.Row {
		t.Kind = types.Record // Its fields need not have types.
	}
	encode, err := codec.Encoder(formats.Target{Destination: to, Type: t})
	at.Report(err)
	return encode
}
