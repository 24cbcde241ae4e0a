// Command model learns, for each city, how long a delivery takes. It predicts each
// trip before it learns from it, so the errors that it reports are honest ones.
package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/stream"
)

// A Trip is a finished delivery. Its features are a constant 1, the distance and the number of stops.
type Trip struct {
	City     string
	Features []float64
	Minutes  float64
}

// A Prediction is what the model expected of a trip.
type Prediction struct {
	City      string  `json:"city"`
	Predicted float64 `json:"predicted"`
	Actual    float64 `json:"actual"`
}

const features = 3

// linear is a regression that is trained by normalised least mean squares.
type linear struct{ Weights []float64 }

func (m *linear) learn(trip Trip) (predicted float64) {
	if m.Weights == nil {
		m.Weights = make([]float64, features)
	}
	norm := 1e-9
	for i, x := range trip.Features {
		predicted += m.Weights[i] * x
		norm += x * x
	}
	for i, x := range trip.Features {
		m.Weights[i] += (trip.Minutes - predicted) * x / norm
	}
	return predicted
}

func main() { stream.Main(define) }

func define(job *stream.Job) {
	trips := stream.Read(job, "trips", generator.Source(sampleTrip, generator.Count(200), generator.Splits(1)))
	byCity := stream.KeyBy(trips, func(t Trip) string { return t.City })
	predictions := stream.Process(byCity, "predict", func(s *stream.Setup) stream.Func[Trip, Prediction] {
		model := stream.Value[linear](s, "model")
		return func(ctx *stream.Context[Prediction], trip Trip) error {
			if len(trip.Features) != features {
				return fmt.Errorf("a trip in %s has %d features, not %d", trip.City, len(trip.Features), features)
			}
			var predicted float64
			// The weights change in place, also while a checkpoint is being written.
			model.Update(func(m *linear) { predicted = m.learn(trip) })
			ctx.Emit(Prediction{City: trip.City, Predicted: predicted, Actual: trip.Minutes})
			return nil
		}
	})
	stream.Write(predictions, "predictions", stdout.Sink[Prediction]())
}

// sampleTrip alternates between a fast and a slow city.
func sampleTrip(i int64) Trip {
	random := rand.New(rand.NewPCG(1, uint64(i)))
	distance, stops := 3*random.Float64(), float64(random.IntN(3))
	pace := float64(2 + 3*(i%2))
	return Trip{City: [...]string{"Utrecht", "Naples"}[i%2], Features: []float64{1, distance, stops}, Minutes: 5 + pace*distance + 2*stops}
}
