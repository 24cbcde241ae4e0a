// Package confluent is the client of schema registries that speak Confluent's protocol.
//
// Whatever is no answer about a schema, such as an outage or a refused login, is a [retry.Passing] error, so that it
// never makes a record bad. All here is safe for concurrent use.
package confluent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/internal/web"
)

// Naming is a way to name subjects.
type Naming string

// The ways of Confluent's serializers.
const (
	ByTopic          Naming = "Topic"
	ByRecord         Naming = "Record"
	ByTopicAndRecord Naming = "TopicAndRecord"
)

// Config has the fields of the public registry.Config, which explains them.
type Config struct {
	URL                       string
	Username, Password, Token string
	TLS                       *tls.Config
	Subject                   string
	Naming                    Naming
	ReadOnly                  bool
}

const requestTimeout = 10 * time.Second

// A Client reads and registers schemas of one type.
type Client struct {
	Config
	kind sr.SchemaType
	api  *sr.Client
}

// New does no I/O. It returns nil for the zero Config.
func New(cfg Config, kind sr.SchemaType) (*Client, error) {
	if cfg == (Config{}) {
		return nil, nil
	}
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	options := []sr.ClientOpt{
		sr.URLs(cfg.addresses()...), sr.UserAgent("weir"), sr.BearerToken(cfg.Token),
		sr.HTTPClient(&http.Client{Timeout: requestTimeout, Transport: &http.Transport{
			// Requests are rare, and nothing closes a client.
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: cfg.TLS, DisableKeepAlives: true,
		}}),
	}
	if cfg.Username != "" {
		options = append(options, sr.BasicAuth(cfg.Username, cfg.Password))
	}
	api, err := sr.NewClient(options...)
	return &Client{cfg, kind, api}, err
}

func (cfg Config) addresses() []string {
	return strings.Split(strings.ReplaceAll(cfg.URL, " ", ""), ",")
}

// Validate returns what is wrong with the settings.
func (cfg Config) Validate() error {
	if cfg == (Config{}) {
		return nil
	}
	for _, address := range cfg.addresses() {
		u, ok := web.ParseAddress(address)
		if !ok {
			return errors.New("the registry's URL must be like http://registry:8081 or https://registry")
		}
		if cfg.TLS != nil && u.Scheme == "http" {
			return errors.New("the registry has settings for TLS, so its URL must start with https://")
		}
	}
	if cfg.Username != "" && cfg.Token != "" {
		return errors.New("the registry takes a username or a token, but not both")
	}
	if !slices.Contains([]Naming{"", ByTopic, ByRecord, ByTopicAndRecord}, cfg.Naming) {
		return fmt.Errorf("subjects are named by Topic, Record or TopicAndRecord, not by %q", cfg.Naming)
	}
	return nil
}

// NamesByRecord reports whether a subject cannot be told without the schema.
func (c *Client) NamesByRecord() bool {
	return c.Subject == "" && (c.Naming == ByRecord || c.Naming == ByTopicAndRecord)
}

// SubjectOf returns the subject of a topic's keys or values, which are records with that full name.
func (c *Client) SubjectOf(topic string, key bool, record string) string {
	switch {
	case c.Subject != "":
		return c.Subject
	case c.Naming == ByRecord:
		return record
	case c.Naming == ByTopicAndRecord:
		return topic + "-" + record
	case key:
		return topic + "-key"
	}
	return topic + "-value"
}

// ErrAbsent is the registry's answer that it has no such schema, and ErrIncompatible that it will not take one.
var (
	ErrAbsent       = errors.New("the registry has no such schema")
	ErrIncompatible = errors.New("the schema is not compatible with the earlier ones of its subject")
)

// explain tells the registry's answers from its failures. A 404 without its code is from a wrong URL or a proxy.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
		absent := []int{sr.ErrSubjectNotFound.Code, sr.ErrVersionNotFound.Code, sr.ErrSchemaNotFound.Code}
		switch status := answer.StatusCode; {
		case slices.Contains(absent, answer.ErrorCode):
			return ErrAbsent
		case status == http.StatusConflict:
			return fmt.Errorf("%w: %.500s", ErrIncompatible, answer.Error())
		case status == http.StatusUnprocessableEntity:
			return fmt.Errorf("the registry refuses it: %.500s", answer.Error())
		case status == http.StatusUnauthorized || status == http.StatusForbidden:
			err = fmt.Errorf("%s answers %d %s; check its credentials", answer.URL, status, http.StatusText(status))
		default:
			err = fmt.Errorf("%s answers %d: %.200q", answer.URL, status, answer.Error())
		}
	}
	warning.Once("RegistryFailing", "", "The schema registry fails, and is tried again: %v.", err)
	return retry.Passing{Err: fmt.Errorf("the schema registry fails: %w", err)}
}

