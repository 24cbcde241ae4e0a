package variables

import (
	"reflect"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// field is a text in a pipeline.
type field struct {
	at check.Place
	// name is the field's in YAML, or that of its list or map, and owner is the struct that has it.
	name        string
	owner, kind reflect.Type
}

// addresses are the fields that only say how to reach a service. No checkpoint records them.
var addresses = []string{
	"brokers", "endpoint", "region", "serverName", "tokenURL", "scopes", "extensions", "url", "user", "password",
}

// choices are the fields whose values the API server checks against a list.
var choices = []string{
	"format", "compression", "delivery", "mechanism", "envelope", "tombstones", "type", "emit", "asOf",
	"keyFormat", "subjectNaming", "snapshot",
}

func (f field) isAddress() bool { return slices.Contains(addresses, f.name) }

func (f field) isChoice() bool {
	return slices.Contains(choices, f.name) && f.owner != reflect.TypeFor[pipelinespec.EventTime]()
}

func (f field) isExpression() bool { return f.kind == reflect.TypeFor[pipelinespec.Expression]() }

func (f field) isSecretName() bool {
	return f.owner == reflect.TypeFor[pipelinespec.PipelineSecretRef]()
}

func (f field) isStepName() bool {
	return f.kind == reflect.TypeFor[pipelinespec.StepName]() || f.kind == reflect.TypeFor[pipelinespec.StreamName]()
}

// rewrite replaces each text in a value. The keys of maps are names, and stay.
func (f field) rewrite(v reflect.Value, replace func(field, string) string) {
	switch v.Kind() {
	case reflect.String:
		f.kind = v.Type()
		v.SetString(replace(f, v.String()))
	case reflect.Pointer:
		if !v.IsNil() {
			f.rewrite(v.Elem(), replace)
		}
	case reflect.Slice:
		for i := range v.Len() {
			field{at: f.at.Index(i), name: f.name, owner: f.owner}.rewrite(v.Index(i), replace)
		}
	case reflect.Map:
		byName := func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }
		for _, key := range slices.SortedFunc(v.Seq(), byName) {
			entry := reflect.New(v.Type().Elem()).Elem()
			entry.Set(v.MapIndex(key))
			field{at: f.at.Field(key.String()), name: f.name, owner: f.owner}.rewrite(entry, replace)
			v.SetMapIndex(key, entry)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			member := v.Type().Field(i)
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			if name != "" {
				field{at: f.at.Field(name), name: name, owner: v.Type()}.rewrite(v.Field(i), replace)
			} else if member.Anonymous {
				f.rewrite(v.Field(i), replace)
			}
		}
	}
}

// rewritten returns a copy of a pipeline with each text replaced, and the mistakes that replace has found.
func rewritten(spec *pipelinespec.Pipeline, replace func(field, string) string) (*pipelinespec.Pipeline, []check.Mistake) {
	root, own := check.Root("spec.pipeline"), spec.DeepCopy()
	field{at: root}.rewrite(reflect.ValueOf(own), replace)
	return own, root.Mistakes()
}
