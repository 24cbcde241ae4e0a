package protobuf

import (
	"fmt"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A wellKnown message stands for one value. Without functions, that is the message as Protobuf spells it in JSON.
type wellKnown struct {
	fromFields, toFields func(row.Value) (_ row.Value, fits bool)
}

var wellKnownTypes = map[protoreflect.FullName]wellKnown{
	"google.protobuf.Timestamp": {instantOf, instantFields},
	"google.protobuf.Duration":  {durationOf, durationFields},
	"google.type.Date":          {dateOf, dateFields},
	"google.type.TimeOfDay":     {timeOfDayOf, timeOfDayFields},
	"google.type.Decimal":       {spelledDecimalOf, spelledDecimalFields},
	"confluent.type.Decimal":    {decimalOf, decimalFields},
	"google.protobuf.Struct":    {},
	"google.protobuf.Value":     {},
	"google.protobuf.ListValue": {},
	"google.protobuf.FieldMask": {},
}

// isWrapper reports whether a message is one like google.protobuf.StringValue.
func isWrapper(d protoreflect.MessageDescriptor) bool {
	name := string(d.FullName())
	isNamedSo := strings.HasPrefix(name, "google.protobuf.") && strings.HasSuffix(name, "Value")
	return isNamedSo && d.Fields().Len() == 1 && d.Fields().Get(0).Name() == "value"
}

func (k wellKnown) read(fields row.Value, d protoreflect.MessageDescriptor) (row.Value, error) {
	v, fits := k.fromFields(fields)
	if !fits {
		return v, fmt.Errorf("%s is not a whole %s in range; declare the field as a ROW to read its parts",
			row.Excerpt(fields.Text()), d.FullName())
	}
	return v, nil
}

func fromJSON(m protoreflect.Message) (row.Value, error) {
	text, err := protojson.Marshal(m.Interface())
	if err != nil {
		return row.Value{}, err
	}
	return row.ParseJSON(string(text))
}

func integers(names string, numbers ...int64) row.Value {
	var b row.Builder
	for i, name := range strings.Fields(names) {
		b.Add(name, row.OfInt(numbers[i]))
	}
	return b.Record()
}

func part(fields row.Value, name string) int { return int(fields.Member(name).Int()) }

func timeIn(v row.Value, kind types.Kind) (time.Time, bool) {
	v, err := cast.To(v, types.Type{Kind: kind, Precision: 9})
	return v.Time(), err == nil
}

func instantOf(fields row.Value) (row.Value, bool) {
	t := time.Unix(fields.Member("seconds").Int(), fields.Member("nanos").Int())
	return row.OfInstant(t), formats.IsInYears(t)
}

func instantFields(v row.Value) (row.Value, bool) {
	t, fits := timeIn(v, types.Instant)
	return integers("seconds nanos", t.Unix(), int64(t.Nanosecond())), fits
}

func durationOf(fields row.Value) (row.Value, bool) {
	const most = math.MaxInt64/int64(time.Second) - 3 // The nanoseconds may add two.
	seconds := fields.Member("seconds").Int()
	d := time.Duration(seconds)*time.Second + time.Duration(part(fields, "nanos"))
	return row.OfDuration(d), -most <= seconds && seconds <= most
}

func durationFields(v row.Value) (row.Value, bool) {
	v, err := cast.To(v, types.Of(types.Duration))
	return integers("seconds nanos", int64(v.Duration()/time.Second), int64(v.Duration()%time.Second)), err == nil
}

func dateOf(fields row.Value) (row.Value, bool) {
	month, day := time.Month(part(fields, "month")), part(fields, "day")
	t := time.Date(part(fields, "year"), month, day, 0, 0, 0, 0, time.UTC)
	return row.OfDate(t), formats.IsInYears(t) && t.Month() == month && t.Day() == day
}

func dateFields(v row.Value) (row.Value, bool) {
	t, fits := timeIn(v, types.Date)
	return integers("year month day", int64(t.Year()), int64(t.Month()), int64(t.Day())), fits
}

func timeOfDayOf(fields row.Value) (row.Value, bool) {
	t := time.Date(1970, 1, 1, part(fields, "hours"), part(fields, "minutes"), part(fields, "seconds"),
		part(fields, "nanos"), time.UTC)
	return row.OfTimeOfDay(t), t.Year() == 1970 && t.YearDay() == 1
}

func timeOfDayFields(v row.Value) (row.Value, bool) {
	t, fits := timeIn(v, types.Time)
	clock := []int64{int64(t.Hour()), int64(t.Minute()), int64(t.Second()), int64(t.Nanosecond())}
	return integers("hours minutes seconds nanos", clock...), fits
}

func spelledDecimalOf(fields row.Value) (row.Value, bool) {
	text := fields.Member("value").Text()
	if text == "" {
		return row.OfInt(0), true
	}
	v := cast.ParseNumber(text)
	return v, v.IsNumber()
}

func spelledDecimalFields(v row.Value) (row.Value, bool) {
	v = cast.ParseNumber(v.Text())
	return new(row.Builder).Of([]string{"value"}, []row.Value{row.OfString(v.Text())}), v.IsNumber()
}

func decimalOf(fields row.Value) (row.Value, bool) {
	v, err := formats.DecimalOfBytes([]byte(fields.Member("value").Bytes()), fields.Member("scale").Int())
	return v, err == nil
}

func decimalFields(v row.Value) (row.Value, bool) {
	if v.Kind() == row.String {
		v = cast.ParseNumber(v.Text())
	}
	if !v.IsNumber() {
		return v, false
	}
	return formats.DecimalParts(v)
}
