package jobtest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/weirstream/weir/internal/timespan"
	"github.com/weirstream/weir/pipeline/internal/jobyaml"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
)

const byteOrderMark = "\uFEFF"

var (
	defaultStart = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	stepKinds    = []string{"input", "watermark", "clock", "end", "expect"}
)

// A file has the cases for one job.
type file struct {
	path, source string
	job          string
	cases        []*testCase
	// spent counts the values that have been read.
	spent int
}

type testCase struct {
	node      *yaml.Node
	name      string
	variables map[string]string
	start     time.Time
	replies   []reply
	ignored   []*yaml.Node
	// steps has the case's own input first. Each is a key of [stepKinds] with its value.
	steps []entry
	// expect is checked once all input has ended, and fails is a part of the job's error. Either may be missing.
	expect, fails entry
}

// A reply answers the calls to a URL or, if it has a body, those that send that.
type reply struct {
	url    string
	body   row.Value
	status int
	value  row.Value
}

func read(path string) (*file, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(source, jobyaml.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return parse(path, string(data))
}

func parse(path, source string) (f *file, err error) {
	defer catch(&err)
	f = &file{path: path, source: source, job: jobBeside(path)}
	root, err := f.document()
	if err != nil {
		return nil, err
	}
	top := f.fields(root, "a file of cases", "job", "variables", "cases")
	if job := top["job"].value; job != nil {
		f.job = f.text(job, "the path of the job's file")
		if !filepath.IsAbs(f.job) {
			f.job = filepath.Join(filepath.Dir(path), f.job)
		}
	}
	if f.job == "" {
		stem := strings.TrimSuffix(path, suffix)
		return nil, fmt.Errorf("%s is for no job, since there is no %s.yaml or %[2]s.sql; name its file under `job`",
			path, stem)
	}
	for _, n := range f.items(top["cases"].value, "cases") {
		f.cases = append(f.cases, f.testCase(n, f.variables(top["variables"].value)))
	}
	if f.cases == nil {
		f.fail(root, "the file has no cases; list them under `cases`")
	}
	return f, nil
}

func (f *file) document() (*yaml.Node, error) {
	if len(f.source) > jobyaml.MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a file of cases", f.path, jobyaml.MaxBytes>>20)
	}
	if !utf8.ValidString(f.source) {
		return nil, fmt.Errorf("%s is not UTF-8; save it in that encoding", f.path)
	}
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(f.source)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, jobyaml.SyntaxError(f.path, f.source, err)
		}
		roots = append(roots, slices.DeleteFunc(document.Content, isEmpty)...)
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("%s has no cases; list them under `cases`", f.path)
	}
	if len(roots) > 1 {
		f.fail(roots[1], "this is a second document; list all cases under one `cases`")
	}
	return roots[0], nil
}

func (f *file) variables(n *yaml.Node) map[string]string {
	values := map[string]string{}
	if n == nil {
		return values
	}
	for _, e := range f.entries(n, "the value of each variable, as in {least: 100}") {
		values[e.key.Value] = f.text(e.value, "the variable's value")
	}
	return values
}

func (f *file) testCase(n *yaml.Node, variables map[string]string) *testCase {
	given := f.fields(n, "a case", "name", "variables", "start", "replies", "ignore", "input", "steps", "expect", "fails")
	c := &testCase{
		node: n, name: fmt.Sprint("case ", len(f.cases)+1), variables: variables, start: defaultStart,
		ignored: f.items(given["ignore"].value, "columns"), expect: given["expect"], fails: given["fails"],
	}
	maps.Copy(c.variables, f.variables(given["variables"].value))
	if name := given["name"].value; name != nil {
		c.name = f.text(name, "the case's name")
	}
	if start := given["start"].value; start != nil {
		c.start = f.time(start)
	}
	for _, item := range f.items(given["replies"].value, "replies") {
		c.replies = append(c.replies, f.reply(item))
	}
	if given["input"].key != nil {
		c.steps = append(c.steps, given["input"])
	}
	for _, item := range f.items(given["steps"].value, "steps") {
		step := slices.Collect(maps.Values(f.fields(item, "a step", stepKinds...)))
		if len(step) != 1 {
			f.fail(item, "a step has exactly one of %s; start each with a dash", strings.Join(stepKinds, ", "))
		}
		c.steps = append(c.steps, step[0])
	}
	if c.fails.key != nil && c.expect.key != nil {
		f.fail(c.expect.key, "a job that fails has no end; put this under `steps`, before what makes it fail")
	}
	return c
}

func (f *file) reply(n *yaml.Node) reply {
	given := f.fields(n, "a reply", "url", "body", "status", "reply")
	if given["url"].key == nil {
		f.fail(n, "a reply needs the url that it answers")
	}
	r := reply{url: f.text(given["url"].value, "a URL"), status: 200}
	if body := given["body"].value; body != nil {
		r.body = f.value(body)
	}
	if value := given["reply"].value; value != nil {
		r.value = f.value(value)
	}
	if status := given["status"].value; status != nil {
		if err := status.Decode(&r.status); err != nil || r.status < 200 || r.status > 599 {
			f.fail(status, "expected a status from 200 to 599")
		}
	}
	return r
}

func (f *file) time(n *yaml.Node) time.Time {
	const what = "a time from 1700 to 2200, such as 2026-01-01 12:00:00"
	t, ok := timefmt.ParseYearFirst(f.text(n, what), time.UTC)
	if !ok || t.Year() < 1700 || t.Year() > 2200 {
		f.fail(n, "expected %s", what)
	}
	return t
}

func (f *file) duration(n *yaml.Node) time.Duration {
	d, err := timespan.Parse(f.text(n, "how far the clock moves, such as 5m"))
	if err != nil {
		f.fail(n, "%v", err)
	}
	return d
}
