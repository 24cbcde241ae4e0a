package format

import (
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// leniency says whether a value that cannot be read is null, and a record that cannot be read is skipped.
// The user is told of both, since a wrong separator or encoding would else lose a whole file in silence.
type leniency bool

func (l leniency) value(v row.Value, err error) (row.Value, error) {
	if err != nil && l {
		warnOfNull(err)
		return row.Value{}, nil
	}
	return v, err
}

// outcome says whether a record whose reading has ended with err gives a row.
func (l leniency) outcome(err error) (isRow bool, _ error) {
	if err == nil || !bool(l) || retry.IsPassing(err) {
		return err == nil, err
	}
	warning.Recurring("RecordSkipped", "", "With ignore-parse-errors, records are skipped. In one of them, %v.", err)
	return false, nil
}

func (l leniency) records(decode Decoder) Decoder {
	if !l {
		return decode
	}
	return func(data []byte) (plan.Decoded, error) {
		rows, err := decode(data)
		if isRow, err := l.outcome(err); !isRow {
			return plan.Decoded{}, err
		}
		return rows, nil
	}
}

func warnOfNull(cause error) {
	warning.Recurring("ValueReadAsNull", "", "With ignore-parse-errors, values are read as null. For one of them, %v.", cause)
}
