package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
)

func TestAMisspeltFieldIsLoggedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	const record = `{"amount":1,"price":2,"prices":3}`
	writeFile(t, "in.jsonl", strings.Repeat(record+"\n", 3))
	writeFile(t, "in.csv", "amount,Price,prices\n1,2,3\n1,2,3\n")
	cluster := testenv.Must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in")))(t)
	defer cluster.Close()
	client := testenv.Must(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("in")))(t)
	defer client.Close()
	message := strings.Replace(record, `"price":2,`, "", 1) // which comes from the metadata
	testenv.Check(t, client.ProduceSync(t.Context(), kgo.StringRecord(message), kgo.StringRecord(message)).FirstErr())

	for _, source := range []string{
		"file: {path: in.jsonl}",
		"file: {path: in.csv}",
		`generator: {count: 3, fields: {amount: "1", price: "2", prices: "3"}}`,
		fmt.Sprintf("kafka: {brokers: [%q], topics: [in], stopAt: Latest, metadata: {price: offset}}", cluster.ListenAddrs()[0]),
	} {
		logged := warning.Open(func(warning.Warning) {})
		spec := specOf(t, `
sources: [{name: in, `+source+`}]
steps: [{name: big, filter: amuont > price and coupon == nil}]
sinks: [{name: out, file: {path: out}}]`)
		testenv.Check(t, Validate(spec))
		testenv.Check(t, stream.Run(t.Context(), define(t, spec)))
		logged.Close()
		if got := logged.Latest(); len(got) != 1 || !strings.Contains(got[0].Message, `Is "amount" meant?`) {
			t.Errorf("%s: logged %v", source, got)
		}
	}
}
