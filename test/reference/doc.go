// Package reference runs the weir binary over real data and compares its output with results that were computed without Weir.
//
// Its tests carry the build tag reference. They need WEIR_SHARED to name a folder whose data/ holds
// the input files, jobs/NAME.yaml and expected/NAME.jsonl[.gz]; that data is not part of this repository.
package reference
