package dashboard

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// helpers holds the endings of the stateless steps that a pipeline puts around a step of the user's,
// and what those pass on, if that is not the step's main output.
var helpers = map[string]string{
	".input": "", ".with": "", ".key": "", ".rows": "", ".messages": "", ".timely": "", ".output": "",
	".late": "late", ".errors": "bad",
}

// merging matches the ending of a helper that fits one of a step's several inputs to the others.
var merging = regexp.MustCompile(`\.from\.\d+$`)

// fold merges those into the step that they serve, so that the graph is the one that the user wrote.
func fold(steps []Step) []Step {
	named := map[string]*Step{}
	for i := range steps {
		named[steps[i].Name] = &steps[i]
	}
	ownerOf := func(name string) string {
		ending := path.Ext(name)
		_, isHelper := helpers[ending]
		if several := merging.FindString(name); several != "" {
			ending, isHelper = several, true
		}
		owner := strings.TrimSuffix(name, ending)
		step := named[name]
		isPlainStep := step != nil && step.Kind == "Step"
		if isHelper && isPlainStep && named[owner] != nil {
			return owner
		}
		return name
	}

	inputs := map[string][]Input{}
	for _, step := range steps {
		owner := named[ownerOf(step.Name)]
		if owner.Name != step.Name {
			owner.absorb(step)
		}
		for _, input := range step.Inputs {
			if from := ownerOf(input.From); from != input.From {
				input = Input{From: from, Carries: cmp.Or(helpers[path.Ext(input.From)], input.Carries)}
			}
			if input.From != owner.Name && !slices.Contains(inputs[owner.Name], input) {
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

// absorb counts what a helper does as the step's own, although the helper may run in the task before it.
func (s *Step) absorb(helper Step) {
	s.Late, s.Bad, s.Slow = s.Late+helper.Late, s.Bad+helper.Bad, s.Slow || helper.Slow
	switch {
	case s.Load == nil:
	case helper.Stage == s.Stage:
		s.Load.Own = min(s.Load.Own+helper.Load.Own, 1)
	default:
		s.Load.Own = max(s.Load.Own, helper.Load.Own)
	}
}
