package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	formatVersion = 2
	mainBranch    = "main"
)

// metadata is what a writer needs to know of a table.
type metadata struct {
	FormatVersion int                       `json:"format-version"`
	UUID          string                    `json:"table-uuid"`
	Location      string                    `json:"location"`
	LastSequence  int64                     `json:"last-sequence-number"`
	LastUpdated   int64                     `json:"last-updated-ms"`
	SchemaID      int                       `json:"current-schema-id"`
	Schemas       []Schema                  `json:"schemas"`
	SpecID        int                       `json:"default-spec-id"`
	Specs         []spec                    `json:"partition-specs"`
	Properties    map[string]string         `json:"properties"`
	SnapshotID    int64                     `json:"current-snapshot-id"`
	Snapshots     []snapshot                `json:"snapshots"`
	Refs          map[string]map[string]any `json:"refs"`
}

type snapshot struct {
	ID           int64             `json:"snapshot-id"`
	ParentID     *int64            `json:"parent-snapshot-id,omitempty"`
	Sequence     int64             `json:"sequence-number"`
	Timestamp    int64             `json:"timestamp-ms"`
	ManifestList string            `json:"manifest-list"`
	Summary      map[string]string `json:"summary"`
	SchemaID     int               `json:"schema-id"`
}

// current returns the snapshot that readers see, or nil.
func (m *metadata) current() *snapshot {
	if at := slices.IndexFunc(m.Snapshots, func(s snapshot) bool { return s.ID == m.SnapshotID }); at >= 0 {
		return &m.Snapshots[at]
	}
	return nil
}

func (m *metadata) schema(id int) (Schema, error) {
	if at := slices.IndexFunc(m.Schemas, func(s Schema) bool { return s.ID == id }); at >= 0 {
		return m.Schemas[at], nil
	}
	return Schema{}, fmt.Errorf("the table no longer has its schema %d", id)
}

// A layout says how rows go into files.
type layout struct {
	schema       Schema
	spec         spec
	partitioners []partitioner
}

func (m *metadata) layout(schemaID, specID int) (l layout, err error) {
	l.schema, err = m.schema(schemaID)
	if err != nil {
		return l, err
	}
	at := slices.IndexFunc(m.Specs, func(s spec) bool { return s.ID == specID })
	if at < 0 {
		return l, fmt.Errorf("the table no longer has its partition spec %d", specID)
	}
	l.spec = m.Specs[at]
	l.partitioners, err = l.spec.bind(l.schema.Fields)
	return l, err
}

// folder returns where files of a kind go, which is "data" or "metadata".
func (m *metadata) folder(kind string) string {
	otherwise := strings.TrimSuffix(m.Location, "/") + "/" + kind
	return strings.TrimSuffix(cmp.Or(m.Properties["write."+kind+".path"], otherwise), "/") + "/"
}

// number returns a property that is a positive number.
func (m *metadata) number(property string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(m.Properties[property], 10, 64); err == nil && n > 0 {
		return n
	}
	return otherwise
}

// A change is a request to update a table. The catalog applies all of it if all requirements hold, and else nothing.
type change struct {
	Requirements []map[string]any `json:"requirements"`
	Updates      []map[string]any `json:"updates"`
}

// change starts one that holds only while the table has the same current snapshot.
func (m *metadata) change() *change {
	var currentID *int64
	if s := m.current(); s != nil {
		currentID = &s.ID
	}
	return &change{Requirements: []map[string]any{
		{"type": "assert-table-uuid", "uuid": m.UUID},
		{"type": "assert-ref-snapshot-id", "ref": mainBranch, "snapshot-id": currentID},
	}}
}

func (c *change) setProperties(properties map[string]string) {
	c.Updates = append(c.Updates, map[string]any{"action": "set-properties", "updates": properties})
}

// addSnapshot makes a snapshot the current one. The main branch keeps the settings of its ref, such as retention.
func (c *change) addSnapshot(s snapshot, ref map[string]any) {
	setRef := map[string]any{"action": "set-snapshot-ref", "ref-name": mainBranch, "type": "branch", "snapshot-id": s.ID}
	for _, setting := range []string{"min-snapshots-to-keep", "max-snapshot-age-ms", "max-ref-age-ms"} {
		if value, set := ref[setting].(float64); set {
			setRef[setting] = int64(value)
		}
	}
	c.Updates = append(c.Updates, map[string]any{"action": "add-snapshot", "snapshot": s}, setRef)
}

func (c *change) addSpec(s spec) {
	c.Updates = append(c.Updates, map[string]any{"action": "add-spec", "spec": s})
}
