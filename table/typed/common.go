package typed

import (
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Common returns the narrowest type that holds the values of all, if there is one.
func Common(all ...types.Type) (types.Type, bool) {
	common, neverNull := types.Of(types.Null), true
	for _, t := range all {
		var ok bool
		common, ok = commonOfTwo(common, t)
		if !ok {
			return common, false
		}
		neverNull = neverNull && t.NotNull
	}
	common.NotNull = neverNull && len(all) > 0
	return common, true
}

func commonOfTwo(a, b types.Type) (types.Type, bool) {
	switch {
	case a.Kind == types.Null:
		return b, true
	case b.Kind == types.Null:
		return a, true
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return commonNumber(a, b), true
	case isMoment(a.Kind) && isMoment(b.Kind):
		return types.Type{Kind: max(a.Kind, b.Kind), Precision: max(a.Precision, b.Precision)}, true
	case a.Kind != b.Kind || len(a.Fields) != len(b.Fields):
		return a, false
	}
	common := types.Type{Kind: a.Kind, Precision: max(a.Precision, b.Precision), Multiset: a.Multiset && b.Multiset}
	if a.Kind != types.Time && min(a.Precision, b.Precision) == 0 {
		common.Precision = 0 // One of them has no limit to its length.
	}
	for i, field := range a.Fields {
		t, ok := Common(field.Type, b.Fields[i].Type)
		if !ok {
			return a, false
		}
		common.Fields = append(common.Fields, types.Field{Name: field.Name, Type: t})
	}
	return common, true
}

func commonNumber(a, b types.Type) types.Type {
	widest := max(a.Kind, b.Kind)
	switch {
	case widest == types.Float && min(a.Kind, b.Kind) == types.Decimal:
		return types.Of(types.Double)
	case widest != types.Decimal:
		return types.Of(widest)
	}
	a, b = asDecimal(a), asDecimal(b)
	whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
	scale := min(max(a.Scale, b.Scale), types.MaxPrecision-whole)
	return types.DecimalOf(whole+scale, scale)
}

// asDecimal returns the decimal type that holds an integer type, and any other as it is.
func asDecimal(t types.Type) types.Type {
	if !t.Kind.IsInteger() {
		return t
	}
	digits := [...]int{types.TinyInt: 3, types.SmallInt: 5, types.Int: 10, types.BigInt: 19}
	return types.DecimalOf(digits[t.Kind], 0)
}

// unify converts the expressions to their common type, and returns that. Text that is written out,
// or that stands beside a date or time, is read as the others' type.
func (c call) unify(exprs ...**expr.Expr) (common types.Type, err error) {
	var all, others []types.Type
	for _, e := range exprs {
		all = append(all, (*e).Type)
		if (*e).Type.Kind != types.String {
			others = append(others, (*e).Type)
		}
	}
	common, ok := Common(all...)
	if !ok {
		common, ok = Common(others...)
		isTime := isMoment(common.Kind) || common.Kind == types.Time
		for _, e := range exprs {
			converts := (*e).Type.Kind != types.String || isTime || (*e).Op == expr.OpLiteral
			ok = ok && converts
			common.NotNull = common.NotNull && (*e).Type.NotNull
		}
	}
	if !ok {
		return common, c.misfit()
	}
	for _, e := range exprs {
		*e, err = c.cast(*e, common)
		if err != nil {
			return common, err
		}
	}
	return common, nil
}

// every points to each step-th of the expressions.
func every(exprs []*expr.Expr, step int) (pointers []**expr.Expr) {
	for i := 0; i < len(exprs); i += step {
		pointers = append(pointers, &exprs[i])
	}
	return pointers
}
