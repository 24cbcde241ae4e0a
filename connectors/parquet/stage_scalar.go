package parquet

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weirstream/weir/connectors/internal/reflected"
	"github.com/weirstream/weir/internal/parquetfile"
)

var (
	timeType, numberType = reflect.TypeFor[time.Time](), reflect.TypeFor[json.Number]()
	decimalOption        = regexp.MustCompile(`^decimal\((\d{1,2}), ?(\d{1,2})\)$`)
	omitOption           = regexp.MustCompile(`,?omit(empty|zero)`)
	plainNumber          = regexp.MustCompile(`^[-+]?\d{0,200}\.?\d{0,200}([eE][-+]?\d{1,3})?$`)
)

// numberKinds gives an unsigned integer the next wider signed one, which more readers take.
var numberKinds = map[reflect.Kind]parquetfile.Kind{
	reflect.Int8: parquetfile.Int8, reflect.Int16: parquetfile.Int16, reflect.Int32: parquetfile.Int32,
	reflect.Int64: parquetfile.Int64, reflect.Int: parquetfile.Int64,
	reflect.Uint8: parquetfile.Int16, reflect.Uint16: parquetfile.Int32, reflect.Uint32: parquetfile.Int64,
	reflect.Uint64: parquetfile.Uint64, reflect.Uint: parquetfile.Uint64,
	reflect.Float32: parquetfile.Float32, reflect.Float64: parquetfile.Float64,
}

func isBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

// scalarStager returns no stager for a type that has parts.
func scalarStager(t reflect.Type, options string, inferred bool) (f parquetfile.Field, _ stager, _ error) {
	options = strings.TrimPrefix(omitOption.ReplaceAllString(options, ""), ",")
	isText := t.Kind() == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]())
	kind, isNumber := numberKinds[t.Kind()]
	isContainer := t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map
	hasElements := !isText && !isBytes(t) && isContainer
	f.Required = true
	switch digits := decimalOption.FindStringSubmatch(options); {
	case hasElements: // the options are theirs
	case t == timeType:
		return timeStager(options)
	case digits != nil && (isText || isNumber):
		f.Kind = parquetfile.Decimal
		f.Precision, _ = strconv.Atoi(digits[1])
		f.Scale, _ = strconv.Atoi(digits[2])
		return f, decimalStager(f.Scale), nil
	case options != "":
		return f, nil, unknownOption(options, t)
	case t == numberType && inferred:
		return f, stageJSONNumber, nil
	case isText:
		f.Kind = parquetfile.Text
		return f, stageText, nil
	case isNumber:
		f.Kind = kind
		return f, numberStager(inferred), nil
	case t.Kind() == reflect.Bool:
		f.Kind = parquetfile.Bool
		return f, func(dst []byte, v reflect.Value) ([]byte, error) { return parquetfile.AppendBool(dst, v.Bool()), nil }, nil
	case isBytes(t):
		f.Kind, f.Required = parquetfile.Bytes, false
		return f, orNull(func(dst []byte, v reflect.Value) ([]byte, error) {
			return parquetfile.AppendBytes(dst, reflected.Addressable(v).Bytes()), nil
		}), nil
	}
	return f, nil, nil
}

func unknownOption(option string, t reflect.Type) error {
	return fmt.Errorf("the tag's option %q does not fit a %v; a time.Time takes date, millis, nanos and local, "+
		"and a number or its text takes decimal(10,2)", option, t)
}

func textOf(v reflect.Value) (string, error) {
	if text, isText, err := reflected.Text(v); isText {
		return text, err
	}
	return fmt.Sprint(v), nil
}

func stageText(dst []byte, v reflect.Value) ([]byte, error) {
	text, err := textOf(v)
	if err == nil && !utf8.ValidString(text) {
		err = errors.New("the text is not UTF-8; make the field a []byte")
	}
	return parquetfile.AppendText(dst, text), err
}

func numberStager(inferred bool) stager {
	return func(dst []byte, v reflect.Value) ([]byte, error) {
		switch {
		case v.CanInt():
			return parquetfile.AppendInt(dst, v.Int()), nil
		case v.CanFloat():
			return parquetfile.AppendFloat(dst, v.Float()), nil
		case inferred && int64(v.Uint()) < 0:
			return parquetfile.AppendDecimal(dst, new(big.Int).SetUint64(v.Uint()), 0), nil
		}
		return parquetfile.AppendInt(dst, int64(v.Uint())), nil
	}
}

// stageJSONNumber keeps all digits, unless the number has an exponent.
func stageJSONNumber(dst []byte, v reflect.Value) ([]byte, error) {
	whole, fraction, _ := strings.Cut(v.String(), ".")
	n, isExact := new(big.Int).SetString(whole+fraction, 10)
	switch {
	case isExact && fraction == "" && n.IsInt64():
		return parquetfile.AppendInt(dst, n.Int64()), nil
	case isExact:
		return parquetfile.AppendDecimal(dst, n, len(fraction)), nil
	}
	f, err := strconv.ParseFloat(v.String(), 64)
	return parquetfile.AppendFloat(dst, f), err
}

// decimalStager rounds halves away from zero, as SQL does.
func decimalStager(scale int) stager {
	return func(dst []byte, v reflect.Value) ([]byte, error) {
		text, err := textOf(v)
		if err != nil {
			return dst, err
		}
		var number *big.Rat
		if plainNumber.MatchString(text) {
			number, _ = new(big.Rat).SetString(text)
		}
		if number == nil {
			return dst, fmt.Errorf("%.60q is no number; make the field a pointer to write null", text)
		}
		unscaled, _ := new(big.Int).SetString(strings.Replace(number.FloatString(scale), ".", "", 1), 10)
		return parquetfile.AppendDecimal(dst, unscaled, scale), nil
	}
}

func timeStager(options string) (parquetfile.Field, stager, error) {
	f := parquetfile.Field{Kind: parquetfile.Instant, Precision: 6, Required: true}
	for option := range strings.SplitSeq(options, ",") {
		switch option {
		case "":
		case "date":
			f.Kind = parquetfile.Date
		case "local":
			f.Kind = parquetfile.Timestamp
		case "millis":
			f.Precision = 3
		case "nanos":
			f.Precision = 9
		default:
			return f, nil, unknownOption(option, timeType)
		}
	}
	return f, func(dst []byte, v reflect.Value) ([]byte, error) {
		t, _ := reflect.TypeAssert[time.Time](v)
		if _, offset := t.Zone(); f.Kind != parquetfile.Instant {
			t = t.Add(time.Duration(offset) * time.Second)
		}
		return parquetfile.AppendMoment(dst, f.Kind, t), nil
	}, nil
}
