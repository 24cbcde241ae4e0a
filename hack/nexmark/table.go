package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A table holds a row of results for each query. Weir is its first engine.
type table struct {
	engines []engine
	queries []string
	rows    [][]result
}

func (t *table) add(query string, results []result) error {
	ours := results[0]
	for i, r := range results {
		if r.Rows != ours.Rows || r.Digest != ours.Digest {
			return fmt.Errorf("%s gives %d rows with digest %s on %s, but %d with %s on %s",
				query, ours.Rows, ours.Digest, t.engines[0].title, r.Rows, r.Digest, t.engines[i].title)
		}
	}
	t.queries, t.rows = append(t.queries, query), append(t.rows, results)
	return nil
}

// ratios divides each of Weir's rates by that of the fastest Flink on one backend. It returns nil if none ran.
func (t table) ratios(onRocksDB bool) (ratios []float64) {
	for _, results := range t.rows {
		fastest := 0.0
		for i, e := range t.engines[1:] {
			if e.onRocksDB == onRocksDB {
				fastest = max(fastest, results[i+1].Rate)
			}
		}
		if fastest == 0 {
			return nil
		}
		ratios = append(ratios, results[0].Rate/fastest)
	}
	return ratios
}

func (t table) String() string {
	// Each column is its title, a cell for each query, and the mean.
	columns := [][]string{slices.Concat([]string{"Query"}, t.queries, []string{"Geometric mean"})}
	addColumn := func(title, mean string, cell func(row int) string) {
		column := []string{title}
		for row := range t.rows {
			column = append(column, cell(row))
		}
		columns = append(columns, append(column, mean))
	}
	for i, e := range t.engines {
		addColumn(e.title, "", func(row int) string {
			return fmt.Sprintf("%.0f (%d)", t.rows[row][i].Rate/1000, t.rows[row][i].Checkpoints)
		})
	}
	for i, title := range []string{"Weir ÷ faster on RocksDB", "Weir ÷ heap"} {
		if ratios := t.ratios(i == 0); ratios != nil {
			addColumn(title, fmt.Sprintf("**%.2f×**", geometricMean(ratios)), func(row int) string { return fmt.Sprintf("%.2f×", ratios[row]) })
		}
	}
	addColumn("Weir's peak MiB", "", func(row int) string { return fmt.Sprint(t.rows[row][0].PeakMiB) })

	var out strings.Builder
	for line := range columns[0] {
		for _, column := range columns {
			fmt.Fprintf(&out, "| %s ", column[line])
		}
		out.WriteString("|\n")
		if line == 0 {
			fmt.Fprintf(&out, "|---|%s\n", strings.Repeat("--:|", len(columns)-1))
		}
	}
	return out.String()
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
