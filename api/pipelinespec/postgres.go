package pipelinespec

// PostgresTable names a table of a PostgreSQL database, and says how to log in.
type PostgresTable struct {
	// URL is postgres://user:password@host:5432/database, with any of libpq's parameters, or JDBC's form.
	// Take it, or the password, from a variable that a Secret fills.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`
	// User takes the place of the one in the URL.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	User string `json:"user,omitempty"`
	// Password takes the place of the one in the URL, and needs no escaping.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Password string `json:"password,omitempty"`
	// Table is a name such as orders or shop.orders.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Table string `json:"table"`
}

// PostgresSink writes each field to the column of that name, in a table that exists. It appends rows or,
// with the sink's primaryKey, upserts and deletes them. Each checkpoint is one transaction.
type PostgresSink struct {
	PostgresTable `json:",inline"`
	// StagingSchema holds the rows that wait for their checkpoint, and the record of commits. The default is weir_sink.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	StagingSchema string `json:"stagingSchema,omitempty"`
}

// PostgresLookup asks a PostgreSQL table for the rows with each record's key, many keys at a time.
type PostgresLookup struct {
	PostgresTable `json:",inline"`
	// Cache lets records with equal keys share an answer, also the answer that there is no row.
	// +optional
	Cache *CallCache `json:"cache,omitempty"`
}
