package redact

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestEncodedValuesAreHidden(t *testing.T) {
	const token = "swordfish/Z+Q x"
	Hide(token, "${token}")
	spellings := []string{"swordfish%2FZ%2BQ%20x", strings.ToUpper(token)}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(user+token)))
	}
	for _, spelling := range spellings {
		if got := Text("sent " + spelling); !strings.Contains(got, "${token}") {
			t.Errorf("%s is shown as %s", spelling, got)
		}
	}
}
