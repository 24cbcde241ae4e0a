package weight

import (
	"strings"
	"sync"
	"testing"
	"time"
)

const large = 1 << 20

type measured struct{ bytes int }

func (m measured) HeapSize() int { return m.bytes }

type node struct {
	Text     string
	Parent   *node
	Children []*node
}

func weightOf[T any](v T) int { return For[T]().Of(&v) }

func TestALargePartIsFoundWhereverItLies(t *testing.T) {
	text := strings.Repeat("x", large)
	type inner struct{ Text string }
	type outer struct {
		When time.Time
		In   inner
	}
	for name, got := range map[string]int{
		"a string":            weightOf(text),
		"bytes":               weightOf([]byte(text)),
		"an array":            weightOf([large]byte{}),
		"numbers":             weightOf(make([]int64, large/8)),
		"a nested struct":     weightOf(outer{time.Now(), inner{text}}),
		"an unexported field": weightOf(struct{ texts []string }{[]string{text}}),
		"a pointer":           weightOf(&inner{text}),
		"a slice":             weightOf([]inner{{}, {text}, {}}),
		"a long slice":        weightOf(strings.Split(text[:large/17], "")),
		"an array of strings": weightOf([3]string{2: text}),
		"a map":               weightOf(map[int]*inner{1: {}, 2: {text}}),
		"decoded JSON":        weightOf[any](map[string]any{"a": []any{1.5, map[string]any{"b": text}}}),
		"an interface":        weightOf(struct{ Value any }{inner{text}}),
		"hidden measures":     weightOf(struct{ all []measured }{[]measured{{large}}}),
		"its own measure":     weightOf(measured{large}),
		"a field's measure":   weightOf(struct{ A, B measured }{B: measured{large}}),
	} {
		if got < large-100 || got > large+1000 {
			t.Errorf("%s weighs %d, want about %d", name, got, large)
		}
	}
}

func TestWhatMayBeSharedIsLeftAlone(t *testing.T) {
	shared := &node{Text: strings.Repeat("x", large)}
	if got := weightOf(struct{ table *node }{shared}); got > 100 {
		t.Errorf("behind an unexported pointer, it weighs %d", got)
	}
	type guarded struct {
		sync.Mutex
		Table *node
	}
	if got := weightOf(&guarded{Table: shared}); got > 100 {
		t.Errorf("under a lock, it weighs %d", got)
	}
}

func TestCyclesEnd(t *testing.T) {
	root := &node{}
	for range 100 {
		root.Children = append(root.Children, &node{Parent: root})
	}
	object := map[string]any{}
	object["self"] = object
	if weightOf(root) < 100 || weightOf(object) == 0 {
		t.Error("a cycle weighs nothing")
	}
}

func BenchmarkStruct(b *testing.B) {
	v := struct {
		A, B    *node
		C, D, E string
	}{C: "c", D: "d", E: "e"}
	benchmark(b, &v)
}

func BenchmarkOwnMeasure(b *testing.B) { benchmark(b, &measured{}) }

func benchmark[T any](b *testing.B, v *T) {
	scale := For[T]()
	for b.Loop() {
		scale.Of(v)
	}
}
