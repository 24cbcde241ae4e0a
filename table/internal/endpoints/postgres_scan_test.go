package endpoints

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

func TestAScanGoesOnFromEachPosition(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TABLE keyed AS SELECT i AS id, 'it''s ' || i % 3 AS name FROM generate_series(0, 11) i;
		ALTER TABLE keyed ADD PRIMARY KEY (name, id); CREATE VIEW unkeyed AS TABLE keyed ORDER BY random()`)
	for _, table := range []string{"keyed", "unkeyed"} {
		input := &plan.PostgresInput{Database: postgres.Database{URL: db.URL}, Table: table, Within: "id", Least: 1, Most: 10}
		scan := postgresScan{plan.NewSource(input, types.Schema{{Name: "id", Type: types.Of(types.Int)}}), input}
		var ids []int64
		for split, ended := (stream.Split{}), false; !ended; {
			reader := testenv.Must(scan.Open(t.Context(), split))(t)
			chunk, err := streamtest.Read(t.Context(), reader, 3)
			if ended = errors.Is(err, io.EOF); !ended {
				testenv.Check(t, err)
			}
			for _, r := range chunk.Values {
				ids = append(ids, r.Values[0].Member("id").Int())
			}
			split.Position = chunk.Position
			testenv.Check(t, reader.Close())
		}
		if slices.Sort(ids); !slices.Equal(ids, []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) {
			t.Errorf("%s gave the rows %v", table, ids)
		}
	}
}