// A Schema is one in the registry.
type Schema struct {
	ID   int
	Text string
	// Imports has all the schemas that it refers to, each after those that it needs.
	Imports []Import
}

// An Import is a schema under the name by which another refers to it.
type Import struct{ Name, Text string }

var kindNames = map[sr.SchemaType]string{sr.TypeAvro: "Avro", sr.TypeProtobuf: "Protobuf", sr.TypeJSON: "JSON Schema"}

// ByID returns the schema that a message names.
func (c *Client) ByID(id int) (Schema, error) {
	found, err := c.api.SchemaByID(context.Background(), id)
	err = explain(err)
	switch {
	case errors.Is(err, ErrAbsent):
		return Schema{}, fmt.Errorf("the registry has no schema with the id %d; was the message written with another?", id)
	case err != nil:
		return Schema{}, fmt.Errorf("schema %d: %w", id, err)
	}
	return c.complete(id, found)
}

// Latest returns a subject's last version, or [ErrAbsent].
func (c *Client) Latest(subject string) (Schema, error) { return c.version(subject, -1) }

// Earliest returns a subject's first version, or [ErrAbsent].
func (c *Client) Earliest(subject string) (Schema, error) {
	versions, err := c.api.SubjectVersions(context.Background(), subject)
	err = explain(err)
	if err == nil && len(versions) == 0 {
		err = ErrAbsent
	}
	if err != nil {
		return Schema{}, inSubject(subject, err)
	}
	return c.version(subject, slices.Min(versions))
}

func (c *Client) version(subject string, version int) (Schema, error) {
	found, err := c.api.SchemaByVersion(context.Background(), subject, version)
	if err != nil {
		return Schema{}, inSubject(subject, explain(err))
	}
	return c.complete(found.ID, found.Schema)
}

func inSubject(subject string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("subject %q: %w", subject, err)
}

func (c *Client) complete(id int, found sr.Schema) (Schema, error) {
	if found.Type != c.kind {
		return Schema{}, fmt.Errorf("schema %d is %s, but the format is %s", id, kindNames[found.Type], kindNames[c.kind])
	}
	s := Schema{ID: id, Text: found.Schema}
	return s, c.addImports(&s, found.References, map[string]bool{})
}

func (c *Client) addImports(s *Schema, references []sr.SchemaReference, seen map[string]bool) error {
	for _, ref := range references {
		if seen[ref.Name] {
			continue
		}
		seen[ref.Name] = true
		found, err := c.api.SchemaByVersion(sr.WithParams(context.Background(), sr.ShowDeleted), ref.Subject, ref.Version)
		if err != nil {
			return fmt.Errorf("schema %d refers to version %d of subject %q: %w", s.ID, ref.Version, ref.Subject, explain(err))
		}
		if err := c.addImports(s, found.References, seen); err != nil {
			return err
		}
		s.Imports = append(s.Imports, Import{ref.Name, found.Schema.Schema})
	}
	return nil
}

// Register returns a schema's id. Unless the client is read-only, it adds the schema to a subject that lacks it.
func (c *Client) Register(subject, text string, references ...sr.SchemaReference) (int, error) {
	schema := sr.Schema{Schema: text, Type: c.kind, References: references}
	if c.ReadOnly {
		found, err := c.lookUp(subject, schema)
		return found.ID, err
	}
	id, err := c.api.RegisterSchema(context.Background(), subject, schema, -1, -1)
	return id, inSubject(subject, explain(err))
}

// RegisterImport is like Register for a schema that others refer to. Its name is its subject.
func (c *Client) RegisterImport(name, text string, references ...sr.SchemaReference) (sr.SchemaReference, error) {
	if _, err := c.Register(name, text, references...); err != nil {
		return sr.SchemaReference{}, err
	}
	found, err := c.lookUp(name, sr.Schema{Schema: text, Type: c.kind, References: references})
	return sr.SchemaReference{Name: name, Subject: name, Version: found.Version}, err
}

func (c *Client) lookUp(subject string, schema sr.Schema) (sr.SubjectSchema, error) {
	found, err := c.api.LookupSchema(context.Background(), subject, schema)
	err = explain(err)
	if errors.Is(err, ErrAbsent) {
		err = fmt.Errorf("%w, and the job may not register it: %.1000s", err, schema.Schema)
	}
	return found, inSubject(subject, err)
}
