// Package jobyaml reads a StreamJob from YAML, as strictly as kubectl does and with line numbers.
//
// It reads YAML 1.2, in which `n` and `on` are text, and warns wherever kubectl, which reads
// YAML 1.1, would see something else. It is safe for concurrent use.
package jobyaml

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// MaxBytes is the size of the largest file, which is more than Kubernetes stores.
const MaxBytes = 2 << 20

// Parsed is a job with what is needed to point into its file.
type Parsed struct {
	Job *v1alpha1.StreamJob
	// Warnings says where kubectl would read the file differently.
	Warnings []string

	file string
	// lines has the line of each field path.
	lines map[string]int
}

// Parse reads the one StreamJob among the documents of a file. The error has one line per mistake.
func Parse(file string, data []byte) (*Parsed, error) {
	documents, err := Split(file, data)
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, fmt.Errorf("%s holds no document with `kind: StreamJob`; the name of a SQL script must end in .sql", file)
	case len(documents) > 1:
		return nil, fmt.Errorf("%s:%d: this is a second StreamJob; put each job in a file of its own", file, documents[1].Line())
	}
	return documents[0].Parse()
}

// Parse reads the document's job. The error has one line per mistake.
func (d Document) Parse() (*Parsed, error) {
	m := &Parsed{Job: &v1alpha1.StreamJob{}, file: d.file, lines: map[string]int{"": d.Line()}}
	w := &walker{Parsed: m, source: d.source, order: map[string][]string{}}
	plain := w.value(d.node, reflect.TypeFor[v1alpha1.StreamJob](), "")
	if len(w.mistakes) > 0 {
		return nil, errors.Join(w.mistakes...)
	}
	if err := reencode(plain, m.Job); err != nil {
		return nil, fmt.Errorf("%s: %w", d.file, err)
	}
	w.keepOrder()
	return m, m.Locate(checkHead(m.Job)...)
}

func reencode(plain, into any) error {
	data, err := json.Marshal(plain)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// Locate puts the file and line before each mistake. It returns nil for none.
func (m *Parsed) Locate(mistakes ...check.Mistake) error {
	var located []error
	for _, mistake := range mistakes {
		path := mistake.Path
		for path != "" && m.lines[path] == 0 {
			path = path[:max(strings.LastIndexAny(path, ".["), 0)]
		}
		located = append(located, fmt.Errorf("%s:%d: %w", m.file, max(m.lines[path], 1), mistake))
	}
	return errors.Join(located...)
}

func checkHead(job *v1alpha1.StreamJob) []check.Mistake {
	root := check.Root("")
	if version := v1alpha1.GroupVersion.String(); job.APIVersion != version {
		root.Field("apiVersion").Fail("it is %q, but must be %s", job.APIVersion, version)
	}
	name := root.Field("metadata").Field("name")
	name.Require(job.Name)
	if len(validation.IsDNS1123Subdomain(job.Name)) > 0 {
		name.Fail("%q is not a name for Kubernetes, which takes lower-case letters, digits, '-' and '.'", job.Name)
	}
	if job.Namespace != "" && len(validation.IsDNS1123Label(job.Namespace)) > 0 {
		root.Field("metadata").Field("namespace").Fail("%q is not a namespace's name, which holds lower-case letters, digits and '-'", job.Namespace)
	}
	root.Field("spec").ExactlyOne(map[string]bool{
		"sql": job.Spec.SQL != "", "pipeline": job.Spec.Pipeline != nil, "image": job.Spec.Image != "",
	})
	return root.Mistakes()
}

var (
	yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	// needsQuotes matches a value that starts with ! or a quoted word, or has a colon and a space in it.
	needsQuotes = regexp.MustCompile(`^[\s-]*\w+: +(!|"[^"]*" *[^\s#,}\]]|[^\s"'{\[#][^#]*: )`)
	// bareVariable matches ${name} outside quotes in a list or mapping that is written on one line.
	bareVariable = regexp.MustCompile(`^[\s-]*(\w+: +)?[\[{]([^"'#]|"[^"]*"|'[^']*')*\$\{`)
)

// SyntaxError puts the error of YAML's parser into words, with the likely line of the text.
func SyntaxError(file, text string, err error) error {
	source := strings.Split(text, "\n")
	part := yamlError.FindStringSubmatch(err.Error())
	if part == nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	line, _ := strconv.Atoi(part[1])
	// The parser often names the start of a block rather than the line at fault.
	for i := max(line-2, 0); i < len(source); i++ {
		if text := source[i]; strings.HasPrefix(strings.TrimLeft(text, " "), "\t") {
			return fmt.Errorf("%s:%d: YAML cannot be indented with tabs; use spaces", file, i+1)
		} else if strings.Contains(text, ":\u00a0") || strings.HasPrefix(strings.TrimLeft(text, " "), "\u00a0") {
			return fmt.Errorf("%s:%d: this line has a no-break space, as web pages do; retype its spaces", file, i+1)
		} else if bareVariable.MatchString(text) {
			return fmt.Errorf(`%s:%d: between brackets, YAML needs quotes around a variable, as in ["${name}"]`, file, i+1)
		} else if needsQuotes.MatchString(text) {
			return fmt.Errorf("%s:%d: this is not valid YAML (%s); put the whole value in quotes", file, i+1, part[2])
		}
	}
	if problem := part[2]; problem == "did not find expected key" || problem == "did not find expected '-' indicator" {
		return fmt.Errorf("%s:%d: this is not valid YAML: %s; check the indentation here and in the block above",
			file, firstLineWith(problem, source), problem)
	}
	return fmt.Errorf("%s:%d: this is not valid YAML: %s", file, max(line, 1), part[2])
}

// firstLineWith returns how many lines it takes for the parser to meet that problem.
func firstLineWith(problem string, source []string) int {
	return sort.Search(len(source), func(count int) bool {
		decoder := yaml.NewDecoder(strings.NewReader(strings.Join(source[:count], "\n")))
		var err error
		for err == nil {
			err = decoder.Decode(new(yaml.Node))
		}
		return strings.HasSuffix(err.Error(), problem)
	})
}

// keepOrder has results list their fields as the file does, which a Go map cannot remember.
func (w *walker) keepOrder() {
	if w.Job.Spec.Pipeline == nil {
		return
	}
	for i, step := range w.Job.Spec.Pipeline.Steps {
		path := fmt.Sprintf("spec.pipeline.steps[%d]", i)
		if step.Aggregate != nil && step.Aggregate.Order == nil {
			step.Aggregate.Order = w.order[path+".aggregate.fields"]
		}
		if step.Map != nil && step.Map.Order == nil {
			step.Map.Order = w.order[path+".map.set"]
		}
	}
}
