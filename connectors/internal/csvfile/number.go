package csvfile

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var (
	commaNumber   = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][-+]?\d+)?$`)
	groupedNumber = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	commaToPoint  = strings.NewReplacer(".", "", ",", ".")

	errWhichComma = errors.New(`whose comma may mark decimals or group thousands; set decimal to "," or ".", or name the column in textColumns`)
	errWrongPoint = errors.New(`which has a decimal point although decimal is ","; correct it, or name the column in textColumns`)
)

// longestSigned is the most digits in a whole number with a plus sign. More make a phone number.
const longestSigned = 6

// number returns a cell as a JSON number, or "" if it is none.
func number(cell string, decimal rune) (string, error) {
	if cell == "" || cell[0] > '9' {
		return "", nil
	}
	switch {
	case decimal == ',' && strings.ContainsAny(cell, ".,"):
		if commaNumber.MatchString(cell) {
			return plainNumber(commaToPoint.Replace(cell)), nil
		}
		if plainNumber(cell) != "" {
			return "", errWrongPoint
		}
	case strings.IndexByte(cell, ',') < 0:
		return plainNumber(cell), nil
	case decimal == '.':
		if groupedNumber.MatchString(cell) {
			return plainNumber(strings.ReplaceAll(cell, ",", "")), nil
		}
	case commaNumber.MatchString(cell) || groupedNumber.MatchString(cell):
		return "", errWhichComma
	}
	return "", nil
}

// plainNumber returns s as a JSON number, or "" if it is none or would not survive as one:
// leading zeros, and whole numbers beyond 64 bits, mark an identifier.
func plainNumber(s string) string {
	var sign string
	rest, plus := strings.CutPrefix(s, "+")
	if !plus && strings.HasPrefix(rest, "-") {
		sign, rest = "-", rest[1:]
	}
	whole, rest := cutDigits(rest)
	var fraction string
	rest, point := strings.CutPrefix(rest, ".")
	if point {
		fraction, rest = cutDigits(rest)
	}
	isLongWithPlus := plus && len(whole) > longestSigned
	lacksDigits := fraction == "" && (whole == "" || point)
	hasLeadingZero := len(whole) > 1 && whole[0] == '0'
	switch {
	case lacksDigits, hasLeadingZero:
		return ""
	case rest != "":
		if rest[0] != 'e' && rest[0] != 'E' || strings.Contains(rest, "_") {
			return ""
		}
		if _, err := strconv.ParseFloat(s, 64); err != nil {
			return ""
		}
	case !point && (isLongWithPlus || !fits64Bits(sign, whole)):
		return ""
	}
	if whole == "" {
		return sign + "0." + fraction + rest
	}
	return strings.TrimPrefix(s, "+")
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

func fits64Bits(sign, digits string) bool {
	limit := "18446744073709551615"
	if sign != "" {
		limit = "9223372036854775808"
	}
	return len(digits) < len(limit) || len(digits) == len(limit) && digits <= limit
}
