package file

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/stream"
)

// keptReceipts is how many attempts keep their receipts. Only attempts that completed a
// checkpoint have any, so this reaches at least as many checkpoints back.
const keptReceipts = 16

// Abort deletes what this sink staged in the job's earlier attempts.
func (s *sink[T]) Abort(ctx context.Context, attempt stream.Attempt) error {
	store, err := s.s3.open(s.path)
	if err != nil {
		return err
	}
	var doomed []string
	receipts := map[uint64][]string{}
	for _, uid := range append([]string{attempt.JobUID}, attempt.FormerUIDs...) {
		folder := sinkFolder(uid, attempt.Step)
		for object, err := range store.List(ctx, folder) {
			if err != nil {
				return err
			}
			number, name, _ := strings.Cut(strings.TrimPrefix(object.Name, folder), "/")
			switch n, err := strconv.ParseUint(number, 10, 64); {
			case err != nil || n >= attempt.Number:
			case strings.HasPrefix(name, receiptFolder):
				receipts[n] = append(receipts[n], object.Name)
			default:
				doomed = append(doomed, object.Name)
			}
		}
	}
	numbers := slices.Sorted(maps.Keys(receipts))
	for _, n := range numbers[:max(0, len(numbers)-keptReceipts)] {
		doomed = append(doomed, receipts[n]...)
	}
	return store.Delete(ctx, doomed...)
}
