package format

import (
	"strings"
	"time"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

const minuteSpelling = "2006-01-02 15:04:"

// A minuteReader reads the timestamps of one column. Most lie in the same minute as the one before,
// and then only their seconds are new.
type minuteReader struct {
	read conversion
	// minute is the text before the seconds of the last timestamp, and start the time that it stands for.
	minute [len(minuteSpelling)]byte
	start  time.Time
}

func (m *minuteReader) convert(v row.Value, t *types.Type) (row.Value, error) {
	minute, seconds, isPlain := cutSeconds(v, t)
	switch {
	case !isPlain:
		return m.read(v, *t)
	case minute != string(m.minute[:]):
		whole, err := m.read(v, *t)
		if err == nil && !whole.IsNull() {
			copy(m.minute[:], minute)
			m.start = whole.Time().Add(-seconds)
		}
		return whole, err
	case t.Kind == types.Instant:
		return row.OfInstant(m.start.Add(seconds)), nil
	}
	return row.OfTimestamp(m.start.Add(seconds)), nil
}

// cutSeconds takes text that is spelled in the usual way, with no offset and no digits that its type would drop.
func cutSeconds(v row.Value, t *types.Type) (minute string, seconds time.Duration, isPlain bool) {
	text, hasItsEnding := v.Bytes(), true
	if t.Kind == types.Instant {
		text, hasItsEnding = strings.CutSuffix(text, "Z")
	}
	if v.Kind() != row.String || !hasItsEnding || len(text) < len(time.DateTime) {
		return "", 0, false
	}
	minute, text = text[:len(minuteSpelling)], text[len(minuteSpelling):]
	endsWithMinute := minute[4] == '-' && minute[13] == ':' && minute[16] == ':'
	seconds, isPlain = parseSeconds(text, max(t.Precision, 3))
	return minute, seconds, isPlain && endsWithMinute
}

// parseSeconds reads two digits, and after a point at most so many places.
func parseSeconds(text string, places int) (seconds time.Duration, ok bool) {
	tens, ones := text[0]-'0', text[1]-'0'
	fraction, hasPoint := strings.CutPrefix(text[2:], ".")
	isSecond := tens <= 5 && ones <= 9
	fractionFits := hasPoint == (fraction != "") && len(fraction) <= places
	if !isSecond || !fractionFits {
		return 0, false
	}
	seconds, unit := time.Duration(10*tens+ones)*time.Second, time.Second
	for i := range len(fraction) {
		digit := fraction[i] - '0'
		if digit > 9 {
			return 0, false
		}
		unit /= 10
		seconds += unit * time.Duration(int64(digit))
	}
	return seconds, true
}
