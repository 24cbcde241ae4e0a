// Package variables puts the values of spec.variables into a pipeline.
//
// It works on fields that are already parsed, so no value can change a manifest's structure, and it makes one pass,
// so no value is taken for a variable. A Secret's value goes only into fields that are never stored, and never
// into an expression's text. A [Set] does not change once it is read, and is safe for concurrent use.
package variables

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/redact"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/check"
)

const (
	namePattern   = `[A-Za-z_][A-Za-z0-9_-]{0,62}`
	maxVariables  = 128
	maxValueBytes = 8192
)

var (
	validName = regexp.MustCompile(`^` + namePattern + `$`)
	reference = regexp.MustCompile(`\$\{` + namePattern + `\}`)
)

// Supply says where the values come from that a manifest does not hold.
type Supply struct {
	// Given overrides any other value.
	Given map[string]string
	// SecretsDir and ConfigMapsDir hold a file <name>/<key> for each value.
	SecretsDir, ConfigMapsDir string
	// SkipSecrets and SkipOthers leave those values unknown that are neither given nor in the manifest.
	SkipSecrets, SkipOthers bool
}

// Set is a job's variables, each under its reference, such as "${brokers}".
type Set map[string]variable

type variable struct {
	value         string
	known, secret bool
	// inSpec says that the operator knows the value too.
	inSpec bool
}

// Read checks the declarations and finds their values. From then on, messages hide those of Secrets.
func Read(declared []pipelinespec.Variable, supply Supply) (Set, []check.Mistake) {
	root, set := check.Root("spec.variables"), Set{}
	if !root.Count(len(declared), 0, maxVariables) {
		return nil, root.Mistakes()
	}
	var names []string
	for i, declaration := range declared {
		at, name := root.Index(i), declaration.Name
		if !validName.MatchString(name) {
			at.Field("name").Fail("%q is not a name; use up to 63 letters, digits, '_' and '-', and start with a letter", name)
		} else if slices.Contains(names, name) {
			at.Field("name").Fail("%q is declared twice; remove one", name)
		}
		v := supply.read(at, declaration)
		if v.secret {
			redact.Hide(v.value, "${"+name+"}")
		}
		if len(v.value) > maxValueBytes {
			at.Fail("the value of %q is longer than the limit of %d bytes", name, maxValueBytes)
		}
		names, set["${"+name+"}"] = append(names, name), v
	}
	for _, name := range slices.Sorted(maps.Keys(supply.Given)) {
		if len(names) == 0 {
			root.Fail("--var names %q, but the job declares no variables; declare it here", name)
		} else if !slices.Contains(names, name) {
			root.Fail("--var names %q, which is not declared here; %s", name, spelling.Hint(name, names))
		}
	}
	return set, root.Mistakes()
}

func (s Supply) read(at check.Place, declared pipelinespec.Variable) variable {
	v := variable{inSpec: declared.ValueFrom == nil}
	var key *pipelinespec.KeyRef
	if from := declared.ValueFrom; from != nil {
		if declared.Value != nil {
			at.Fail("it has value and valueFrom, but may have only one of them")
		}
		v.secret, key = from.SecretKeyRef != nil, keyOf(at.Field("valueFrom"), from)
	}
	given, isGiven := s.Given[declared.Name]
	switch {
	case isGiven:
		v.value, v.known = given, true
	case declared.Value != nil:
		v.value, v.known = *declared.Value, true
	case at.Failed(), v.secret && s.SkipSecrets, !v.secret && s.SkipOthers:
	case v.secret && s.SecretsDir != "":
		v.value, v.known = readKey(at, "Secret", s.SecretsDir, key), true
	case v.secret:
		at.Fail("outside a cluster, give --var %s=VALUE, or --secrets with a folder that holds the file %s/%s",
			declared.Name, key.Name, key.Key)
	case key != nil && s.ConfigMapsDir != "":
		v.value, v.known = readKey(at, "ConfigMap", s.ConfigMapsDir, key), true
	default:
		at.Fail("%q has no value here; give --var %[1]s=VALUE", declared.Name)
	}
	return v
}

func keyOf(at check.Place, from *pipelinespec.VariableSource) *pipelinespec.KeyRef {
	given := map[string]bool{"configMapKeyRef": from.ConfigMapKeyRef != nil, "secretKeyRef": from.SecretKeyRef != nil}
	if !at.ExactlyOne(given) {
		return nil
	}
	key, at := from.ConfigMapKeyRef, at
	if key != nil {
		at = at.Field("configMapKeyRef")
	} else {
		key, at = from.SecretKeyRef, at.Field("secretKeyRef")
	}
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		at.Field("name").Fail("%q is not a name for Kubernetes, which takes lower-case letters, digits, '-' and '.'", key.Name)
	}
	if len(validation.IsConfigMapKey(key.Key)) > 0 {
		at.Field("key").Fail("%q is not a key, which holds letters, digits, '-', '_' and '.'", key.Key)
	}
	return key
}

// readKey returns a value without the line end that editors add.
func readKey(at check.Place, kind, dir string, key *pipelinespec.KeyRef) string {
	value, err := os.ReadFile(filepath.Join(dir, key.Name, key.Key))
	if errors.Is(err, fs.ErrNotExist) {
		at.Fail("the %s %q has no key %q; add it", kind, key.Name, key.Key)
	}
	at.Report(err)
	return strings.TrimRight(string(value), "\r\n")
}

// Reveal puts the values of Secrets into a text that an expression has in quotes.
func (s Set) Reveal(text string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if v := s[ref]; v.secret && v.known {
			return v.value
		}
		return ref
	})
}

// isComplete reports whether every value is known.
func (s Set) isComplete() bool {
	for _, v := range s {
		if !v.known {
			return false
		}
	}
	return true
}
