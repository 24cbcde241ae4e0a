package lower

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/expression"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

func kafkaInput(at check.Place, spec *pipelinespec.KafkaSource, secrets Secrets) *plan.KafkaInput {
	in := &plan.KafkaInput{Config: kafka.SourceConfig{
		Brokers: brokers(spec.Brokers),
		TLS:     kafkaTLS(at.Field("tls"), spec.TLS, secrets),
		SASL:    kafkaSASL(at.Field("sasl"), spec.SASL, secrets),
		Topics:  spec.Topics, TopicPattern: spec.TopicPattern, Group: spec.Group,
		StartFrom: kafka.Position(spec.StartFrom), StopAt: kafka.Position(spec.StopAt),
		DiscoverEvery:   at.Field("discoverEvery").Positive(spec.DiscoverEvery),
		ReadUncommitted: spec.ReadUncommitted, SkipDeleted: spec.SkipDeleted,
	}}
	in.Values, in.Keys = kafkaCodecs(at, &spec.KafkaFormats, false, secrets)
	refuseSubjects(at.Field("registry"), spec.Registry)
	for _, name := range slices.Sorted(maps.Keys(spec.Metadata)) {
		at := at.Field("metadata").Field(name)
		at.Require(spec.Metadata[name])
		kind := at.OneOf(spec.Metadata[name], plan.MetadataKinds...)
		in.Metadata = append(in.Metadata, plan.MetadataField{Name: name, Kind: kind})
	}
	switch at.Field("tombstones").OneOf(spec.Tombstones, "Reject", "Skip", "Keep") {
	case "Skip":
		in.Tombstones = plan.SkipTombstones
	case "Keep":
		in.Tombstones = plan.KeepTombstones
	}
	return in
}

// brokers also takes several addresses in one entry, as Kafka's own settings and so a variable have them.
func brokers(entries []string) (addresses []string) {
	for _, entry := range entries {
		for address := range strings.SplitSeq(entry, ",") {
			addresses = append(addresses, strings.TrimSpace(address))
		}
	}
	return addresses
}

func kafkaOutput(at check.Place, spec *pipelinespec.KafkaSink, key []string, scope expression.Scope, secrets Secrets) *plan.KafkaOutput {
	optional := func(name string, text pipelinespec.Expression, scope expression.Scope) *expr.Expr {
		if text == "" {
			return nil
		}
		return formula(at.Field(name), text, scope).Expr
	}
	return &plan.KafkaOutput{
		Key:        optional("key", spec.Key, onlyKey(at.Field("key"), key, scope)),
		Value:      optional("value", spec.Value, scope),
		Timestamp:  optional("timestamp", spec.Timestamp, scope),
		HeaderList: optional("headerList", spec.HeaderList, scope),
		Headers:    formulas(at.Field("headers"), spec.Headers, nil, scope),
		Config: kafka.SinkConfig{
			Brokers: brokers(spec.Brokers),
			TLS:     kafkaTLS(at.Field("tls"), spec.TLS, secrets),
			SASL:    kafkaSASL(at.Field("sasl"), spec.SASL, secrets),
			Topic:   spec.Topic, Delivery: kafka.Delivery(spec.Delivery),
			TransactionTimeout:    at.Field("transactionTimeout").Positive(spec.TransactionTimeout),
			TransactionalIDPrefix: spec.TransactionalIDPrefix, AcceptLostTransactions: spec.AcceptLostTransactions,
		},
	}
}

// onlyKey returns a scope that refuses the fields outside a primary key, if there is one.
func onlyKey(at check.Place, key []string, scope expression.Scope) expression.Scope {
	field := scope.Field
	scope.Field = func(name string) *expr.Expr {
		isInKey := slices.ContainsFunc(key, func(part string) bool { return part == name || strings.HasPrefix(part, name+".") })
		if len(key) > 0 && !isInKey {
			at.Fail("it reads %s, but a row must keep its message key for life, so it may read only the primaryKey", name)
		}
		return field(name)
	}
	return scope
}
