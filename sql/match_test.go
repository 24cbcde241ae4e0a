package sql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/table/plan"
)

type quantifier struct {
	text     string
	min, max int
	greedy   bool
}

const many = 1000

// The first few quantifiers can end a pattern.
var quantifiers = []quantifier{
	{"", 1, 1, false}, {"{2}", 2, 2, false}, {"+?", 1, many, false},
	{"?", 0, 1, false}, {"*?", 0, many, false}, {"{1,3}?", 1, 3, false},
	{"+", 1, many, true}, {"*", 0, many, true}, {"{2,}", 2, many, true}, {"{,2}", 0, 2, true},
}

// A rule is a condition on the variable @. holds gets the rows of the match and those of the variable, with the new one.
type rule struct {
	text  string
	holds func(all, own []event) bool
}

func lastOf(rows []event) int { return rows[len(rows)-1].v }

var rules = []rule{
	{"TRUE", func(_, _ []event) bool { return true }},
	{"@.v > 3", func(all, _ []event) bool { return lastOf(all) > 3 }},
	{"v < 6", func(all, _ []event) bool { return lastOf(all) >= 0 && lastOf(all) < 6 }},
	{"COUNT(@.id) < 3", func(_, own []event) bool { return len(own) < 3 }},
	{"COALESCE(@.v, -1) >= COALESCE(FIRST(v), -1)", func(all, _ []event) bool { return lastOf(all) >= all[0].v }},
	{"COALESCE(@.v, -1) > COALESCE(LAST(@.v, 1), -1)", func(_, own []event) bool {
		return lastOf(own) >= 0 && (len(own) == 1 || lastOf(own) > lastOf(own[:len(own)-1]))
	}},
}

// A search looks for a pattern of the variables A, B and C by trying every way to give them rows.
type search struct {
	quantifiers [3]quantifier
	rules       [3]rule
	within      int
	skip        string
}

func (s search) query(order string) string {
	var pattern, define []string
	for i, name := range []string{"A", "B", "C"} {
		pattern = append(pattern, name+s.quantifiers[i].text)
		define = append(define, name+" AS "+strings.ReplaceAll(s.rules[i].text, "@", name))
	}
	within := ""
	if s.within < many {
		within = fmt.Sprintf("WITHIN INTERVAL '%d' SECOND", s.within)
	}
	return fmt.Sprintf(`SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY %s
		MEASURES FIRST(id) AS opening, COUNT(A.id) AS a, COUNT(B.*) AS b, C.id AS closing, MAX(B.v) AS top
		AFTER MATCH SKIP %s PATTERN (%s) %s DEFINE %s)`,
		order, s.skip, strings.Join(pattern, " "), within, strings.Join(define, ", "))
}

// ways returns how many rows each variable has in every match at the start of rows, and whether more rows could
// give another. The variables before term have had theirs.
func (s search) ways(rows []event, counts [3]int, term int) (found [][3]int, open bool) {
	used, q := counts[0]+counts[1]+counts[2], s.quantifiers[term]
	switch {
	case term == 2 && counts[2] == q.min:
		return [][3]int{counts}, false
	case used == len(rows):
		return nil, true
	case rows[used].second-rows[0].second >= s.within:
		return nil, false
	}
	holds := s.rules[term].holds(rows[:used+1], rows[used-counts[term]:used+1])
	if holds && counts[term] < q.max {
		more := counts
		more[term]++
		found, open = s.ways(rows, more, term)
	}
	if keepsRow := holds && q.greedy; term < 2 && counts[term] >= q.min && !keepsRow {
		later, laterOpen := s.ways(rows, counts, term+1)
		found, open = append(found, later...), open || laterOpen
	}
	return found, open
}

func (s search) matches(rows []event) (lines []string) {
	length := func(counts [3]int) int { return counts[0] + counts[1] + counts[2] }
	for len(rows) > 0 {
		found, open := s.ways(rows, [3]int{}, 0)
		if found == nil && open && s.within == many {
			break
		}
		if found == nil {
			rows = rows[1:]
			continue
		}
		best := slices.MinFunc(found, func(a, b [3]int) int { return length(a) - length(b) })
		top := -1
		for _, e := range rows[best[0] : best[0]+best[1]] {
			top = max(top, e.v)
		}
		lines = append(lines, fmt.Sprint(rows[0].k, rows[0].id, best[0], best[1], rows[length(best)-1].id, " ", cell(top)))
		rows = rows[map[string]int{
			"TO NEXT ROW": 1, "PAST LAST ROW": length(best), "TO FIRST C": best[0] + best[1], "TO LAST C": length(best) - 1,
		}[s.skip]:]
	}
	return lines
}

func randomSearch(random *rand.Rand) search {
	s := search{within: []int{many, 5, 12}[random.IntN(3)], skip: []string{"TO NEXT ROW", "PAST LAST ROW"}[random.IntN(2)]}
	for i, choices := range []int{len(quantifiers), len(quantifiers), 3} {
		s.quantifiers[i], s.rules[i] = quantifiers[random.IntN(choices)], rules[random.IntN(len(rules))]
	}
	if s.quantifiers[0].min+s.quantifiers[1].min > 0 && random.IntN(2) == 0 {
		s.skip = []string{"TO FIRST C", "TO LAST C"}[random.IntN(2)]
	}
	return s
}

func TestMatchesAgreeWithASearch(t *testing.T) {
	const seeds = 80
	matches := 0
	for seed := range seeds {
		random := rand.New(rand.NewPCG(uint64(seed), 4))
		s, events := randomSearch(random), randomEvents(random, 60)
		var want []string
		for _, rows := range partitions(events) {
			want = append(want, s.matches(rows)...)
		}
		order, push := "ts", feed.pushShuffled
		if seed%4 == 0 {
			order, push = "pt", feed.pushByTheClock
		}
		f := startFeed(t, s.query(order))
		push(f, random, events)
		f.want(s.query(order), want...)
		if left := f.Entries(nodeOf[*plan.Match](f)); s.within < many && left != 0 {
			t.Fatalf("%s\nleaves %d entries of state", s.query(order), left)
		}
		matches += len(want)
	}
	if matches < 3*seeds {
		t.Errorf("only %d matches were compared", matches)
	}
}

func TestPartialMatchesHaveALimit(t *testing.T) {
	f := startFeed(t, `SELECT * FROM events MATCH_RECOGNIZE (ORDER BY pt MEASURES E.id AS id
		PATTERN (A+? B+? C+? D+? E) DEFINE E AS v > 0)`)
	err := f.Try(func() { f.push(make([]event, 30)...) })
	if err == nil || !strings.Contains(err.Error(), "limit of 10000 partial matches") {
		t.Fatalf("got %v, want the limit", err)
	}
}

func TestAnEditKeepsPartialMatches(t *testing.T) {
	const query = `SELECT * FROM events MATCH_RECOGNIZE (ORDER BY pt MEASURES FIRST(A.id) AS opening %s
		PATTERN (A+ B) %s DEFINE A AS v = 0)`
	f := startFeed(t, fmt.Sprintf(query, "", ""))
	f.push(event{id: 1})
	f.AdvanceClock(time.Minute)
	f.push(event{id: 2})
	f = testenv.Must(f.edited(fmt.Sprintf(query, ", B.id AS closing", "WITHIN INTERVAL '30' SECOND")))(t)
	f.push(event{id: 3, v: 1})
	f.want("a new measure and a WITHIN", "2 3")
}
