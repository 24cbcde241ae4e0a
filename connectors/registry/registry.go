// Package registry says how to reach a schema registry that speaks Confluent's protocol.
// The formats in the packages avro and protobuf take its [Config].
package registry

import (
	"crypto/tls"

	"github.com/weirstream/weir/internal/confluent"
)

// Config says where a registry is, and under which subjects schemas are written. The zero Config is no registry.
type Config struct {
	// URL starts with http:// or https://. Several, with commas between them, are tried in turn.
	URL string
	// Username and Password log in with HTTP's basic authentication, and Token with a bearer token.
	Username, Password, Token string
	// TLS configures https. By default it trusts the system's authorities.
	TLS *tls.Config

	// Subject, if set, is the one subject that is written to. Otherwise Naming chooses it.
	Subject string
	Naming  Naming
	// ReadOnly registers nothing, so a schema that is written must be under its subject already.
	ReadOnly bool
}

// Validate returns what is wrong with the settings, as the formats also do. It does no I/O.
func (c Config) Validate() error { return confluent.Config(c).Validate() }

// Naming is a way to name the subject of a schema that is written.
type Naming = confluent.Naming

// The ways of Confluent's serializers.
const (
	// ByTopic, the default, gives orders-value and orders-key.
	ByTopic = confluent.ByTopic
	// ByRecord gives the full name of the record or message, such as shop.Order.
	ByRecord = confluent.ByRecord
	// ByTopicAndRecord gives orders-shop.Order.
	ByTopicAndRecord = confluent.ByTopicAndRecord
)
