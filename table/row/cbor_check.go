package row

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
)

// What reads items trusts them, so bytes from storage or from another worker are checked first.

var errDamaged = errors.New("the bytes are not a row of a table")

func checkedHead(data string) (n uint64, size int, ok bool) {
	if data == "" {
		return 0, 0, false
	}
	if info := data[0] &^ majorMask; info > 27 || info >= 24 && len(data) <= 1<<(info-24) {
		return 0, 0, false
	}
	n, size = cutHead(data)
	return n, size, true
}

// checkedItem splits off the item that data starts with, and fails unless [ofItem] can read it.
func checkedItem(data string) (item, rest string, ok bool) {
	n, end, ok := checkedHead(data)
	tag := ""
	if ok && data[0]&majorMask == majorTag {
		tag = data[:end]
		n, end, ok = checkedHead(data[end:])
	}
	if !ok {
		return "", "", false
	}
	content := data[len(tag):]
	switch major := content[0] & majorMask; major {
	case majorUint, majorNegative:
		ok = n <= math.MaxInt64 && fitsInteger(tag)
	case majorText, majorBytes:
		if n > uint64(len(content)-end) {
			return "", "", false
		}
		ok = fitsString(tag, major, content[end:end+int(n)])
		end += int(n)
	default:
		isWord := content[0] >= itemFalse && content[0] <= itemNull
		ok = tag == "" && (isWord || content[0] == itemFloat)
	}
	return data[:len(tag)+end], content[end:], ok
}

func fitsInteger(tag string) bool {
	switch tag {
	case "", tagDate, tagDuration, tagTimeOfDay, tagTimestamp, tagInstant:
		return true
	}
	return false
}

func fitsString(tag string, major byte, content string) bool {
	switch tag {
	case "":
		return true
	case tagTime, tagTimestamp, tagInstant:
		return major == majorText
	case tagJSON:
		return major == majorBytes && isCompactJSON(content)
	case tagDecimal:
		end, ok := numberEnd(content, 0)
		return ok && end == len(content) && !strings.ContainsAny(content, "eE")
	case tagPacked, tagEntries:
		if body, isRecord := enclosed(content, openMap); isRecord {
			return tag == tagPacked && isRecordBody(body)
		}
		items, isArray := enclosed(content, openArray)
		count, ok := checkedItems(items)
		isComplete := tag == tagPacked || count%2 == 0
		return isArray && ok && isComplete
	}
	return false
}

// enclosed returns what stands between an opener and its closer.
func enclosed(data, opener string) (string, bool) {
	data, opened := strings.CutPrefix(data, opener)
	data, closed := strings.CutSuffix(data, closer)
	return data, opened && closed
}

func checkedItems(items string) (count int, ok bool) {
	for ok = true; ok && items != ""; count++ {
		_, items, ok = checkedItem(items)
	}
	return count, ok
}

func isRecordBody(body string) bool {
	for body != "" {
		name, rest, ok := checkedItem(body)
		if !ok || name[0]&majorMask != majorText {
			return false
		}
		_, body, ok = checkedItem(rest)
		if !ok {
			return false
		}
	}
	return true
}

func isCompactJSON(text string) bool {
	s := scanner{text: text}
	if end := s.value(0, 0); end >= 0 {
		return end == len(text) && s.spaces == 0
	}
	// Steps may have nested a value deeper than input is allowed to.
	return json.Valid([]byte(text)) && compact(text) == text
}

// recordOfFormat1 reads a row as format 1 stored it: a map, alone or in an array after its origin.
func recordOfFormat1(data string) (Value, bool) {
	data, hasOrigin := strings.CutPrefix(data, "\x82")
	if hasOrigin {
		_, data, _ = checkedItem(data)
	}
	body, ok := enclosed(data, openMap)
	return Value{kind: Object, extra: packedItems, text: body}, ok && isRecordBody(body)
}
