package dashboard

import (
	"path"
	"slices"
	"strings"
)

// helpers holds the endings of the stateless steps that a pipeline puts around a step of the user's.
var helpers = []string{".input", ".with", ".output", ".late", ".errors"}

// fold merges those into the step that they serve, so that the graph is the one that the user wrote.
func fold(steps []Step) []Step {
	named := map[string]*Step{}
	for i := range steps {
		named[steps[i].Name] = &steps[i]
	}
	ownerOf := func(name string) string {
		ending := path.Ext(name)
		owner := strings.TrimSuffix(name, ending)
		if step := named[name]; step != nil && step.Kind == "Step" && slices.Contains(helpers, ending) && named[owner] != nil {
			return owner
		}
		return name
	}

	inputs := map[string][]string{}
	for _, step := range steps {
		owner := named[ownerOf(step.Name)]
		if owner.Name != step.Name {
			owner.Late, owner.Bad = owner.Late+step.Late, owner.Bad+step.Bad
		}
		for _, input := range step.Inputs {
			if input = ownerOf(input); input != owner.Name && !slices.Contains(inputs[owner.Name], input) {
				inputs[owner.Name] = append(inputs[owner.Name], input)
			}
		}
	}
	var folded []Step
	for _, step := range steps {
		if ownerOf(step.Name) == step.Name {
			step.Inputs = inputs[step.Name]
			folded = append(folded, step)
		}
	}
	return folded
}
