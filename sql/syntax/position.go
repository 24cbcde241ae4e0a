package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/internal/password"
)

// An excerpt shows this many characters on either side of a mistake.
const excerptReach = 60

type source struct {
	name, text string
}

// Pos is a place in a script. The zero Pos is nowhere.
type Pos struct {
	source *source
	offset int
}

// Position returns p, so that whatever embeds a Pos says where it starts.
func (p Pos) Position() Pos { return p }

// around returns the line's number, and its text before and from p.
func (p Pos) around() (line int, before, after string) {
	before, after = p.source.text[:p.offset], p.source.text[p.offset:]
	line = 1 + strings.Count(before, "\n")
	after, _, _ = strings.Cut(after, "\n")
	return line, before[strings.LastIndexByte(before, '\n')+1:], after
}

// String returns the script's name, the line and the column, as in job.sql:3:14.
func (p Pos) String() string {
	if p.source == nil {
		return ""
	}
	line, before, _ := p.around()
	place := fmt.Sprintf("%d:%d", line, utf8.RuneCountInString(before)+1)
	if p.source.name == "" {
		return place
	}
	return p.source.name + ":" + place
}

// Errorf returns a mistake at p.
func (p Pos) Errorf(format string, args ...any) *Error {
	return &Error{Pos: p, Message: fmt.Sprintf(format, args...)}
}

// Error is a mistake in a script.
type Error struct {
	Pos
	Message string
	// Incomplete says that the text ended too soon, so that a shell may ask for more.
	Incomplete bool
}

// Error gives the place and the message, and under them the script's line with a caret.
func (e *Error) Error() string {
	if e.source == nil {
		return e.Message
	}
	_, before, after := e.around()
	line, split := []rune(password.Masked(strings.Map(visible, before+after))), utf8.RuneCountInString(before)
	left, right := line[:split], line[split:]
	if len(left) > excerptReach {
		left = append([]rune("..."), left[len(left)-excerptReach:]...)
	}
	if len(right) > excerptReach {
		right = append(right[:excerptReach], []rune("...")...)
	}
	excerpt := strings.TrimRight(string(left)+string(right), " ")
	return fmt.Sprintf("%s: %s\n  %s\n  %s^", e.Pos, e.Message, excerpt, strings.Repeat(" ", len(left)))
}

func visible(r rune) rune {
	if r < ' ' || r >= 0x7f && r < 0xa0 {
		return ' '
	}
	return r
}

// Fail stops the work under the nearest deferred [Catch], which then reports a mistake at p.
func (p Pos) Fail(format string, args ...any) { panic(p.Errorf(format, args...)) }

// Check is [Pos.Fail] if err is not nil.
func (p Pos) Check(err error) {
	if err != nil {
		p.Fail("%v", err)
	}
}

// Catch stores the mistake of a [Pos.Fail] in err. It must be deferred.
func Catch(err *error) {
	switch stopped := recover().(type) {
	case nil:
	case *Error:
		*err = stopped
	default:
		panic(stopped)
	}
}
