// Package jobtest runs the cases that users write for a job in YAML or SQL. It is not part of Weir's Go API.
//
// A case runs the job's real steps, and opens no connector. Warnings belong to the process, so run one file at a time.
package jobtest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	suffix      = ".test.yaml"
	wrongSuffix = ".test.yml"
)

// jobExtensions are what the name of a job's file may have in place of the suffix.
var jobExtensions = []string{"", ".yaml", ".yml", ".sql"}

// Options says how cases run.
type Options struct {
	// Values overrides the variables of every case.
	Values map[string]string
	// Update writes what the sinks get into the file, where that expects something else.
	Update bool
}

// Result is the outcome of one case.
type Result struct {
	Name string
	// Faults is empty if the case has passed. Each starts with its place in the file.
	Faults []string
	// Warnings has what the job has said on the way, such as that it has dropped a late row.
	Warnings []string
	Updated  bool
}

// Find returns the files of cases that a path stands for: itself, those under a folder, or those beside a job.
func Find(path string) (found []string, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return findUnder(path)
	case strings.HasSuffix(path, suffix):
		return []string{path}, nil
	case strings.HasSuffix(path, wrongSuffix):
		return nil, misnamed(path)
	}
	candidates := []string{path + suffix, strings.TrimSuffix(path, filepath.Ext(path)) + suffix}
	for _, candidate := range slices.Compact(candidates) {
		if isFile(candidate) && jobBeside(candidate) == path {
			found = append(found, candidate)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("%s has no cases; write them in %s", path, candidates[0])
	}
	return found, nil
}

func findUnder(folder string) (found []string, err error) {
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case path != folder && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case strings.HasPrefix(entry.Name(), "."):
		case strings.HasSuffix(path, suffix):
			found = append(found, path)
		case strings.HasSuffix(path, wrongSuffix):
			return misnamed(path)
		}
		return err
	})
	if err == nil && found == nil {
		err = fmt.Errorf("the folder %s has no file whose name ends in %s", folder, suffix)
	}
	return found, err
}

func misnamed(path string) error {
	return fmt.Errorf("the name of a file of cases ends in %s; rename %s", suffix, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// jobBeside returns the job that a file of cases is named after, or "".
func jobBeside(path string) string {
	stem := strings.TrimSuffix(path, suffix)
	for _, extension := range jobExtensions {
		isNamedInFull := slices.Contains(jobExtensions[1:], strings.ToLower(filepath.Ext(stem)))
		if (extension != "" || isNamedInFull) && isFile(stem+extension) {
			return stem + extension
		}
	}
	return ""
}

// Run runs the cases of a file. The error is a mistake in the file or in its job.
func Run(path string, options Options) ([]Result, error) {
	f, err := read(path)
	if err != nil {
		return nil, err
	}
	outcomes, err := f.run(options)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(outcomes))
	var outdated []observation
	for i, o := range outcomes {
		results[i] = Result{Name: f.cases[i].name, Faults: o.faults(f), Warnings: o.warnings}
		if options.Update && o.fault == nil && results[i].Faults != nil {
			results[i].Faults, results[i].Updated = nil, true
			outdated = append(outdated, o.observations...)
		}
	}
	if outdated == nil {
		return results, nil
	}
	return results, f.update(outdated, options)
}

// update writes the file only once it has checked that the cases then pass.
func (f *file) update(observations []observation, options Options) error {
	text, err := f.updated(observations)
	if err != nil {
		return err
	}
	next, err := parse(f.path, text)
	if err != nil {
		return fmt.Errorf("%s cannot be updated as it is laid out, so it is unchanged: %w", f.path, err)
	}
	outcomes, err := next.run(options)
	if err != nil {
		return err
	}
	for _, o := range outcomes {
		if faults := o.faults(next); o.fault == nil && faults != nil {
			return errors.New(f.path + " is unchanged, since a second run gives other rows; " +
				"list the columns that vary under `ignore`\n" + faults[0])
		}
	}
	return replaceFile(f.path, text)
}

// replaceFile leaves either the old text or the new, and keeps the file's mode and any link to it.
func replaceFile(path, text string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	aside := path + ".new"
	if err := os.WriteFile(aside, []byte(text), info.Mode().Perm()); err != nil {
		return err
	}
	return os.Rename(aside, path)
}
