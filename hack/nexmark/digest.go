package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
)

// digestChanges sums up the table that printed changes leave, whatever their order and the spelling of numbers.
func digestChanges(changes io.Reader) (result, error) {
	decoder := json.NewDecoder(bufio.NewReader(changes))
	decoder.UseNumber()
	var rows int64
	var digest uint64
	for {
		var row map[string]any
		switch err := decoder.Decode(&row); {
		case errors.Is(err, io.EOF):
			return result{Rows: rows, Digest: fmt.Sprintf("%016x", digest)}, nil
		case err != nil:
			return result{}, err
		}
		removed := row["_op"] == "-U" || row["_op"] == "-D"
		delete(row, "_op")
		if removed {
			rows, digest = rows-1, digest-hashRow(row)
		} else {
			rows, digest = rows+1, digest+hashRow(row)
		}
	}
}

func hashRow(row map[string]any) uint64 {
	for name, value := range row {
		if number, ok := value.(json.Number); ok {
			row[name], _ = new(big.Rat).SetString(number.String()) // it takes every number of JSON
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", row)) // with sorted names
	return binary.BigEndian.Uint64(sum[:])
}

func digestFile(path string) (result, error) {
	file, err := os.Open(path)
	if err != nil {
		return result{}, err
	}
	defer file.Close()
	return digestChanges(file)
}
