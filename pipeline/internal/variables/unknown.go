package variables

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// Check returns the mistakes that a pipeline has whatever its unknown values turn out to be.
// It tries two different guesses at them, and believes what is found both times.
func (s Set) Check(spec *pipelinespec.Pipeline, mistakesOf func(*pipelinespec.Pipeline) []check.Mistake) []check.Mistake {
	first, mistakes := s.expand(spec, firstGuess)
	if mistakes != nil {
		return mistakes
	}
	mistakes = mistakesOf(first)
	if len(mistakes) == 0 || s.isComplete() {
		return mistakes
	}
	second, _ := s.expand(spec, secondGuess)
	others := mistakesOf(second)
	var sure []check.Mistake
	for _, mistake := range mistakes {
		if slices.ContainsFunc(others, func(other check.Mistake) bool { return gist(other) == gist(mistake) }) {
			mistake.Message = guessedOperand.ReplaceAllString(mistake.Message, "$${$1}")
			sure = append(sure, mistake)
		}
	}
	return sure
}

var (
	quotedExpression = regexp.MustCompile("`[^`]*`")
	guessedOperand   = regexp.MustCompile(`\$_(\w+)_`)
)

// gist leaves out the expression that a message repeats, since that holds the guess.
func gist(mistake check.Mistake) string {
	return quotedExpression.ReplaceAllString(mistake.Error(), "")
}

// A guess stands in for unknown values. In an expression it is as long as the reference, so that positions hold.
type guess int

const (
	firstGuess guess = iota
	secondGuess
)

func (g guess) operand(ref string) string {
	if g == firstGuess {
		return strings.NewReplacer("{", "_", "}", "_", "-", "_").Replace(ref)
	}
	return "1" + strings.Repeat(" ", len(ref)-1)
}

func (g guess) text(ref string) string {
	return [...]string{ref, strings.Repeat("1", len(ref))}[g]
}

// validGuesses are for the fields that a connector checks together, where a wrong one would hide others' mistakes.
var validGuesses = map[string][2]string{
	"brokers":      {"first:9092", "second:9092"},
	"endpoint":     {"https://first", ""},
	"mechanism":    {"PLAIN", "AWS_MSK_IAM"},
	"path":         {"s3://first/folder", "second"},
	"startFrom":    {"Earliest", "1971-01-01T00:00:00Z"},
	"stopAt":       {"2200-01-01T00:00:00Z", ""},
	"tokenURL":     {"https://first/token", "https://second/token"},
	"topicPattern": {"first", "second"},
}

// field returns a guess at a whole field, whose text still has the references to unknown values.
func (g guess) field(f field, text string) string {
	switch guesses, listed := validGuesses[f.name]; {
	case f.name == "topic" || f.name == "topics" || f.isSecretName():
		// If any value makes these right, then a plain word does.
		return reference.ReplaceAllString(text, "x")
	case f.kind == reflect.TypeFor[pipelinespec.Duration]():
		return [...]string{"1s", "24h"}[g]
	case f.name == "url" && f.owner == reflect.TypeFor[pipelinespec.PostgresTable]():
		return "postgres://host/database"
	case listed:
		return guesses[g]
	}
	return [...]string{text, ""}[g]
}
