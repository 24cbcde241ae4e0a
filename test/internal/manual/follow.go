package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// patience is only ever spent on a failure.
const patience = 3 * time.Minute

var savedAs = regexp.MustCompile("as\\s+`([\\w./-]+)`:\\s*$")

// Follow does what a reader would: it saves each file, runs each command, and compares the output with the page's.
func (s *Shell) Follow(blocks []Block) {
	s.t.Helper()
	for len(blocks) > 0 {
		b := blocks[0]
		blocks = blocks[1:]
		if name := savedAs.FindStringSubmatch(b.Lead); name != nil {
			s.finish(b, s.start(fmt.Sprintf("cat >%s <<'END OF FILE'\n%sEND OF FILE\n", name[1], b.Text)))
			continue
		}
		if b.Language != "sh" {
			s.t.Fatalf("%s is neither a file to save, nor commands, nor their output", b.At)
		}
		var shown *Block
		if len(blocks) > 0 && isOutput(blocks[0]) {
			shown, blocks = &blocks[0], blocks[1:]
		}
		s.try(b, shown)
	}
}

func isOutput(b Block) bool {
	return slices.Contains([]string{"text", "json"}, b.Language) && !savedAs.MatchString(b.Lead)
}

// try runs a block of commands. Shown is nil if the page leaves their output out.
func (s *Shell) try(commands Block, shown *Block) {
	s.t.Helper()
	r := s.start(commands.Text)
	asShown := func() bool { return shown == nil || sameLines(shown.Text, r.printed()) }
	switch {
	case commands.says("until you press Ctrl-C"):
		eventually(func() bool { return asShown() || r.ended() })
		if r.ended() {
			s.t.Fatalf("%s ended by itself\n%s", commands.At, r)
		}
		s.signal(syscall.SIGINT)
	case commands.says("repeat"):
		eventually(func() bool {
			if !r.ended() {
				return false
			}
			if asShown() {
				return true
			}
			r = s.start(commands.Text)
			return false
		})
	}
	s.finish(commands, r)
	if !asShown() {
		s.t.Fatalf("%s shows\n%sbut the commands gave\n%s", shown.At, shown.Text, r)
	}
}

// finish waits for commands to end. They must succeed, unless the page says that Weir refuses them.
func (s *Shell) finish(commands Block, r run) {
	s.t.Helper()
	eventually(r.ended)
	mustFail := commands.Language == "sh" && commands.says("refuses")
	if !r.ended() || r.succeeded() == mustFail {
		s.t.Fatalf("%s did not end as the page says\n%s", commands.At, r)
	}
}

// eventually returns when something holds, or patience has run out.
func eventually(holds func() bool) {
	deadline := time.Now().Add(patience)
	for !holds() && time.Now().Before(deadline) {
		time.Sleep(50 * time.Millisecond)
	}
}

// sameLines compares lines in any order, and whatever their spacing. In those shown, … stands for any text.
func sameLines(shown, printed string) bool {
	left := squeezedLines(printed)
	for _, line := range squeezedLines(shown) {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + "$")
		i := slices.IndexFunc(left, pattern.MatchString)
		if i < 0 {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return len(left) == 0
}

func squeezedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}
