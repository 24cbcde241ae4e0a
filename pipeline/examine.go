package pipeline

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// Examine checks the pipeline or the script of a job that has no file. Each finding starts with the path of a field.
func Examine(spec *v1alpha1.StreamJobSpec) (warnings, mistakes []string) {
	slips, found := examineJob(spec, nil)
	return sentences(slips), sentences(found)
}

func examineJob(spec *v1alpha1.StreamJobSpec, given map[string]string) (warnings, mistakes []check.Mistake) {
	switch {
	case spec.Pipeline != nil:
		return examine(spec.Pipeline, spec.Variables, given)
	case spec.SQL != "":
		return examineField(spec, given)
	default:
		return nil, nil
	}
}

func sentences(mistakes []check.Mistake) (all []string) {
	for _, mistake := range mistakes {
		all = append(all, mistake.Error())
	}
	return all
}

// booleanWords has the names that kubectl makes true or false of, unless they are quoted.
var booleanWords = map[string]string{"true": "y, yes or on", "false": "n, no or off"}

// booleanNames warns of each field or header that is named true or false, which is all that is left of such a name.
func booleanNames(spec *v1alpha1.Pipeline) []check.Mistake {
	var plain any
	if text, err := json.Marshal(spec); err != nil || json.Unmarshal(text, &plain) != nil {
		return nil
	}
	root := check.Root("spec.pipeline")
	findBooleanNames(root, plain)
	return root.Mistakes()
}

func findBooleanNames(at check.Place, value any) {
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			findBooleanNames(at.Index(i), element)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if words, is := booleanWords[name]; is {
				at.Field(name).Fail("kubectl reads a bare %s as %s; if you wrote one of those, put it in quotes", words, name)
			}
			findBooleanNames(at.Field(name), value[name])
		}
	}
}
