package typed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var jsonReaders = map[string]function{
	"IS JSON":      {{params: "s|k", result: boolean, run: isJSON, lenient: true}},
	"JSON_EXISTS":  {{params: "ss|k", resolve: jsonExists}},
	"JSON_VALUE":   {{params: "ss|v*", resolve: jsonValue}},
	"JSON_QUERY":   {{params: "ss|v*", resolve: jsonQuery}},
	"JSON_UNQUOTE": {{params: "s", result: text, run: jsonUnquote}},
}

func isJSON(v []row.Value) (row.Value, error) {
	parsed, err := row.ParseJSON(v[0].Bytes())
	fits := true
	switch textOr(v, 1, "VALUE") {
	case "SCALAR":
		fits = !isContainer(parsed)
	case "ARRAY":
		fits = parsed.Kind() == row.Array
	case "OBJECT":
		fits = parsed.Kind() == row.Object
	}
	return row.OfBool(err == nil && fits), nil
}

func jsonUnquote(v []row.Value) (row.Value, error) {
	if parsed, err := row.ParseJSON(v[0].Text()); err == nil && parsed.Kind() == row.String {
		return parsed, nil
	}
	return v[0], nil
}

// jsonClauses is what a call says after its path.
type jsonClauses struct {
	returning types.Type
	wrapper   string
	// onEmpty is for a lax path that finds nothing suitable, and onError for a strict one.
	onEmpty, onError fallback
}

// A fallback is a behaviour, such as NULL or EMPTY ARRAY. For DEFAULT, arg is the place of its value.
type fallback struct {
	behaviour string
	arg       int
}

// jsonClauses reads the clauses, each of which must start with one of the allowed words.
func (c call) jsonClauses(allowed ...string) (clauses jsonClauses, err error) {
	clauses.returning = text.Nullable()
	for i := 2; i < len(c.args); i++ {
		words := c.args[i].Value.Bytes()
		first, _, _ := strings.Cut(words, " ")
		isAllowed := isSymbol(c.args[i]) && slices.Contains(allowed, first)
		if first == "RETURNING" || first == "DEFAULT" {
			i++
		}
		if !isAllowed || i == len(c.args) {
			return clauses, fmt.Errorf("%s has no clause %s", c.name, cmp.Or(row.Excerpt(words), "of that kind"))
		}
		switch behaviour, event, _ := strings.Cut(words, " ON "); {
		case first == "RETURNING":
			clauses.returning = c.args[i].Type.Nullable()
		case event == "EMPTY":
			clauses.onEmpty = fallback{behaviour, i}
		case event == "ERROR":
			clauses.onError = fallback{behaviour, i}
		default:
			clauses.wrapper = words
		}
	}
	return clauses, nil
}

var fallbackValues = map[string]row.Value{
	"TRUE": row.OfBool(true), "FALSE": row.OfBool(false),
	"EMPTY ARRAY": row.OfString("[]"), "EMPTY OBJECT": row.OfString("{}"),
}

func (f fallback) value(v []row.Value) (row.Value, error) {
	switch f.behaviour {
	case "ERROR":
		return row.Value{}, fmt.Errorf("the path %s finds nothing suitable in %s", v[1].Describe(), v[0].Describe())
	case "DEFAULT":
		return v[f.arg], nil
	}
	return fallbackValues[f.behaviour], nil
}

// followingPath returns the call that gives what use makes of the value at a path, or a fallback if that is null.
func (c call) followingPath(clauses jsonClauses, use func(found row.Value) (row.Value, error)) (*expr.Expr, error) {
	compile := remembering(compilePath)
	if path, _ := c.constant(1); !path.IsNull() {
		if _, err := compile(path.Text()); err != nil {
			return nil, err
		}
	}
	return c.lenient(clauses.returning, func(v []row.Value) (row.Value, error) {
		if v[0].IsNull() || v[1].IsNull() {
			return row.Value{}, nil
		}
		path, err := compile(v[1].Text())
		if err != nil {
			return row.Value{}, err
		}
		found, err := path.follow(v[0])
		if err == nil && !found.IsNull() {
			found, err = use(found)
		}
		switch {
		case err != nil || !found.IsNull():
			return found, err
		case path.lax:
			return clauses.onEmpty.value(v)
		}
		return clauses.onError.value(v)
	}), nil
}

func jsonExists(c call) (*expr.Expr, error) {
	clauses, err := c.jsonClauses("TRUE", "FALSE", "UNKNOWN", "ERROR")
	if err != nil {
		return nil, err
	}
	clauses.returning, clauses.onEmpty = boolean.Nullable(), fallback{behaviour: "FALSE"}
	clauses.onError = cmp.Or(clauses.onError, clauses.onEmpty)
	return c.followingPath(clauses, func(row.Value) (row.Value, error) { return row.OfBool(true), nil })
}

func jsonValue(c call) (*expr.Expr, error) {
	clauses, err := c.jsonClauses("RETURNING", "NULL", "ERROR", "DEFAULT")
	if err != nil {
		return nil, err
	}
	convert := conversionOf(text, clauses.returning, c.zone)
	if convert == nil {
		return nil, fmt.Errorf("JSON_VALUE cannot return a %v", clauses.returning)
	}
	for _, f := range []fallback{clauses.onEmpty, clauses.onError} {
		if f.behaviour == "DEFAULT" {
			c.args[f.arg], err = c.cast(c.args[f.arg], clauses.returning)
			if err != nil {
				return nil, err
			}
		}
	}
	return c.followingPath(clauses, func(found row.Value) (row.Value, error) {
		if isContainer(found) {
			return row.Value{}, nil
		}
		return convert(row.OfString(found.Text()))
	})
}

func jsonQuery(c call) (*expr.Expr, error) {
	clauses, err := c.jsonClauses("RETURNING", "WITH", "WITHOUT", "NULL", "ERROR", "EMPTY")
	if err != nil {
		return nil, err
	}
	asArray := clauses.returning.Kind == types.Array && clauses.returning.Element().Kind == types.String
	if !asArray && clauses.returning.Kind != types.String {
		return nil, fmt.Errorf("JSON_QUERY returns a STRING or an ARRAY<STRING>, and not a %v", clauses.returning)
	}
	if asArray && (clauses.onEmpty.behaviour == "EMPTY OBJECT" || clauses.onError.behaviour == "EMPTY OBJECT") {
		return nil, errors.New("JSON_QUERY cannot return EMPTY OBJECT as an array")
	}
	for _, f := range []*fallback{&clauses.onEmpty, &clauses.onError} {
		if asArray && f.behaviour == "EMPTY ARRAY" {
			*f = fallback{"DEFAULT", len(c.args)}
			c.args = append(c.args, expr.Literal(row.OfList(nil), clauses.returning))
		}
	}
	wraps, unlessArray := strings.HasPrefix(clauses.wrapper, "WITH "), clauses.wrapper == "WITH CONDITIONAL WRAPPER"
	return c.followingPath(clauses, func(found row.Value) (row.Value, error) {
		if wraps && (!unlessArray || found.Kind() != row.Array) {
			found = row.OfArray([]row.Value{found})
		}
		switch {
		case asArray && found.Kind() == row.Array:
			return cast.To(found, clauses.returning)
		case asArray || !isContainer(found):
			return row.Value{}, nil
		}
		return row.OfString(asJSON(found, types.Type{})), nil
	})
}
