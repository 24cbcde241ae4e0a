package pipelinespec

// IcebergSink writes each field to the column of that name in an Apache Iceberg table. It appends rows or,
// with the sink's primaryKey, upserts and deletes them.
type IcebergSink struct {
	// Catalog is the REST catalog that has the table.
	Catalog IcebergCatalog `json:"catalog"`
	// Table is a name with its namespace, such as shop.orders.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Table string `json:"table"`
	// Schema lists the fields to write, in SQL's types, as in "id BIGINT, total DECIMAL(10, 2)". By default all are written.
	// +kubebuilder:validation:MaxLength=16384
	// +optional
	Schema string `json:"schema,omitempty"`
	// Create makes the table, and its namespace, if there is none. It needs a schema unless all fields' types are known.
	// +optional
	Create bool `json:"create,omitempty"`
	// PartitionBy partitions a table that the sink creates. Each is a column, year(ts), month(ts), day(ts), hour(ts),
	// bucket(16, id) or truncate(4, name).
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	// +optional
	PartitionBy []string `json:"partitionBy,omitempty"`
	// Properties are those of a table that the sink creates.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Properties map[string]string `json:"properties,omitempty"`
	// CommitInterval is rounded to a number of checkpoints, which then share a snapshot and its files.
	// By default each checkpoint with rows makes a snapshot.
	// +optional
	CommitInterval Duration `json:"commitInterval,omitempty"`
	// S3 says how to reach the table's files. What it leaves out comes from the catalog, or else from the environment.
	// +optional
	S3 *IcebergS3 `json:"s3,omitempty"`
}

// IcebergCatalog says how to reach a REST catalog.
type IcebergCatalog struct {
	// URL is the catalog's, without /v1, such as http://catalog:8181.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`
	// Warehouse names one of the catalog's warehouses.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Warehouse string `json:"warehouse,omitempty"`
	// SecretRef names a Secret with a token, or with clientID and clientSecret. Its ca.crt, if it has one, is trusted.
	// +optional
	SecretRef *PipelineSecretRef `json:"secretRef,omitempty"`
	// TokenURL gives tokens for clientID and clientSecret. The default is the catalog's /v1/oauth/tokens.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	TokenURL string `json:"tokenURL,omitempty"`
	// Scope is what tokens are asked for. The default is catalog.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Scope string `json:"scope,omitempty"`
	// Headers go with each request to the catalog.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Headers map[string]string `json:"headers,omitempty"`
}

// IcebergS3 says how to reach a table's files on S3.
type IcebergS3 struct {
	// Endpoint is the URL of the S3 service.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// Region is the bucket's region.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Region string `json:"region,omitempty"`
	// CredentialsSecretRef names a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
	// +optional
	CredentialsSecretRef *PipelineSecretRef `json:"credentialsSecretRef,omitempty"`
}
