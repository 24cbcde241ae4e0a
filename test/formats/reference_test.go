//go:build reference

package formats

import (
	"encoding/hex"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// peer is found before any test leaves this folder.
var peer, _ = filepath.Abs("testdata/peer.py")

func (s *site) ask(format, action, input string) string {
	s.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(s.Context(), "python3", peer, format, action, s.url)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%v (.ci/run lists the modules that it needs): %.4000s", err, &complaints)
	}
	return string(out)
}

func TestMessagesAgainstPython(t *testing.T) {
	for name, sink := range map[string]string{
		"avro":     "format: Avro, registry: {url: $URL, subject: in-value}",
		"protobuf": fmt.Sprintf("format: Protobuf, $REGISTRY, message: Order, schema: %q", orderProto),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			for line := range strings.FieldsSeq(s.ask(name, "write", "")) {
				s.send(nil, testenv.Must(hex.DecodeString(line))(t))
			}
			format, _, _ := strings.Cut(sink, ",")
			testenv.Check(t, s.yaml(`
sources: [{name: in, kafka: {$IN, `+format+`, $REGISTRY}}]
sinks: [{name: printed, file: {path: out}}, {name: out, kafka: {$OUT, `+sink+`}}]`))
			var written strings.Builder
			for _, r := range s.received("out") {
				fmt.Fprintf(&written, "%x\n", r.Value)
			}
			s.ask(name, "check", written.String())
		})
	}
}

func TestFilesAgainstPython(t *testing.T) {
	s := newSite(t)
	s.ask("files", "write", "")
	job := "sources: [{name: in, file: {path: given}}]\nsinks:\n- {name: out, file: {path: out}}"
	for _, compression := range []string{"None", "Gzip", "Snappy", "Zstd"} {
		job += fmt.Sprintf("\n- {name: %s, file: {path: %s, format: Avro, compression: %[2]s}}", strings.ToLower(compression), compression)
	}
	testenv.Check(t, s.yaml(job))
	s.ask("files", "check", "")
}
