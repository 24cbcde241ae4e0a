package jsonvalue

import "bytes"

var nonFinite = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// NullNonFinite returns JSON with null for each NaN, Infinity and -Infinity, which Python writes.
// It leaves data as it is.
func NullNonFinite(data []byte) (_ []byte, changed bool) {
	var result []byte
	copied, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range nonFinite {
				if bytes.HasPrefix(data[i:], word) {
					result = append(append(result, data[copied:i]...), "null"...)
					copied = i + len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	if copied == 0 {
		return data, false
	}
	return append(result, data[copied:]...), true
}
