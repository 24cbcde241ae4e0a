package avro

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// inferredDoc marks the schemas that may be widened. Registries hold it, so it never changes.
const inferredDoc = "Inferred by Weir from the records that were written."

// The names of inferred records.
const valueName, keyName = "weir.Value", "weir.Key"

// An inferrer makes schemas of values whose types nobody has declared in full. It only adds fields that may be null,
// and branches, so each schema can read all that the ones before it wrote.
type inferrer struct {
	deriver
	// final says that the schema can never be widened, so a null leaves room for any plain value.
	final bool
	// spareText makes room for the text of a value that no branch can be added for, which is otherwise an error.
	spareText bool
}

// root returns a schema that holds v, and all that n holds. It changes n, which may be nil.
func (in inferrer) root(n *node, v row.Value, t types.Type, name string) (*node, error) {
	all := union()
	if n != nil {
		all = union(n)
	}
	if err := in.widen(all, v, t, name); err != nil {
		return nil, err
	}
	if len(all.branches) != 1 {
		return nil, misfit(v, all.branches[0])
	}
	n = all.branches[0]
	if n.kind == recordKind {
		n.doc = inferredDoc
	}
	return n, nil
}

// start returns the union for a new field or element: null, and its declared type if that is known in full.
func (in inferrer) start(t types.Type, name string) *node {
	isNested := t.Kind >= types.Array
	if n, err := in.node(t, name); err == nil && n.kind != nullKind && !isNested {
		return union(&node{}, n)
	}
	return union(&node{})
}

// widen adds to a union what it needs to hold v.
func (in inferrer) widen(u *node, v row.Value, t types.Type, name string) error {
	if v.IsNull() && in.final && len(u.branches) == 1 {
		for _, k := range []kind{stringKind, longKind, doubleKind, booleanKind} {
			u.branches = append(u.branches, &node{kind: k})
		}
	}
	switch v.Kind() {
	case row.Object:
		return in.widenRecord(branchFor(u, &node{kind: recordKind, name: name}), v, t, name)
	case row.Array, row.Map:
		return in.widenElements(u, v, t.Element(), name)
	}
	if holds(u, v) {
		return nil
	}
	n, err := in.node(typeOf(v), name)
	if err != nil {
		return err
	}
	if n.means == types.Decimal && u.branch(bytesKind) >= 0 {
		n.kind, n.size, n.name = fixedKind, 16, name+"_scale"+strconv.Itoa(n.scale) // which may stand beside bytes
	}
	isTaken := slices.ContainsFunc(u.branches, func(b *node) bool {
		return b.kind == n.kind && (!b.isNamed() || b.scale == n.scale)
	})
	switch {
	case !isTaken && holds(n, v):
		u.branches = append(u.branches, n)
	case in.spareText:
		branchFor(u, &node{kind: stringKind})
	default:
		return fmt.Errorf("%w, which Avro cannot widen to hold it; give the sink a schema", misfit(v, u))
	}
	return nil
}

func holds(n *node, v row.Value) bool {
	_, err := writer{exact: true}.value(nil, n, v)
	return err == nil
}

// branchFor returns a union's branch of the kind of n, which it adds if there is none.
func branchFor(u, n *node) *node {
	if u.branch(n.kind) < 0 {
		u.branches = append(u.branches, n)
	}
	return u.branches[u.branch(n.kind)]
}

func (in inferrer) widenRecord(n *node, v row.Value, t types.Type, name string) error {
	for member, value := range v.Members() {
		if n.fieldAt(member) < 0 {
			if err := checkName(member); err != nil {
				return err
			}
			n.fields = append(n.fields, field{name: member, node: in.start(t.Member(member), name+"_"+member)})
		}
		if err := in.widen(n.fields[n.fieldAt(member)].node, value, t.Member(member), name+"_"+member); err != nil {
			return formats.InField(member, err)
		}
	}
	return nil
}

func (in inferrer) widenElements(u *node, v row.Value, t types.Type, name string) error {
	k, values := arrayKind, slices.Collect(v.Elements())
	if v.Kind() == row.Map {
		k = mapKind
	}
	for _, value := range v.Entries() {
		values = append(values, value)
	}
	name += "_" + kindNames[k]
	element := branchFor(u, &node{kind: k, element: in.start(t, name)}).element
	for _, value := range values {
		if err := in.widen(element, value, t, name); err != nil {
			return err
		}
	}
	return nil
}

var typeKinds = map[row.Kind]types.Kind{
	row.Null: types.Null, row.Bool: types.Boolean, row.String: types.String, row.Duration: types.String,
	row.Bytes: types.Bytes, row.Int: types.BigInt, row.Float: types.Double, row.Date: types.Date,
	row.TimeOfDay: types.Time, row.Timestamp: types.Timestamp, row.Instant: types.Instant, row.Time: types.Instant,
}

func typeOf(v row.Value) types.Type {
	if k, found := typeKinds[v.Kind()]; found {
		return types.Type{Kind: k, Precision: 6}
	}
	return types.DecimalOf(types.MaxPrecision, v.Scale())
}
