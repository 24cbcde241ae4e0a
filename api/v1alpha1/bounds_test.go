package v1alpha1

import (
	"os"
	"testing"

	"sigs.k8s.io/yaml"
)

type fieldSchema struct {
	Format           string
	Minimum, Maximum *float64
	Properties       map[string]fieldSchema
	Items            *fieldSchema
}

// The API server does not check that an int32 fits, and one job that cannot be decoded keeps the operator from reading any.
func TestEveryInt32InASpecIsBounded(t *testing.T) {
	var check func(path string, field fieldSchema)
	check = func(path string, field fieldSchema) {
		if field.Format == "int32" && (field.Minimum == nil || field.Maximum == nil) {
			t.Errorf("%s needs a Minimum and a Maximum", path)
		}
		if field.Items != nil {
			check(path+"[]", *field.Items)
		}
		for name, inner := range field.Properties {
			check(path+"."+name, inner)
		}
	}
	for _, resource := range []string{"streamjobs", "savepoints"} {
		text, err := os.ReadFile("../../config/crd/weirstream.io_" + resource + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		var crd struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema fieldSchema }
				}
			}
		}
		if err := yaml.Unmarshal(text, &crd); err != nil {
			t.Fatal(err)
		}
		spec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		if len(spec.Properties) == 0 {
			t.Fatalf("found no spec of %s", resource)
		}
		check(resource, spec)
	}
}
