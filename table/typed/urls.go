package typed

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/weirstream/weir/table/row"
)

var urls = map[string]function{
	"PARSE_URL":  {{params: "ss|s", result: text.Nullable(), run: parseURL}},
	"URL_ENCODE": {{params: "s", result: text, run: changing(encodeURL)}},
	"URL_DECODE": {{params: "s", result: text.Nullable(), run: decodeURL}},
}

// urlParts finds the parts as they are written, which net/url would decode or refuse.
var urlParts = regexp.MustCompile(`(?s)^(?P<PROTOCOL>(?i:https?|ftp|file|jar|mailto)):` +
	`(?://(?P<AUTHORITY>(?:(?P<USERINFO>[^/?#@]*)@)?(?P<HOST>\[[^\]]*\]|[^/?#:]*)(?::\d*)?))?` +
	`(?P<FILE>(?P<PATH>[^?#]*)(?:\?(?P<QUERY>[^#]*))?)(?:#(?P<REF>.*))?$`)

func parseURL(v []row.Value) (row.Value, error) {
	address, name := strings.TrimSpace(v[0].Text()), v[1].Text()
	match, group := urlParts.FindStringSubmatchIndex(address), urlParts.SubexpIndex(name)
	part := groupOf(address, match, group)
	switch {
	case part.IsNull() || len(v) == 3 && name != "QUERY":
		return row.Value{}, nil
	case name == "PROTOCOL":
		return row.OfString(strings.ToLower(part.Text())), nil
	case len(v) == 2:
		return part, nil
	}
	for pair := range strings.SplitSeq(part.Text(), "&") {
		if value, found := strings.CutPrefix(pair, v[2].Text()+"="); found {
			return row.OfString(value), nil
		}
	}
	return row.Value{}, nil
}

// Java escapes the tilde, and leaves the asterisk.
var asJavaEscapes = strings.NewReplacer("~", "%7E", "%2A", "*")

func encodeURL(s string) string { return asJavaEscapes.Replace(url.QueryEscape(s)) }

func decodeURL(v []row.Value) (row.Value, error) {
	if decoded, err := url.QueryUnescape(v[0].Text()); err == nil {
		return ofUTF8(decoded), nil
	}
	return row.Value{}, nil
}
