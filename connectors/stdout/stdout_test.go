package stdout_test

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/stream"
)

// redirect points standard output at a pipe, and returns its other end.
func redirect(t *testing.T) *os.File {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	before := os.Stdout
	os.Stdout = w
	t.Cleanup(func() { os.Stdout, _, _ = before, w.Close(), r.Close() })
	return r
}

func printAll(t *testing.T, values ...string) error {
	w, err := stdout.Sink[string]().Open(t.Context(), stream.SinkTask{})
	if err != nil {
		return err
	}
	for _, v := range values {
		if err := w.Write(v, time.Time{}); err != nil {
			return err
		}
	}
	return w.Flush()
}

func TestTasksPrintWholeUnescapedLines(t *testing.T) {
	printed := bufio.NewReader(redirect(t))
	var tasks sync.WaitGroup
	want := map[string]int{}
	for task := range 4 {
		long := strings.Repeat(fmt.Sprintf("<%d&>", task), 30_000)
		want[`"`+long+"\"\n"], want[`"short"`+"\n"] = 2, 4
		tasks.Go(func() {
			if err := printAll(t, long, long, "short"); err != nil {
				t.Error(err)
			}
		})
	}
	for range 12 {
		line, err := printed.ReadString('\n')
		if want[line]--; err != nil || want[line] < 0 {
			t.Fatalf("unexpected line %.40q of %d bytes (%v)", line, len(line), err)
		}
	}
	tasks.Wait()
}

func TestAClosedPipeIsAClearError(t *testing.T) {
	if err := redirect(t).Close(); err != nil {
		t.Fatal(err)
	}
	if err := printAll(t, "x"); err == nil || !strings.Contains(err.Error(), "has closed it") {
		t.Fatalf("got %v", err)
	}
}
