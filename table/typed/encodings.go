package typed

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var encodings = map[string]function{
	"ASCII":       {{params: "s", result: integer, run: firstByte}},
	"CHR":         {{params: "i", result: text, run: character}},
	"BIN":         {{params: "i", result: text, run: inBase(2)}},
	"HEX":         {{params: "i", result: text, run: inBase(16)}, {params: "s", result: text, run: changing(toHex)}},
	"UNHEX":       {{params: "s", result: binary.Nullable(), run: fromHex}},
	"TO_BASE64":   ofTextOrBytes(text, toBase64),
	"FROM_BASE64": ofTextOrBytes(text, fromBase64),
	"ENCODE":      {{params: "ss", result: binary, bind: preparing(1, charsetNamed, charset.encode)}},
	"DECODE":      {{params: "xs", result: text, bind: preparing(1, charsetNamed, charset.decode)}},

	"MD5":    ofTextOrBytes(text, hashing(md5.New)),
	"SHA1":   ofTextOrBytes(text, hashing(sha1.New)),
	"SHA224": ofTextOrBytes(text, hashing(sha256.New224)),
	"SHA256": ofTextOrBytes(text, hashing(sha256.New)),
	"SHA384": ofTextOrBytes(text, hashing(sha512.New384)),
	"SHA512": ofTextOrBytes(text, hashing(sha512.New)),
	"SHA2":   {{params: "si", result: text, bind: preparing(1, sha2OfLength, applying)}},

	"HASH_CODE": {{params: "s", result: integer, run: hashOfText}, {params: "i", resolve: hashOfInteger}},
}

func ofTextOrBytes(result types.Type, run expr.Operator) function {
	return function{{params: "s", result: result, run: run}, {params: "x", result: result, run: run}}
}

// firstByte is signed, as Java's bytes are.
func firstByte(v []row.Value) (row.Value, error) {
	if v[0].Text() == "" {
		return row.OfInt(0), nil
	}
	return row.OfInt(int64(int8(v[0].Text()[0]))), nil
}

func character(v []row.Value) (row.Value, error) {
	if v[0].Int() < 0 {
		return row.OfString(""), nil
	}
	return row.OfString(string(rune(v[0].Int() % 256))), nil
}

func inBase(base int) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		return row.OfString(strings.ToUpper(strconv.FormatUint(uint64(v[0].Int()), base))), nil
	}
}

func toHex(s string) string { return fmt.Sprintf("%X", s) }

// fromHex reads the first of an odd number of digits as zero, as Flink's manual says.
func fromHex(v []row.Value) (row.Value, error) {
	digits := v[0].Text()
	odd := len(digits) % 2
	data, err := hex.DecodeString(digits[:odd] + digits)
	if err != nil {
		return row.Value{}, nil
	}
	clear(data[:odd])
	return row.OfBytes(string(data)), nil
}

func toBase64(v []row.Value) (row.Value, error) {
	return row.OfString(base64.StdEncoding.EncodeToString([]byte(v[0].Bytes()))), nil
}

func fromBase64(v []row.Value) (row.Value, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(v[0].Bytes(), "="))
	if err != nil {
		return row.Value{}, fmt.Errorf("%s is not Base64", v[0].Describe())
	}
	return ofUTF8(string(data)), nil
}

func ofUTF8(data string) row.Value { return row.OfString(strings.ToValidUTF8(data, "\uFFFD")) }

func hashing(start func() hash.Hash) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		h := start()
		h.Write([]byte(v[0].Bytes()))
		return row.OfString(hex.EncodeToString(h.Sum(nil))), nil
	}
}

var sha2 = map[string]func() hash.Hash{"224": sha256.New224, "256": sha256.New, "384": sha512.New384, "512": sha512.New}

func sha2OfLength(bits string) (expr.Operator, error) {
	if sha2[bits] == nil {
		return nil, fmt.Errorf("SHA2 makes hashes of 224, 256, 384 or 512 bits, and not of %s", bits)
	}
	return hashing(sha2[bits]), nil
}

func applying(run expr.Operator, v []row.Value) (row.Value, error) { return run(v) }

// hashOfText is Java's hashCode without its sign.
func hashOfText(v []row.Value) (row.Value, error) {
	var code int32
	for _, unit := range utf16.Encode([]rune(v[0].Text())) {
		code = 31*code + int32(unit)
	}
	return row.OfInt(int64(max(code, -code))), nil
}

func hashOfInteger(c call) (*expr.Expr, error) {
	isWide := c.args[0].Type.Kind == types.BigInt
	return overload{params: "i", result: integer, run: func(v []row.Value) (row.Value, error) {
		n := v[0].Int()
		if isWide {
			n ^= n >> 32
		}
		return row.OfInt(int64(int32(n))), nil
	}}.apply(c)
}
