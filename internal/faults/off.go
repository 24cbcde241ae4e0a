//go:build !faults

package faults

// Reach springs the trap at a point, in a test build.
func Reach(Point) {}

// Broken reports whether a test build breaks the rule.
func Broken(Rule) bool { return false }
