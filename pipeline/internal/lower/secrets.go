package lower

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// Secrets reads mounted Secrets.
type Secrets struct {
	// Dir holds a file <secret>/<key> for each value.
	Dir string
	// Skip checks names only, and reads every value as empty.
	Skip bool
	// Reveal, if set, puts the variables that come from Secrets into a text that an expression has in quotes.
	Reveal func(string) string
}

// read returns a Secret's value without the line end that editors add, and "" for a missing key that is not required.
func (s Secrets) read(at check.Place, ref *pipelinespec.PipelineSecretRef, key string, required bool) string {
	switch {
	case len(validation.IsDNS1123Subdomain(ref.Name)) > 0:
		at.Field("name").Fail("%q is not a Secret's name, which holds lower-case letters, digits, '-' and '.'", ref.Name)
		return ""
	case s.Skip:
		return ""
	case s.Dir == "":
		at.Fail("outside a cluster, set %s to a folder that holds the Secret's values as files such as %s/%s", control.EnvSecretsDir, ref.Name, key)
		return ""
	}
	value, err := os.ReadFile(filepath.Join(s.Dir, ref.Name, key))
	if !errors.Is(err, fs.ErrNotExist) {
		at.Report(err)
	} else if required {
		at.Fail("the Secret %q has no key %q; add it", ref.Name, key)
	}
	return strings.TrimRight(string(value), "\r\n")
}
