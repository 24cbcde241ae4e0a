// Package jobgraph gives Weir's own packages the graph of a job that is defined with package stream,
// so that the graph's types stay out of stream's API. It is not part of that API.
//
// Package stream registers its compiler when it is initialised. After that, Of is safe for concurrent use.
package jobgraph

import "github.com/weirstream/weir/worker/graph"

// compiler is untyped because its type names stream.Job, and package stream imports this one.
var compiler any

// Register is for package stream alone.
func Register[Job any](compile func(define func(*Job)) (*graph.Graph, error)) { compiler = compile }

// Of runs define and checks the job that it describes. Job is stream.Job. The error has one line per mistake.
func Of[Job any](define func(*Job)) (*graph.Graph, error) {
	return compiler.(func(func(*Job)) (*graph.Graph, error))(define)
}
