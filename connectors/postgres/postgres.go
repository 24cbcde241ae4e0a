// Package postgres reads and writes the tables of a PostgreSQL database.
//
// Names are quoted and values are bound, so neither is ever read as SQL. No error holds a password.
package postgres

import "github.com/weirstream/weir/internal/pg"

// Database says where a database is, and how to log in.
type Database struct {
	// URL is postgres://user:password@host:5432/database, with any of libpq's parameters, such as sslmode.
	// JDBC's form, jdbc:postgresql://host:5432/database, is taken too.
	URL string
	// User and Password take the place of those in the URL, and need no escaping.
	User, Password string
}

// String names the database without its login.
func (d Database) String() string { return pg.Database(d).String() }
