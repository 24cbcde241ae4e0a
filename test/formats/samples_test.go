package formats

import (
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline"
)

// eachExample runs a test on a format's sample, and on the job that opens its page. Each gets a site of its own.
func eachExample(t *testing.T, format string, test func(*site, v1alpha1.StreamJobSpec)) {
	_, rest, _ := strings.Cut(string(testenv.Must(os.ReadFile("../../docs/"+format+".md"))(t)), "```yaml\n")
	opening, _, _ := strings.Cut(rest, "```")
	sample := string(testenv.Must(os.ReadFile("../../config/samples/" + format + ".yaml"))(t))
	for name, text := range map[string]string{"page": opening, "sample": sample} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write("job.yaml", strings.NewReplacer("kafka:9092", s.broker, "http://registry:8081", s.url).Replace(text))
			test(s, testenv.Must(pipeline.Load("job.yaml"))(t).Spec)
		})
	}
}

func (s *site) create(topics ...string) {
	testenv.Must(kadm.NewClient(s.client).CreateTopics(s.Context(), 1, 1, nil, topics...))(s)
}

func TestTheAvroExamples(t *testing.T) { eachExample(t, "avro", joinsOrders) }

func TestTheProtobufExamples(t *testing.T) { eachExample(t, "protobuf", writesOrders) }

func joinsOrders(s *site, spec v1alpha1.StreamJobSpec) {
	s.create("shop.orders", "shop.customers", "orders-by-country")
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
	testenv.Check(s, s.runSpec(spec))
	s.want(s.receivedAvro("orders-by-country"), "map[id:1] map[country:NG id:1 total:49/4]")
}

func writesOrders(s *site, spec v1alpha1.StreamJobSpec) {
	s.create("orders")
	testenv.Check(s, s.runSpec(spec))
	testenv.Check(s, s.yaml(`
sources: [{name: in, kafka: {brokers: [$BROKER], topics: [orders], stopAt: Latest, format: Protobuf, $REGISTRY}}]
steps: [{name: whole, filter: cents >= 100 && time != nil}]
sinks: [{name: out, file: {path: out}}]`))
	if got := len(s.lines("out")); got != 1000 {
		s.Errorf("%d whole orders are read back, want 1000", got)
	}
}
