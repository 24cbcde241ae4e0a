package endpoints

import (
	"testing"

	"github.com/weirstream/weir/table/row"
)

func TestARowThatIsSpentIsFilledAgainFromNulls(t *testing.T) {
	from := supply{spares: &spares{}, width: 2}
	values := from.take()
	values[0], values[1] = row.OfInt(1), row.OfString("only for the event time")
	from.spares.takeBack([]row.Row{{Values: values[:1]}})
	again := from.take()
	if &again[0] != &values[0] || len(again) != 2 || !again[0].IsNull() || !again[1].IsNull() {
		t.Errorf("the next row is %v", again)
	}
}

func TestSparesThatNobodyTakesDoNotGather(t *testing.T) {
	var all spares
	values := []row.Value{row.OfInt(1)}
	all.takeBack([]row.Row{{Values: values}})
	if len(all.rows) > 0 || values[0].IsNull() {
		t.Errorf("there are %d spares, and the row is %v", len(all.rows), values)
	}
}
