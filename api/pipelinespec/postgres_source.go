package pipelinespec

// PostgresSource reads a table, and then its changes from the database's log. A job's sources in one database
// share a replication slot, and so these settings.
type PostgresSource struct {
	PostgresTable `json:",inline"`
	// Slot names the replication slot, which is created if need be. By default its name is made of the job's.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Slot string `json:"slot,omitempty"`
	// Publication names the publication, to which the table is added if need be. By default it is named as the slot is.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Publication string `json:"publication,omitempty"`
	// Snapshot says when the table is copied. With Initial, the default, a job whose state is behind its slot is
	// refused. With WhenNeeded it copies its tables again, and emits the difference.
	// +kubebuilder:validation:Enum=Initial;WhenNeeded
	// +optional
	Snapshot string `json:"snapshot,omitempty"`
}
