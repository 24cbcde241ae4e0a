package main

import (
	"math"
	"testing"

	"github.com/weirstream/weir/stream/streamtest"
)

func TestWhatWasLearnedSurvivesARescale(t *testing.T) {
	h := streamtest.New(t, define)
	for i := range int64(600) {
		streamtest.Push(h, "trips", sampleTrip(i))
	}
	if first := streamtest.Take[Prediction](h, "predictions")[0]; first.Predicted != 0 {
		t.Errorf("an untrained model predicted %v", first.Predicted)
	}

	h.Rescale(4)
	streamtest.Push(h, "trips", sampleTrip(600), sampleTrip(601))
	predictions := streamtest.Take[Prediction](h, "predictions")
	if len(predictions) != 2 {
		t.Fatalf("got %v, want two predictions", predictions)
	}
	for _, p := range predictions {
		if math.Abs(p.Predicted-p.Actual) > 0.01 {
			t.Errorf("after training and a rescale, got %+v", p)
		}
	}
}
