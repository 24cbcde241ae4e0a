package planning

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// booleanWords has the names that kubectl makes true or false of, unless they are quoted.
var booleanWords = map[string]string{"true": "y, yes or on", "false": "n, no or off"}

// booleanNames warns of each field or header that is named true or false, which is all that is left of such a name.
func booleanNames(spec *pipelinespec.Pipeline) []check.Mistake {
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
