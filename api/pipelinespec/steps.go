package pipelinespec

// PipelineStep does one thing to records.
// +kubebuilder:validation:XValidation:rule="(has(self.filter)?1:0)+(has(self.map)?1:0)+(has(self.unnest)?1:0)+(has(self.aggregate)?1:0)+(has(self.dedupe)?1:0)+(has(self.join)?1:0)+(has(self.lookup)?1:0)+(has(self.topN)?1:0)+(has(self.call)?1:0)==1",message="set exactly one of filter, map, unnest, aggregate, dedupe, join, lookup, topN and call"
type PipelineStep struct {
	// Name is how other steps refer to this one. It identifies the step's state across upgrades.
	Name StepName `json:"name"`
	// From names the sources and steps to read, which are merged. The default is the step before.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	From []StreamName `json:"from,omitempty"`
	// Filter keeps the records for which it is true.
	// +optional
	Filter Expression `json:"filter,omitempty"`
	// Map sets, keeps and drops fields.
	// +optional
	Map *MapStep `json:"map,omitempty"`
	// Unnest gives one record per element of an array.
	// +optional
	Unnest *UnnestStep `json:"unnest,omitempty"`
	// Aggregate sums up records by key and window.
	// +optional
	Aggregate *AggregateStep `json:"aggregate,omitempty"`
	// Dedupe keeps the first record of each key.
	// +optional
	Dedupe *DedupeStep `json:"dedupe,omitempty"`
	// Join pairs records with those of another stream or table.
	// +optional
	Join *JoinStep `json:"join,omitempty"`
	// Lookup adds the latest row with the same key from a table.
	// +optional
	Lookup *LookupStep `json:"lookup,omitempty"`
	// TopN keeps the largest records of each key.
	// +optional
	TopN *TopNStep `json:"topN,omitempty"`
	// Call asks an HTTP service about each record, and adds the reply.
	// +optional
	Call *CallStep `json:"call,omitempty"`
}

// MapStep applies set first, and then keep or drop.
// +kubebuilder:validation:XValidation:rule="!(has(self.keep) && has(self.drop))",message="set keep or drop, not both"
type MapStep struct {
	// Set gives fields new values. Every expression sees the record as it came in.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Set map[string]Expression `json:"set,omitempty"`
	// Order lists names from set in the order in which new fields are added. The rest follow by name.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Order []string `json:"order,omitempty"`
	// Keep lists the only fields to pass on, in their order. One that is missing becomes null.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Keep []string `json:"keep,omitempty"`
	// Drop lists fields to remove.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Drop []string `json:"drop,omitempty"`
}

// UnnestStep gives one record per element of an array.
type UnnestStep struct {
	// Field holds the array. Dots reach into objects.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Field string `json:"field"`
	// As names the field that gets the element. The default is the last name in field.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	As string `json:"as,omitempty"`
	// KeepEmpty passes on a record whose array is empty or null, with a null element.
	// +optional
	KeepEmpty bool `json:"keepEmpty,omitempty"`
}

// DedupeStep keeps the first record of each key.
type DedupeStep struct {
	// Key says which records count as the same.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Key []Expression `json:"key"`
	// TTL forgets a key this long after the record that was kept. By default it is never forgotten.
	// +optional
	TTL Duration `json:"ttl,omitempty"`
}

// JoinKeys says which records of two streams belong together. A null key matches nothing.
type JoinKeys struct {
	// With names the other stream. Its record appears in the result under that name.
	With StreamName `json:"with"`
	// Key is computed from this step's own records.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Key []Expression `json:"key"`
	// WithKey is computed from the other stream's records. The default is key.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	WithKey []Expression `json:"withKey,omitempty"`
}

// JoinStep gives one record for each pair with equal keys.
type JoinStep struct {
	JoinKeys `json:",inline"`
	// Within is the most that the two event times may differ, either way. Without it both sides are kept,
	// and the result follows their changes.
	// +optional
	Within Duration `json:"within,omitempty"`
	// TTL forgets a record this long after it came, in a join without within. By default it is kept until it is deleted.
	// +optional
	TTL Duration `json:"ttl,omitempty"`
	// Type is Inner (the default). Left also passes on this step's records that have no partner,
	// Right those of the other stream, and Full both.
	// +kubebuilder:validation:Enum=Inner;Left;Right;Full
	// +optional
	Type string `json:"type,omitempty"`
}

// LookupStep adds to each record the latest row with its key from the source named in with.
// It waits for that source's initial content.
type LookupStep struct {
	JoinKeys `json:",inline"`
	// Postgres asks a database in place of a source. Then with only names the field that gets the row,
	// and withKey names the table's columns.
	// +optional
	Postgres *PostgresLookup `json:"postgres,omitempty"`
	// AsOf, set to EventTime, takes the version of the row that held at the record's time, and waits for the watermark.
	// +kubebuilder:validation:Enum=EventTime
	// +optional
	AsOf string `json:"asOf,omitempty"`
	// Type is Left (the default), which passes on a record that found no row, or Inner, which does not.
	// +kubebuilder:validation:Enum=Inner;Left
	// +optional
	Type string `json:"type,omitempty"`
}
