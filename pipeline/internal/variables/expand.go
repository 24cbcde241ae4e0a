package variables

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// Expand returns a copy of a pipeline with the values put in, and something harmless for those that are unknown.
func (s Set) Expand(spec *pipelinespec.Pipeline) (*pipelinespec.Pipeline, []check.Mistake) {
	return s.expand(spec, firstGuess)
}

func (s Set) expand(spec *pipelinespec.Pipeline, g guess) (*pipelinespec.Pipeline, []check.Mistake) {
	return rewritten(spec, func(f field, text string) string {
		if f.isExpression() {
			return s.expandExpression(f.at, text, g)
		}
		complete := true
		text = reference.ReplaceAllStringFunc(text, func(ref string) string {
			v, declared := s[ref]
			if declared {
				v.checkUse(f, ref)
			}
			if v.known {
				return v.value
			}
			complete = complete && !declared
			return ref
		})
		if !complete {
			return g.field(f, text)
		}
		return text
	})
}

func (v variable) checkUse(f field, ref string) {
	switch {
	case f.isStepName():
		f.at.Fail("%s cannot stand in the name of a source, step or sink, which identifies state; write it out", ref)
	case f.isSecretName() && !v.inSpec:
		f.at.Fail("the operator must know which Secret to mount, so %s needs a value rather than a valueFrom", ref)
	case v.secret && !f.isAddress():
		f.at.Fail("%s comes from a Secret, but checkpoints and reports may show this field; "+
			"take it from a ConfigMap, and keep Secrets for addresses and for quoted text in expressions", ref)
	}
}

// Warnings names the references that are likely to be slips, and those that only work outside a cluster.
func (s Set) Warnings(spec *pipelinespec.Pipeline) []check.Mistake {
	_, warnings := rewritten(spec, func(f field, text string) string {
		for _, ref := range reference.FindAllString(text, -1) {
			switch _, declared := s[ref]; {
			case declared && f.isChoice():
				f.at.Fail("a cluster takes only a fixed choice here, so write out %s before you apply this file", ref)
			case declared:
			case len(s) > 0:
				f.at.Fail("%s is not in spec.variables, so it stays as it is; %s",
					ref, spelling.Hint(ref, slices.Sorted(maps.Keys(s))))
			case !f.isExpression(): // where it may name the group of a regular expression
				f.at.Fail("%s is not in spec.variables, so it stays as it is", ref)
			}
		}
		return text
	})
	return warnings
}
