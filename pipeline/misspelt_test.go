package pipeline

import (
	"log"
	"strings"
	"testing"

	"github.com/weirstream/weir/stream"
)

func TestAMisspeltFieldIsLoggedOnce(t *testing.T) {
	defer log.SetOutput(log.Writer())
	for name, content := range map[string]string{
		"in.jsonl": strings.Repeat(`{"amount":1,"price":2,"prices":3}`+"\n", 3),
		"in.csv":   "amount,Price,prices\n1,2,3\n1,2,3\n",
	} {
		t.Chdir(t.TempDir())
		writeFile(t, name, content)
		var logged strings.Builder
		log.SetOutput(&logged)
		spec := specOf(t, `
sources: [{name: in, file: {path: `+name+`}}]
steps: [{name: big, filter: amuont > price and coupon == nil}]
sinks: [{name: out, file: {path: out}}]`)
		if err := stream.Run(t.Context(), define(t, spec)); err != nil {
			t.Fatal(err)
		}
		if got := logged.String(); strings.Count(got, "misspelt") != 1 || !strings.Contains(got, "field=amuont similar=amount") {
			t.Errorf("%s: logged %q", name, got)
		}
	}
}
