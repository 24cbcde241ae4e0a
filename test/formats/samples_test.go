package formats

import (
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline"
)

// sample returns a site, and a sample's spec that points to it.
func sample(t *testing.T, name string, topics ...string) (*site, v1alpha1.StreamJobSpec) {
	spec := testenv.Must(pipeline.Load(filepath.Join("../../config/samples", name)))(t).Spec
	s := newSite(t)
	testenv.Must(kadm.NewClient(s.client).CreateTopics(t.Context(), 1, 1, nil, topics...))(t)
	spec.Variables = []v1alpha1.Variable{{Name: "brokers", Value: &s.broker}, {Name: "registry", Value: &s.url}}
	return s, spec
}

func TestTheAvroSample(t *testing.T) {
	s, spec := sample(t, "avro.yaml", "shop.orders", "shop.customers", "orders-by-country")
	for _, source := range spec.Pipeline.Sources {
		source.Kafka.StopAt = "Latest"
	}
	created := func(topic, fields string, row object) {
		s.sendTo(topic, nil, s.framed(topic, envelope(idField+fields), object{"op": "c", "before": nil, "after": row, "ts_ms": nil}))
	}
	created("shop.customers", `,{"name":"country","type":"string"}`, object{"id": 7, "country": "NG"})
	created("shop.orders", `,{"name":"customer","type":"int"},
		{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}}`,
		object{"id": 1, "customer": 7, "total": "12.25"})
	testenv.Check(t, s.runSpec(spec))
	s.want(s.receivedAvro("orders-by-country"), "map[id:1] map[country:NG id:1 total:49/4]")
}

func TestTheProtobufSample(t *testing.T) {
	s, spec := sample(t, "protobuf.yaml", "orders")
	testenv.Check(t, s.runSpec(spec))
	testenv.Check(t, s.yaml(`
sources: [{name: in, kafka: {brokers: [$BROKER], topics: [orders], stopAt: Latest, format: Protobuf, $REGISTRY}}]
steps: [{name: whole, filter: cents >= 100 && time != nil && shop != ""}]
sinks: [{name: out, file: {path: out}}]`))
	if got := len(s.lines("out")); got != 1000 {
		t.Errorf("%d whole orders are read back, want 1000", got)
	}
}
