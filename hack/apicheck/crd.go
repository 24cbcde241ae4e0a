package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	apiext "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type (
	definition = apiext.CustomResourceDefinition
	version    = apiext.CustomResourceDefinitionVersion
	schema     = apiext.JSONSchemaProps
)

func loadCRDs(tree string) (map[string]definition, error) {
	paths, err := filepath.Glob(filepath.Join(tree, "config", "crd", "*_*.yaml"))
	if err != nil {
		return nil, err
	}
	crds := map[string]definition{}
	for _, path := range paths {
		var crd definition
		data, err := os.ReadFile(path)
		if err == nil {
			err = yaml.UnmarshalStrict(data, &crd)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		crds[crd.Name] = crd
	}
	return crds, nil
}

// A report lists changes that refuse, drop or alter an object that was valid, or that break a client.
type report []string

func (r *report) add(broken bool, at, format string, args ...any) {
	if broken {
		*r = append(*r, at+": "+fmt.Sprintf(format, args...))
	}
}

func (r *report) same(at, what string, was, now any) {
	r.add(!reflect.DeepEqual(was, now), at, "%s changed from %s to %s", what, show(was), show(now))
}

func show(v any) []byte {
	text, _ := json.Marshal(v) // it was read from YAML
	return text
}

func crdBreaks(was, now definition) []string {
	var r report
	r.same("spec", "scope", was.Spec.Scope, now.Spec.Scope)
	r.same("spec", "kind", was.Spec.Names.Kind, now.Spec.Names.Kind)
	for _, name := range was.Spec.Names.ShortNames {
		r.add(!slices.Contains(now.Spec.Names.ShortNames, name), "spec", "short name %s removed", name)
	}
	for _, old := range was.Spec.Versions {
		i := slices.IndexFunc(now.Spec.Versions, func(v version) bool { return v.Name == old.Name && (v.Served || !old.Served) })
		r.add(i < 0, old.Name, "version removed or no longer served")
		if i < 0 {
			continue
		}
		next := now.Spec.Versions[i]
		if old.Subresources != nil {
			r.same(old.Name, "subresources", old.Subresources, next.Subresources)
		}
		r.schema(old.Name, old.Schema.OpenAPIV3Schema, next.Schema.OpenAPIV3Schema)
	}
	return r
}

func (r *report) schema(at string, was, now *schema) {
	r.add(now == nil, at, "removed")
	if now == nil {
		return
	}
	r.same(at, "type", was.Type, now.Type)
	r.same(at, "format", was.Format, now.Format)
	r.same(at, "default", was.Default, now.Default)
	r.same(at, "int-or-string", was.XIntOrString, now.XIntOrString)
	r.same(at, "list type", was.XListType, now.XListType)
	r.same(at, "list keys", was.XListMapKeys, now.XListMapKeys)
	r.same(at, "map type", was.XMapType, now.XMapType)
	r.same(at, "alternatives", []any{was.AllOf, was.AnyOf, was.OneOf, was.Not}, []any{now.AllOf, now.AnyOf, now.OneOf, now.Not})
	r.add(was.Nullable && !now.Nullable, at, "no longer nullable")
	r.add(was.XPreserveUnknownFields != nil && now.XPreserveUnknownFields == nil, at, "no longer keeps unknown fields")
	r.values(at, was, now)
	for _, name := range now.Required {
		r.add(!slices.Contains(was.Required, name), at+"."+name, "newly required")
	}
	for name, field := range was.Properties {
		var next *schema
		if kept, ok := now.Properties[name]; ok {
			next = &kept
		}
		r.schema(at+"."+name, &field, next)
	}
	if was := element(was); was != nil {
		r.schema(at+"[*]", was, element(now))
	}
}

// element returns the schema of a list's or a map's values, or nil.
func element(s *schema) *schema {
	switch {
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	}
	return nil
}

// values reports what narrows the values of one field. Any other pattern or rule counts, since it may.
func (r *report) values(at string, was, now *schema) {
	r.add(was.Enum == nil && now.Enum != nil, at, "newly limited to %s", show(now.Enum))
	for _, value := range was.Enum {
		kept := slices.ContainsFunc(now.Enum, func(other apiext.JSON) bool { return slices.Equal(value.Raw, other.Raw) })
		r.add(now.Enum != nil && !kept, at, "value %s removed", value.Raw)
	}
	for bound, tightened := range map[string]bool{
		"minimum":       tighter(was.Minimum, now.Minimum, +1) || now.ExclusiveMinimum && !was.ExclusiveMinimum,
		"maximum":       tighter(was.Maximum, now.Maximum, -1) || now.ExclusiveMaximum && !was.ExclusiveMaximum,
		"minLength":     tighter(was.MinLength, now.MinLength, +1),
		"maxLength":     tighter(was.MaxLength, now.MaxLength, -1),
		"minItems":      tighter(was.MinItems, now.MinItems, +1),
		"maxItems":      tighter(was.MaxItems, now.MaxItems, -1),
		"minProperties": tighter(was.MinProperties, now.MinProperties, +1),
		"maxProperties": tighter(was.MaxProperties, now.MaxProperties, -1),
		"multipleOf":    now.MultipleOf != nil && !reflect.DeepEqual(was.MultipleOf, now.MultipleOf),
		"pattern":       !keepsMatches(was.Pattern, now.Pattern),
	} {
		r.add(tightened, at, "%s tightened", bound)
	}
	for _, rule := range now.XValidations {
		known := slices.ContainsFunc(was.XValidations, func(old apiext.ValidationRule) bool { return old.Rule == rule.Rule })
		r.add(!known && !sparesOldObjects(rule.Rule, was), at, "new rule %s", rule.Rule)
	}
}

// keepsMatches reports whether a pattern is gone, is the same, or has only gained alternatives.
func keepsMatches(was, now string) bool {
	gainedAlternatives := was != "" && strings.HasPrefix(now, was+"|")
	return now == "" || now == was || gainedAlternatives
}

// tighter reports whether a bound has appeared, or moved in the given direction.
func tighter[N int64 | float64](was, now *N, direction N) bool {
	return now != nil && (was == nil || (*now-*was)*direction > 0)
}
