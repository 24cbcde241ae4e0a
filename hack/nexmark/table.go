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

func (t *table) add(query string, results []result) {
	t.queries, t.rows = append(t.queries, query), append(t.rows, results)
}

// addIfSame refuses results whose rows differ.
func (t *table) addIfSame(query string, results []result) error {
	for i, r := range results {
		if err := sameTable(query, t.engines[0].title, results[0], t.engines[i].title, r); err != nil {
			return err
		}
	}
	t.add(query, results)
	return nil
}

func sameTable(query, oneTitle string, one result, otherTitle string, other result) error {
	if one.Rows == other.Rows && one.Digest == other.Digest {
		return nil
	}
	return fmt.Errorf("%s gives %d rows with digest %s on %s, but %d with %s on %s",
		query, one.Rows, one.Digest, oneTitle, other.Rows, other.Digest, otherTitle)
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
			return fmt.Sprintf("%s (%d)", thousands(t.rows[row][i].Rate), t.rows[row][i].Checkpoints)
		})
	}
	titles := []string{"Weir ÷ faster on RocksDB", "Weir ÷ heap"}
	if len(t.engines) == 2 {
		titles[0] = "Weir ÷ Flink"
	}
	for i, title := range titles {
		if ratios := t.ratios(i == 0); ratios != nil {
			addColumn(title, "**"+times(geometricMean(ratios))+"**", func(row int) string { return times(ratios[row]) })
		}
	}
	addColumn("Weir's peak MiB", "", func(row int) string { return fmt.Sprint(t.rows[row][0].PeakMiB) })

	lines := make([][]string, len(columns[0]))
	for _, column := range columns {
		for i, cell := range column {
			lines[i] = append(lines[i], cell)
		}
	}
	return markdown(lines)
}

// markdown makes a table whose first line has the titles, and whose first column alone is not of figures.
func markdown(lines [][]string) string {
	var out strings.Builder
	for i, cells := range lines {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			fmt.Fprintf(&out, "|---|%s\n", strings.Repeat("--:|", len(cells)-1))
		}
	}
	return out.String()
}

func thousands(rate float64) string { return fmt.Sprintf("%.0f", rate/1000) }

func times(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
