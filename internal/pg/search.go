package pg

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/warning"
)

// A search is one session of a [Finder].
type search[K comparable, R any] struct {
	FinderConfig[K, R]
	session Session

	// The rest was made for the connection boundTo. The statement cast only converts what query would look for.
	boundTo     *Conn
	table       *Table
	encoder     Encoder[K]
	decoder     Decoder[R]
	query, cast string
}

// A sought key has the text of each part, and then its rows. Without parts it is one that no row can have.
type sought struct {
	parts [][]byte
	rows  [][][]byte
	bytes int
}

func (s *search[K, R]) bind(ctx context.Context, conn *Conn) (err error) {
	s.table, err = conn.Describe(ctx, s.Table)
	if err != nil {
		return err
	}
	s.encoder, err = s.Keys(s.table)
	if err != nil {
		return err
	}
	s.decoder, err = s.Rows(s.table)
	if err != nil {
		return err
	}
	var arrays, parts, matches []string
	for i, at := range s.encoder.Columns {
		c := s.table.Columns[at]
		if c.Type.Element != nil {
			return fmt.Errorf("the column %q of %v is an array, which cannot be a lookup's key", c.Name, s.table)
		}
		arrays, parts = append(arrays, fmt.Sprintf("$%d::%s[]", i+1, c.Type.Bare)), append(parts, fmt.Sprint("part", i))
		matches = append(matches, fmt.Sprintf("t.%s = k.part%d", Quote(c.Name), i))
	}
	keys := fmt.Sprintf("unnest(%s) WITH ORDINALITY k(%s, place)", strings.Join(arrays, ", "), strings.Join(parts, ", "))
	s.query = fmt.Sprintf("SELECT k.place%s FROM %s JOIN %s t ON %s",
		Each(s.table.Names(s.decoder.Columns), ", t.%s", ""), keys, s.table.SQL(), strings.Join(matches, " AND "))
	s.cast, s.boundTo = "SELECT FROM "+keys+" LIMIT 0", conn
	return nil
}

// run returns an answer for each key.
func (s *search[K, R]) run(ctx context.Context, keys []K) ([]answer[R], error) {
	var all []*sought
	err := s.session.Do(ctx, func(conn *Conn) error {
		if conn != s.boundTo {
			if err := s.bind(ctx, conn); err != nil {
				return err
			}
		}
		all = s.encode(keys)
		err := s.fetch(ctx, conn, all)
		if !isAboutValues(err) {
			return err
		}
		if err := s.dropUnfit(ctx, conn, all); err != nil {
			return err
		}
		return s.fetch(ctx, conn, all)
	})
	if err != nil {
		return nil, fmt.Errorf("looking up rows of %s: %w", s.Table, err)
	}
	answers := make([]answer[R], len(keys))
	for i, key := range all {
		rows, err := s.decoder.Decode(key.rows)
		answers[i] = answer[R]{rows, err}
		if err == nil && (len(key.rows) > 0 || !s.SkipMisses) {
			s.Cache.Put(keys[i], rows, key.bytes)
		}
	}
	return answers, nil
}

func (s *search[K, R]) encode(keys []K) []*sought {
	all, row := make([]*sought, len(keys)), NewRow(s.table)
	for i, key := range keys {
		all[i] = new(sought)
		row.Reset()
		if err := s.encoder.Encode(key, row); err != nil {
			s.warnOfUnfit(err)
			continue
		}
		for _, at := range s.encoder.Columns {
			all[i].parts = append(all[i].parts, bytes.Clone(row.Text(at)))
			all[i].bytes += len(row.Text(at))
		}
	}
	return all
}

// arrays returns a statement's values: for each part of the key, an array with that part of all keys.
func (s *search[K, R]) arrays(keys []*sought) [][]byte {
	arrays := make([][]byte, len(s.encoder.Columns))
	for i := range arrays {
		array := []byte("{")
		for _, key := range keys {
			var part []byte
			if key.parts != nil {
				part = key.parts[i]
			}
			array = AppendElement(array, part)
		}
		arrays[i] = append(array, '}')
	}
	return arrays
}

func (s *search[K, R]) fetch(ctx context.Context, conn *Conn, keys []*sought) error {
	const valueBytes = 24
	for _, key := range keys {
		key.rows = nil
	}
	result := conn.ExecParams(ctx, s.query, s.arrays(keys), nil, nil, nil)
	for result.NextRow() {
		key, texts := keys[number(string(result.Values()[0]))-1], slices.Clone(result.Values()[1:])
		for i, text := range texts {
			texts[i] = bytes.Clone(text)
			key.bytes += valueBytes + len(text)
		}
		key.rows = append(key.rows, texts)
	}
	_, err := result.Close()
	return err
}

// isAboutValues reports whether the server could not convert or compute a value.
func isAboutValues(err error) bool { return strings.HasPrefix(Code(err), "22") }

// dropUnfit finds the keys that are no values of their columns' types, by halving. They equal no row.
func (s *search[K, R]) dropUnfit(ctx context.Context, conn *Conn, keys []*sought) error {
	_, err := conn.ExecParams(ctx, s.cast, s.arrays(keys), nil, nil, nil).Close()
	switch {
	case !isAboutValues(err):
		return err
	case len(keys) == 1:
		keys[0].parts = nil
		s.warnOfUnfit(err)
		return nil
	}
	if err := s.dropUnfit(ctx, conn, keys[:len(keys)/2]); err != nil {
		return err
	}
	return s.dropUnfit(ctx, conn, keys[len(keys)/2:])
}

func (s *search[K, R]) warnOfUnfit(cause error) {
	warning.Once("KeyDoesNotFit", s.Table,
		"A key does not fit its column of the table %v, so it finds no row: %.200v.", s.table, cause)
}
