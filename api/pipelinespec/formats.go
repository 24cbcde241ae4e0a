package pipelinespec

// KafkaFormats says how the keys and values of messages are written.
type KafkaFormats struct {
	// Format is that of the values: JSON (the default), Avro, Protobuf, or Raw, which is the one field `value`.
	// +kubebuilder:validation:Enum=JSON;Avro;Protobuf;Raw
	// +optional
	Format string `json:"format,omitempty"`
	// Schema is the Avro schema of the values, or the text of their .proto file. With a registry it is optional.
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	Schema string `json:"schema,omitempty"`
	// Message names the Protobuf message of the values. The default is the first in the schema.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
	// KeyFormat is that of the keys. By default they are text or JSON, but they have the format of the values if
	// keySchema is set, and in a sink that makes them from its primaryKey and writes Avro with a registry.
	// +kubebuilder:validation:Enum=JSON;Avro;Protobuf;Raw
	// +optional
	KeyFormat string `json:"keyFormat,omitempty"`
	// KeySchema is like schema, for the keys.
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	KeySchema string `json:"keySchema,omitempty"`
	// KeyMessage is like message, for the keys.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	KeyMessage string `json:"keyMessage,omitempty"`
	// Registry holds the schemas. With it, Avro and Protobuf start with their schema's id, as Confluent frames them.
	// +optional
	Registry *SchemaRegistry `json:"registry,omitempty"`
}

// SchemaRegistry says how to reach a registry that speaks Confluent's protocol, and how a sink uses it.
type SchemaRegistry struct {
	// URL starts with http:// or https://. Several, with commas between them, are tried in turn.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`
	// SecretRef names a Secret with username and password, or with a bearer token under the key token.
	// +optional
	SecretRef *PipelineSecretRef `json:"secretRef,omitempty"`
	// TLS configures https. By default it trusts the system's authorities.
	// +optional
	TLS *KafkaTLS `json:"tls,omitempty"`
	// SubjectNaming names a sink's subjects: Topic (the default) gives orders-value and orders-key,
	// Record gives shop.Order, and TopicAndRecord gives orders-shop.Order.
	// +kubebuilder:validation:Enum=Topic;Record;TopicAndRecord
	// +optional
	SubjectNaming string `json:"subjectNaming,omitempty"`
	// Subject is the subject of a sink's values, whatever subjectNaming says.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Subject string `json:"subject,omitempty"`
	// KeySubject is the subject of a sink's keys, whatever subjectNaming says.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	KeySubject string `json:"keySubject,omitempty"`
	// ReadOnly keeps a sink from registering schemas, so its own must be there already.
	// +optional
	ReadOnly bool `json:"readOnly,omitempty"`
}

func (r *SchemaRegistry) secretRefs() []*PipelineSecretRef {
	switch {
	case r == nil:
		return nil
	case r.TLS == nil:
		return []*PipelineSecretRef{r.SecretRef}
	}
	return []*PipelineSecretRef{r.SecretRef, r.TLS.SecretRef}
}
