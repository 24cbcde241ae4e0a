package pipeline

import (
	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/password"
	"github.com/weirstream/weir/pipeline/internal/variables"
	"github.com/weirstream/weir/pipeline/planning"
	"github.com/weirstream/weir/sql"
)

// ShowScript returns a job's SQL without its credentials, and its plan if it has one. Both are empty for other jobs.
func ShowScript(spec *v1alpha1.StreamJobSpec, values map[string]string) (text, plan string) {
	if spec.SQL == "" {
		return "", ""
	}
	if s, err := planning.ExamineScript("", spec.SQL, spec.Variables, values); err == nil && s.Plan != nil {
		plan = s.Plan.Explain()
	}
	return password.Masked(variables.MaskScript(spec.SQL, sql.PrivateKeys())), plan
}
