package sql_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/table/tabletest"
)

// overChanges starts a query over the changing table orders, and the table shops.
func overChanges(t *testing.T, query string) *tabletest.Harness {
	t.Helper()
	return tabletest.New(t, testenv.Must(sql.Compile("", `
CREATE TABLE orders (shop STRING, cents INT, seen AS PROCTIME(), PRIMARY KEY (shop) NOT ENFORCED)
WITH ('connector' = 'filesystem', 'path' = 'orders', 'format' = 'debezium-json');
CREATE TABLE shops (shop STRING, country STRING, PRIMARY KEY (shop) NOT ENFORCED)
WITH ('connector' = 'filesystem', 'path' = 'shops', 'format' = 'debezium-json');
CREATE TABLE clicks (shop STRING, n INT) WITH ('connector' = 'filesystem', 'path' = 'clicks', 'format' = 'json');
`+query, sql.Options{}))(t).Job.Plan)
}

func TestAnOuterJoinGoesStraightFromOnePartnerToTheNext(t *testing.T) {
	h := overChanges(t, `SELECT total FROM shops
		LEFT JOIN (SELECT shop, SUM(n) AS total FROM clicks GROUP BY shop) USING (shop)`)
	h.Push("shops", `{"op":"c","after":{"shop":"de"}}`)
	h.Push("clicks", `{"shop":"de","n":1}`)
	h.Take("result.sink")
	h.Push("clicks", `{"shop":"de","n":2}`)
	want := []string{`{"_op":"-U","total":1}`, `{"_op":"+U","total":3}`}
	if got := h.Take("result.sink"); !slices.Equal(got, want) {
		t.Errorf("the total changes by %q, want %q", got, want)
	}
}

func TestARemovalTakesBackWhatWasFetchedForItsOwnRow(t *testing.T) {
	for _, query := range []string{
		"SELECT s.country FROM orders o JOIN shops FOR SYSTEM_TIME AS OF o.seen s ON s.shop = o.shop",
		"SELECT UPPER(shop) || UUID() FROM orders",
	} {
		for _, removed := range []string{"de", "fr"} {
			h := overChanges(t, query)
			for _, shop := range []string{"de", "fr"} {
				if strings.Contains(query, "shops") {
					h.Push("shops", `{"op":"c","after":{"shop":"`+shop+`","country":"`+strings.ToUpper(shop)+`"}}`)
				}
				h.Push("orders", `{"op":"c","after":{"shop":"`+shop+`","cents":1}}`)
			}
			h.Take("result.sink")
			h.Push("orders", `{"op":"d","before":{"shop":"`+removed+`","cents":1}}`)
			got := h.Take("result.sink")
			if len(got) != 1 || !strings.Contains(got[0], `":"`+strings.ToUpper(removed)) {
				t.Errorf("%s: removing the order of %s gives %q", query, removed, got)
			}
		}
	}
}
