package steps

import (
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

func newDedupe(at check.Place, spec *v1alpha1.DedupeStep, options formula.Options) Step {
	k, ttl := newKeys(at.Field("key"), spec.Key, 1, options), at.Field("ttl").Positive(spec.TTL)
	return Step{Reads: readsOf(k...).And, Build: func(w Wiring) Outputs {
		input := withKeys(w, w.In, "input", k, false)
		out := stream.Process(byKey(input), w.Name, func(s *stream.Setup) stream.Func[keyedRow, row.Row] {
			return firstOfEach(s, ttl, options.Timed)
		}, stream.Fingerprint("dedupe "+k.String()))
		return Outputs{Main: out, Bad: bad(input)}
	}}
}

func firstOfEach(s *stream.Setup, ttl time.Duration, timed bool) stream.Func[keyedRow, row.Row] {
	var options []stream.StateOption
	if ttl > 0 && timed {
		options = append(options, stream.TTL(ttl, stream.OnEventTime))
	} else if ttl > 0 {
		options = append(options, stream.TTL(ttl))
	}
	kept := stream.Value[int64](s, "kept", options...)
	return func(ctx *stream.Context[row.Row], r keyedRow) error {
		// Comparing the records' own times keeps the result apart from when the watermark came.
		if at, found := kept.Get(); !found || ttl > 0 && at != eventtime.None && r.at > lastAlive(at, ttl) {
			kept.Set(r.at)
			ctx.Emit(r.record)
		}
		return nil
	}
}
