package pg

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// spelling fixes the text form of values, whatever the server's defaults are.
const spelling = `SET client_encoding = 'UTF8'; SET DateStyle = 'ISO, YMD'; SET TimeZone = 'UTC';
SET IntervalStyle = 'iso_8601'; SET bytea_output = 'hex'; SET extra_float_digits = 3;
SET standard_conforming_strings = on`

// Conn is a session.
type Conn struct{ *pgconn.PgConn }

// Connect opens a session.
func (d Database) Connect(ctx context.Context) (*Conn, error) {
	config, err := d.Config()
	if err != nil {
		return nil, err
	}
	return d.ConnectWith(ctx, config)
}

// ConnectWith opens a session with a changed [Database.Config], such as one for replication.
func (d Database) ConnectWith(ctx context.Context, config *pgconn.Config) (*Conn, error) {
	opened, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
			err = refusal // The driver lists each try, with and without TLS.
		}
		return nil, fmt.Errorf("cannot connect to %v: %w", d, err)
	}
	conn := &Conn{opened}
	if err := conn.Run(ctx, spelling); err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot connect to %v: %w", d, err)
	}
	return conn, nil
}

// Close ends the session, and with it any transaction. A nil Conn has nothing to end.
func (c *Conn) Close() {
	if c == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.PgConn.Close(ctx) // The socket is closed whatever the server says.
}

// Run runs statements that take no values.
func (c *Conn) Run(ctx context.Context, statements string) error {
	return c.Exec(ctx, statements).Close()
}

// Query runs one statement with values for $1 and so on, and returns its rows, in which NULL is "".
// A session for replication cannot do that.
func (c *Conn) Query(ctx context.Context, statement string, values ...string) ([][]string, error) {
	bound := make([][]byte, len(values))
	for i, v := range values {
		bound[i] = []byte(v)
	}
	result := c.ExecParams(ctx, statement, bound, nil, nil, nil)
	var rows [][]string
	for result.NextRow() {
		var texts []string
		for _, v := range result.Values() {
			texts = append(texts, string(v))
		}
		rows = append(rows, texts)
	}
	_, err := result.Close()
	return rows, err
}

// Quote makes an identifier of any name, and a qualified one of several.
func Quote(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}

// Each spells a pattern for each name, with the quoted name in place of every %[1]s, and joins the results.
func Each(names []string, pattern, separator string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf(pattern, Quote(name))
	}
	return strings.Join(parts, separator)
}

// List returns the names quoted, with commas between them.
func List(names []string) string { return Each(names, "%s", ", ") }

// Code returns the SQLSTATE of an error that the server sent, and "" for any other.
func Code(err error) string {
	if sent, ok := errors.AsType[*pgconn.PgError](err); ok {
		return sent.Code
	}
	return ""
}

// MayPass reports whether trying again on a new connection may help, as it does after a restart or a deadlock.
func MayPass(err error) bool {
	switch code := Code(err); code {
	case "":
	case "40001", "40P01", "53300", "57P01", "57P02", "57P03", "57P05", "25P03":
		return true
	default:
		return strings.HasPrefix(code, "08") && code != "08P01"
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	_, ofNetwork := errors.AsType[net.Error](err)
	closed := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	return ofNetwork || closed
}
