package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/sql/syntax"
)

const greeting = "End a statement with a semicolon. Tab completes a name, Ctrl-C stops a query, and Ctrl-D leaves."

var (
	endsStatement = regexp.MustCompile(`;\s*(--.*)?$`)
	leaves        = regexp.MustCompile(`(?i)^\s*(quit|exit)\s*;?\s*$`)
	lastWord      = regexp.MustCompile(`[\pL\d_]+$`)
	keywords      = strings.Fields(`BETWEEN CREATE DESCRIBE DESCRIPTOR DISTINCT EXPLAIN FROM GROUP HAVING INSERT INTERVAL
		INTO JOIN LIMIT ORDER PARTITION PRIMARY SELECT SHOW TABLE TABLES TEMPORARY TIMESTAMP TIMESTAMP_LTZ UNION VALUES
		VIEW WATERMARK WHERE WITH`)
)

// Keyboard is a terminal's input.
type Keyboard struct {
	io.Reader
	// Raw has keys come as they are pressed, until restore is called.
	Raw func() (restore func() error, err error)
}

// keys makes Ctrl-C enter the line, where the line editor would take it for the end of input.
type keys struct {
	io.Reader
	interrupted bool
}

func (k *keys) Read(pressed []byte) (int, error) {
	const ctrlC = 3
	n, err := k.Reader.Read(pressed)
	for i, key := range pressed[:n] {
		if key == ctrlC {
			pressed[i], k.interrupted = '\r', true
		}
	}
	return n, err
}

// Converse prompts for statements and runs them, until the input ends. A mistake is shown, and ends nothing.
func (s *Shell) Converse(ctx context.Context, keyboard Keyboard) error {
	pressed := &keys{Reader: keyboard}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{pressed, s.errOut}, "")
	editor.AutoCompleteCallback = s.complete
	_, _ = fmt.Fprintln(s.errOut, greeting)
	for text := ""; ; {
		line, err := s.readLine(editor, keyboard, text != "")
		switch {
		case errors.Is(err, io.EOF), text == "" && leaves.MatchString(line):
			return nil
		case err != nil:
			return err
		case pressed.interrupted || text == "" && strings.TrimSpace(line) == "":
			text, pressed.interrupted = "", false
			continue
		}
		text += line + "\n"
		if !endsStatement.MatchString(line) {
			continue
		}
		statements, err := syntax.Parse("", text)
		if mistake, ok := errors.AsType[*syntax.Error](err); ok && mistake.Incomplete {
			continue
		}
		text = ""
		if err == nil {
			untilCtrlC, stop := signal.NotifyContext(ctx, os.Interrupt)
			err = s.runAll(untilCtrlC, statements)
			stop()
		}
		if err != nil {
			_, _ = fmt.Fprintln(s.errOut, "error:", printable.Text(err.Error()))
		}
	}
}

func (s *Shell) readLine(editor *term.Terminal, keyboard Keyboard, continues bool) (line string, err error) {
	editor.SetPrompt("weir> ")
	if continues {
		editor.SetPrompt("   -> ")
	}
	if s.size != nil {
		if err := editor.SetSize(s.size()); err != nil {
			return "", err
		}
	}
	restore, err := keyboard.Raw()
	if err != nil {
		return "", err
	}
	line, err = editor.ReadLine()
	return line, errors.Join(err, restore())
}

// complete extends the word before the cursor as far as all names that start with it agree.
// Names in the word's own case come first, so that a table wins over a keyword.
func (s *Shell) complete(line string, cursor int, key rune) (newLine string, newCursor int, ok bool) {
	if key != '\t' {
		return "", 0, false
	}
	word := lastWord.FindString(line[:cursor])
	if word == "" {
		return line[:cursor] + "  " + line[cursor:], cursor + 2, true
	}
	names := slices.Concat(s.session.Names(), keywords)
	completed := commonStart(names, word)
	if completed == "" {
		completed = commonStart(names, strings.ToUpper(word))
	}
	start := line[:cursor-len(word)] + completed
	return start + line[cursor:], len(start), completed != ""
}

// commonStart returns what the names with that prefix all start with.
func commonStart(names []string, prefix string) (common string) {
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if common == "" {
			common = name
		}
		for !strings.HasPrefix(name, common) {
			common = strings.ToValidUTF8(common[:len(common)-1], "")
		}
	}
	return common
}
