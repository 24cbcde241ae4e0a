package lead

import (
	"maps"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/worker/graph"
)

// splitLedger knows every split of a source, and which of them a checkpoint must state.
// Its work for a checkpoint follows what has changed, and not what there is.
type splitLedger struct {
	// known is read by a listing on another goroutine, so it changes only just before and after one.
	// Until then news holds what checkpoints have said.
	known, news splitSet
	// The checkpoint that was begun last holds files, then stated, and then what its tasks add.
	// listed holds what listings have changed since it began.
	files          []checkpoint.SplitFile
	stated, listed splitSet
}

// splitSet holds splits by name. They never change, so sets and files share them.
type splitSet map[string]*checkpoint.SplitState

func setOf(splits []checkpoint.SplitState) splitSet {
	set := make(splitSet, len(splits))
	for i, split := range splits {
		set[split.Name] = &splits[i]
	}
	return set
}

// newSplitLedger starts from a stored state, and all its splits.
func newSplitLedger(stored *checkpoint.SourceState, all []checkpoint.SplitState) splitLedger {
	return splitLedger{
		known: setOf(all), news: splitSet{},
		files: stored.SplitFiles, stated: setOf(stored.Splits), listed: splitSet{},
	}
}

func (l *splitLedger) has(name string) bool {
	_, found := l.known[name]
	return found
}

func (l *splitLedger) add(split *checkpoint.SplitState) {
	l.known[split.Name], l.listed[split.Name] = split, split
}

// forget drops a split if it is finished, and returns it or else nil.
func (l *splitLedger) forget(name string) *checkpoint.SplitState {
	split := l.known[name]
	if split == nil || !split.Finished {
		return nil
	}
	delete(l.known, name)
	delete(l.news, name)
	l.listed[name] = &checkpoint.SplitState{Name: name, Forgotten: true}
	return split
}

// discovery returns what a listing that begins now is told of the splits.
func (l *splitLedger) discovery() graph.Discovery {
	maps.Copy(l.known, l.news)
	l.news = splitSet{}
	return graph.Discovery{Known: l.has, Splits: func(yield func(graph.Split, bool) bool) {
		for _, split := range l.known {
			if !yield(graphSplit(*split), split.Finished) {
				return
			}
		}
	}}
}

// begin returns the files and splits of a checkpoint that begins now.
func (l *splitLedger) begin() ([]checkpoint.SplitFile, []checkpoint.SplitState) {
	for name, split := range l.listed {
		if split.Forgotten && len(l.files) == 0 {
			delete(l.stated, name)
		} else {
			l.stated[name] = split
		}
	}
	l.listed = splitSet{}
	splits := make([]checkpoint.SplitState, 0, len(l.stated))
	for _, split := range l.stated {
		splits = append(splits, *split)
	}
	return l.files, splits
}

// complete takes in the checkpoint that was begun last, as it was stored.
func (l *splitLedger) complete(state *checkpoint.SourceState) {
	for i, file := range state.SplitFiles {
		if isNew := i >= len(l.files) || l.files[i].Name != file.Name; isNew {
			l.hear(file.Splits)
		}
	}
	l.hear(state.Splits)
	l.files, l.stated = state.SplitFiles, setOf(state.Splits)
}

func (l *splitLedger) hear(splits []checkpoint.SplitState) {
	for i, split := range splits {
		if _, outdated := l.listed[split.Name]; !outdated && !split.Forgotten {
			l.news[split.Name] = &splits[i]
		}
	}
}

func graphSplit(split checkpoint.SplitState) graph.Split {
	return graph.Split{Name: split.Name, Position: split.Position, Size: split.Size}
}
