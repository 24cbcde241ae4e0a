package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/manual"
)

// reference is the page whose examples each stand alone, and name jobs and folders that no reader has.
const reference = "docs/cli.md"

// foreign lists the programs whose arguments are not checked.
var foreign = []string{"curl", "dirname", "docker", "git", "head", "jq", "kind", "ln", "sort", "tar", "velocity"}

// recorder makes Bash 4 note each command in place of running it, which needs a PATH with nothing on it.
// Only cat runs, to let a block write a file.
const recorder = `
command_not_found_handle() { local IFS=$'\x1f'; printf '%s\0' "$*" >>"$COMMANDS"; }
bin/weir() { weir "$@"; }
./velocity() { velocity "$@"; }
cat() { command -p cat "$@"; }
export() { [[ $1 == PATH=* ]] || builtin export "$@"; }
readonly PATH=$COMMANDS.none
set -e
`

// otherNames matches the other ways to call weir.
var otherNames = regexp.MustCompile(`^(kubectl\x1fweir|go\x1frun\x1f\./cmd/weir)\b`)

// commands has Bash split a block into commands and their words.
func (r *reader) commands(t *testing.T, b manual.Block) (commands [][]string) {
	log := write(t, filepath.Join(t.TempDir(), "commands"), "")
	bash := command(t, r.dir, "bash", "-c", recorder+b.Text)
	bash.Env = []string{"COMMANDS=" + log, "HOME=" + r.dir}
	output(t, bash)
	for words := range strings.FieldsFuncSeq(read(t, log), func(c rune) bool { return c == 0 }) {
		commands = append(commands, strings.Split(otherNames.ReplaceAllString(words, "weir"), "\x1f"))
	}
	return commands
}

func (r *reader) shell(t *testing.T, b manual.Block) {
	for _, words := range r.commands(t, b) {
		switch program, args := words[0], words[1:]; {
		case slices.ContainsFunc(args, exampleDatabase.MatchString):
			r.inDatabase(t, words)
		case program == "weir" && r.selfContained(t, args):
			t.Log("running", words)
			r.runWeir(t, args)
		case program == "weir":
			t.Log("parsing", words)
			if help := output(t, command(t, r.dir, slices.Concat([]string{r.weir}, args, []string{"--help"})...)); strings.Contains(help, "Available Commands:") {
				t.Errorf("%q names no command", words)
			}
		case program == "kubectl" && (slices.Contains(args, "-k") || args[0] == "apply"):
			kubectl(t, r.dir, append(args, "--dry-run=server")...)
		case program == "kubectl", program == "helm":
			if end := slices.Index(args, "--"); end >= 0 {
				args = args[:end]
			}
			output(t, command(t, r.dir, slices.Concat([]string{testenv.Binary(t, program)}, args, []string{"--help"})...))
		case program == "make":
			checkTargets(t, b.At, args)
		case program == "go":
			for _, arg := range args {
				if strings.HasPrefix(arg, "./") {
					testenv.Must(os.Stat(filepath.Join(root, strings.TrimSuffix(arg, "..."))))(t)
				}
			}
		case !slices.Contains(foreign, program):
			t.Errorf("there is no rule for the command %q", words)
		}
	}
}

const remoteStorage = `(s3|az|gs|hdfs)://`

var (
	namesStorage = regexp.MustCompile(remoteStorage)
	needsServer  = regexp.MustCompile(`kafka:|postgres:|kafka'|iceberg[:']|(path: "?|')` + remoteStorage)
)

// selfContained reports whether a weir command needs no cluster, bucket or broker.
func (r *reader) selfContained(t *testing.T, args []string) bool {
	if namesStorage.MatchString(strings.Join(args, " ")) || slices.Contains(args, "") { // a word that another command would have printed
		return false
	}
	switch args[0] {
	case "version", "completion", "validate":
		return true
	case "state", "test":
		return r.page.Name != reference
	case "run":
		return r.page.Name != reference && !needsServer.MatchString(r.manifest(t, args))
	}
	return false
}

// manifest returns the text of the file that a `weir run` names.
func (r *reader) manifest(t *testing.T, args []string) string {
	i := slices.IndexFunc(args, func(arg string) bool { return slices.Contains([]string{".yaml", ".sql"}, filepath.Ext(arg)) })
	if i < 0 {
		t.Fatalf("%q names no manifest", args)
	}
	return read(t, filepath.Join(r.dir, args[i]))
}

var (
	anyGenerator     = regexp.MustCompile(`generator:|'datagen'`)
	boundedGenerator = regexp.MustCompile(`\bcount: \d|'number-of-rows'|'sequence'`)
)

// runWeir runs a command to its end. A job without one gets Ctrl-C, some time after it first speaks.
func (r *reader) runWeir(t *testing.T, args []string) {
	cmd := command(t, r.dir, append([]string{r.weir}, args...)...)
	var stdout, stderr transcript
	endless := false
	if args[0] == "run" {
		text := r.manifest(t, args)
		if endless = anyGenerator.MatchString(text) && !boundedGenerator.MatchString(text); endless {
			stdout.onWrite = sync.OnceFunc(func() { time.AfterFunc(2*time.Second, func() { _ = cmd.Process.Signal(os.Interrupt) }) })
			stderr.onWrite = stdout.onWrite
		}
	}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("weir %q: %v\n%s", args, err, stderr.text)
	}
	if r.printed == nil {
		r.printed = new(string)
	}
	if !endless { // how far it came is a matter of timing, so a page cannot quote it
		*r.printed += string(stdout.text)
	}
}

// A transcript keeps what is written to it.
type transcript struct {
	text    []byte
	onWrite func()
}

func (s *transcript) Write(p []byte) (int, error) {
	if s.text = append(s.text, p...); s.onWrite != nil {
		s.onWrite()
	}
	return len(p), nil
}
