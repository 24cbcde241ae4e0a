package main

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensions.JSONSchemaProps

// borrowed names the fields whose types are Kubernetes' own, and documented there.
var borrowed = map[string]string{
	"spec.worker.env":       "EnvVar",
	"spec.worker.envFrom":   "EnvFromSource",
	"spec.worker.resources": "ResourceRequirements",
	"status.conditions":     "Condition",
}

// page is the reference so far.
type page struct {
	strings.Builder
	// sections holds one object of each shape, so that a shape that recurs is described once.
	sections []section
}

type section struct {
	kind, path string
	object     schema
}

func (s section) title() string { return fmt.Sprintf("%s `%s`", s.kind, s.path) }

var notInAnchor = regexp.MustCompile(`[^a-z0-9 -]`)

func (s section) link() string {
	return "[object](#" + strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(s.title()), ""), " ", "-") + ")"
}

func (p *page) kind(crd apiextensions.CustomResourceDefinitionSpec, version apiextensions.CustomResourceDefinitionVersion) {
	root, kind := *version.Schema.OpenAPIV3Schema, crd.Names.Kind
	fmt.Fprintf(p, "\n## %s\n\n%s\n\n`apiVersion: %s/%s`, `kind: %s`; `%s` for short.\n",
		kind, prose(root.Description), crd.Group, version.Name, kind, strings.Join(crd.Names.ShortNames, "`, `"))
	p.rules(root)
	for _, part := range []string{"spec", "status"} {
		p.object(section{kind: kind, path: part, object: root.Properties[part]})
	}
}

// object writes a table of fields, and then the sections of the objects that first appear in it.
func (p *page) object(s section) {
	fmt.Fprintf(p, "\n### %s\n\n| Field | Type | Description |\n|---|---|---|\n", s.title())
	known := len(p.sections)
	for _, name := range slices.Sorted(maps.Keys(s.object.Properties)) {
		field, required := s.object.Properties[name], ""
		if slices.Contains(s.object.Required, name) {
			required = "**Required.** "
		}
		kind := p.typeOf(section{kind: s.kind, path: s.path + "." + name, object: field})
		fmt.Fprintf(p, "| `%s` | %s | %s |\n", name, kind, strings.ReplaceAll(required+describe(field), "|", `\|`))
	}
	p.rules(s.object)
	for _, nested := range slices.Clone(p.sections[known:]) {
		p.object(nested)
	}
}

func (p *page) rules(object schema) {
	if len(object.XValidations) > 0 {
		p.WriteString("\nThe API server checks:\n\n")
	}
	for _, rule := range object.XValidations {
		fmt.Fprintf(p, "- %s\n", prose(rule.Message))
	}
}

func (p *page) typeOf(s section) string {
	field := s.object
	switch {
	case field.Type == "array":
		s.object = *field.Items.Schema
		return "list of " + p.typeOf(s)
	case borrowed[s.path] != "":
		return "Kubernetes " + borrowed[s.path]
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		s.object = *field.AdditionalProperties.Schema
		return "map of " + p.typeOf(s)
	case len(field.Properties) > 0:
		same := slices.IndexFunc(p.sections, func(other section) bool {
			return reflect.DeepEqual(other.object.Properties, field.Properties) && reflect.DeepEqual(other.object.XValidations, field.XValidations)
		})
		if same >= 0 {
			return p.sections[same].link()
		}
		p.sections = append(p.sections, s)
		return s.link()
	case field.XIntOrString:
		return "quantity"
	case field.Format == "date-time":
		return "time"
	case isDuration(field):
		return "duration"
	}
	return cmp.Or(field.Type, "any")
}

// isDuration knows the type by its pattern, which is all that a CRD keeps of it.
func isDuration(field schema) bool {
	pattern, err := regexp.Compile(field.Pattern)
	return err == nil && pattern.MatchString("1h30m") && !pattern.MatchString("name")
}

func describe(field schema) string {
	parts := []string{prose(field.Description)}
	if len(field.Enum) > 0 {
		var values []string
		for _, value := range field.Enum {
			values = append(values, literal(value))
		}
		parts = append(parts, "One of "+strings.Join(values, ", ")+".")
	}
	switch low, high := field.Minimum, field.Maximum; {
	case low != nil && high != nil:
		parts = append(parts, fmt.Sprintf("From %.0f to %.0f.", *low, *high))
	case low != nil:
		parts = append(parts, fmt.Sprintf("At least %.0f.", *low))
	case high != nil:
		parts = append(parts, fmt.Sprintf("At most %.0f.", *high))
	}
	if field.MaxItems != nil {
		parts = append(parts, fmt.Sprintf("At most %d items.", *field.MaxItems))
	}
	if field.Default != nil {
		parts = append(parts, "The default is "+literal(*field.Default)+".")
	}
	if len(field.Properties) == 0 { // an object's rules stand in its own section
		for _, rule := range field.XValidations {
			parts = append(parts, "Checked: "+prose(rule.Message)+".")
		}
	}
	return strings.Join(parts, " ")
}

func literal(value apiextensions.JSON) string {
	return "`" + strings.Trim(string(value.Raw), `"`) + "`"
}

// prose puts a comment on one line, and keeps Markdown from reading anything into it but code spans.
func prose(comment string) string {
	spans := strings.Split(strings.Join(strings.Fields(comment), " "), "`")
	for i := 0; i < len(spans); i += 2 {
		spans[i] = strings.NewReplacer("<", `\<`, "*", `\*`).Replace(spans[i])
	}
	return strings.Join(spans, "`")
}
