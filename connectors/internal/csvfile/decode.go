package csvfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/internal/jsonvalue"
	"github.com/weirstream/weir/connectors/internal/structfields"
)

// Decoder returns the function that turns rows under this header into values of T.
// A struct is filled by column name, and anything else from the row as a JSON object.
func Decoder[T any](header []string) (func(Row) (T, error), error) {
	t := reflect.TypeFor[T]()
	_, decodesItself := any(new(T)).(json.Unmarshaler)
	if t.Kind() == reflect.Pointer {
		_, decodesItself = reflect.New(t.Elem()).Interface().(json.Unmarshaler)
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || decodesItself {
		return decodeAsJSON[T], nil
	}
	bindings, err := bind(t, header)
	return func(row Row) (T, error) {
		var v T
		for _, b := range bindings {
			if row.isNull(b.column) {
				continue
			}
			field := allocate(reflect.ValueOf(&v).Elem())
			for _, i := range b.index {
				field = allocate(field.Field(i))
			}
			if err := setField(field, row, b.column); err != nil {
				return v, err
			}
		}
		return v, nil
	}, err
}

func decodeAsJSON[T any](row Row) (v T, err error) {
	object, err := row.AppendJSON(nil)
	if err != nil {
		return v, err
	}
	return jsonvalue.Decode[T](object)
}

// allocate returns what v points to, or v if it is no pointer.
func allocate(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	return v
}

type binding struct {
	index  []int
	column int
}

// bind finds each field's column. A field without one is an error, since it would be zero in
// every record, unless it is a pointer or its tag says omitempty or omitzero.
func bind(t reflect.Type, header []string) ([]binding, error) {
	var bindings []binding
	for _, f := range reflect.VisibleFields(t) {
		name, flags, _ := strings.Cut(cmp.Or(f.Tag.Get("csv"), f.Tag.Get("json")), ",")
		if f.Anonymous && !f.IsExported() && f.Type.Kind() == reflect.Pointer {
			return nil, fmt.Errorf("%v embeds a pointer to the unexported %s, which cannot be filled", t, f.Name)
		}
		isEmbedded := f.Anonymous && name == ""
		if !f.IsExported() || name == "-" || isEmbedded {
			continue
		}
		name = cmp.Or(name, f.Name)
		column := structfields.Find(header, name)
		if column >= 0 {
			bindings = append(bindings, binding{f.Index, column})
		} else if f.Type.Kind() != reflect.Pointer && !strings.Contains(flags, "omit") {
			return nil, fmt.Errorf("no column fits the field %s of %v, for the columns are %.300s; "+
				`name one in a csv tag, or tag the field csv:",omitempty"`, f.Name, t, strings.Join(header, ", "))
		}
	}
	return bindings, nil
}

func setField(field reflect.Value, row Row, i int) error {
	text := row.Cells[i]
	var err error
	switch target := field.Addr().Interface().(type) {
	case *time.Time:
		*target, err = parseTime(text)
	case *time.Duration:
		*target, err = time.ParseDuration(text)
	case encoding.TextUnmarshaler:
		err = target.UnmarshalText([]byte(text))
	case *any:
		value, ambiguous := row.AppendCell(nil, i)
		if ambiguous != nil {
			return ambiguous
		}
		err = json.Unmarshal(value, target)
	default:
		if field.CanInt() || field.CanUint() || field.CanFloat() {
			n, ambiguous := row.number(i)
			if ambiguous != nil {
				return ambiguous
			}
			text = cmp.Or(n, text)
		}
		err = setByKind(field, text)
	}
	if err != nil {
		return fmt.Errorf("column %q holds %.40q, which is no %v; correct it, or list it in nulls", row.Header[i], row.Cells[i], field.Type())
	}
	return nil
}

func setByKind(field reflect.Value, text string) error {
	switch {
	case field.Kind() == reflect.String:
		field.SetString(text)
		return nil
	case field.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		field.SetBool(b)
		return err
	case field.CanInt():
		n, err := strconv.ParseInt(wholeDigits(text), 10, field.Type().Bits())
		field.SetInt(n)
		return err
	case field.CanUint():
		n, err := strconv.ParseUint(wholeDigits(text), 10, field.Type().Bits())
		field.SetUint(n)
		return err
	case field.CanFloat():
		f, err := strconv.ParseFloat(text, field.Type().Bits())
		field.SetFloat(f)
		return err
	}
	return json.Unmarshal([]byte(text), field.Addr().Interface())
}

// wholeDigits spells 12.0 and 1.2e1 as 12, exactly, and leaves all else as it is.
func wholeDigits(text string) string {
	const longest = 40
	if strings.ContainsAny(text, ".eE") && len(text) <= longest && plainNumber(text) != "" {
		if r, ok := new(big.Rat).SetString(text); ok && r.IsInt() {
			return r.Num().String()
		}
	}
	return text
}

// parseTime takes year-first times. One without a zone is in UTC.
func parseTime(text string) (time.Time, error) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("not a time")
}
