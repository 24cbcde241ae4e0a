package sql_test

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/tabletest"
)

func TestAnAddedMeanOrVarianceStartsEmptyAsAWhole(t *testing.T) {
	planOf := func(added string) *plan.Plan {
		return testenv.Must(sql.Compile("", `
CREATE TABLE t (k STRING, v INT) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');
CREATE VIEW totals AS SELECT k, SUM(v) AS total, COUNT(v) AS n`+added+` FROM t GROUP BY k;
SELECT * FROM totals`, sql.Options{}))(t).Job.Plan
	}
	before := tabletest.New(t, planOf(", SUM(CAST(v AS BIGINT) * CAST(v AS BIGINT)) AS squares"))
	before.Push("t", `{"k":"a","v":1}`, `{"k":"a","v":3}`)
	after := testenv.Must(tabletest.Restore(t, before.Snapshot(), planOf(", AVG(v) AS mean, VAR_POP(v) AS spread")))(t)
	after.Push("t", `{"k":"a","v":10}`, `{"k":"a","v":20}`)
	const want = `"total":34,"n":4,"mean":15,"spread":25}`
	if got := after.Take("result.sink"); len(got) == 0 || !strings.HasSuffix(got[len(got)-1], want) {
		t.Errorf("the edited job writes %q, want last %s", got, want)
	}
}
