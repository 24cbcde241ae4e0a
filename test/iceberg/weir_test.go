//go:build iceberg

package iceberg

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/weirstream/weir/internal/testenv"
)

var weirBinary = flag.String("weir", "", "a weir command, in place of this checkout's")

// A desk is a folder in which the weir command runs.
type desk struct {
	*lake
	dir, binary string
}

func (l *lake) desk() *desk {
	d := &desk{l, l.TempDir(), *weirBinary}
	if d.binary == "" {
		d.binary = testenv.Build(l, "github.com/weirstream/weir/cmd/weir")
	}
	return d
}

// write puts the lake's URL and namespace in place of <url> and <namespace>.
func (d *desk) write(name, content string) {
	d.Helper()
	content = strings.NewReplacer("<url>", d.url, "<namespace>", d.namespace).Replace(content)
	if filepath.Ext(name) == ".yaml" {
		content = "apiVersion: weirstream.io/v1alpha1\nkind: StreamJob\nmetadata: {name: job}\nspec:" + content
	}
	path := filepath.Join(d.dir, name)
	d.check(os.MkdirAll(filepath.Dir(path), 0o700))
	d.check(os.WriteFile(path, []byte(content), 0o600))
}

func (d *desk) command(args ...string) *exec.Cmd {
	cmd, output := exec.CommandContext(d.Context(), d.binary, args...), &bytes.Buffer{}
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, output, output
	// These keep a job that finds no credentials elsewhere away from any cloud.
	cmd.Env = []string{
		"TMPDIR=" + d.dir, "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + d.url,
		"AWS_ACCESS_KEY_ID=unused", "AWS_SECRET_ACCESS_KEY=unused",
	}
	return cmd
}

// run returns what a failed command has printed, as an error.
func (d *desk) run(args ...string) error {
	cmd := d.command(args...)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%w: %s", err, cmd.Stdout)
	}
	return nil
}

func (d *desk) runText(name, content string, args ...string) error {
	d.write(name, content)
	return d.run(append([]string{"run", name}, args...)...)
}
