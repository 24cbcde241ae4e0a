package pipelinespec

// KafkaConnection says how to reach a Kafka cluster.
type KafkaConnection struct {
	// Brokers lists host:port addresses to start from.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Brokers []string `json:"brokers"`
	// TLS encrypts the connection. `tls: {}` trusts the system's authorities.
	// +optional
	TLS *KafkaTLS `json:"tls,omitempty"`
	// SASL logs in with a password, an OAuth token or an AWS identity.
	// +optional
	SASL *KafkaSASL `json:"sasl,omitempty"`
}

// KafkaTLS configures TLS to the brokers.
type KafkaTLS struct {
	// SecretRef names a Secret with ca.crt, or with tls.crt and tls.key for a client certificate, or with all three.
	// +optional
	SecretRef *PipelineSecretRef `json:"secretRef,omitempty"`
	// ServerName is the name in the brokers' certificates, where it differs from their address.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServerName string `json:"serverName,omitempty"`
}

// KafkaSASL configures the login to the brokers.
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) || self.mechanism == 'AWS_MSK_IAM'",message="this mechanism needs secretRef"
type KafkaSASL struct {
	// Mechanism is PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
	// +kubebuilder:validation:Enum=PLAIN;SCRAM-SHA-256;SCRAM-SHA-512;OAUTHBEARER;AWS_MSK_IAM
	Mechanism string `json:"mechanism"`
	// SecretRef names a Secret with username and password. For OAUTHBEARER it has clientID and clientSecret, or a token
	// if there is no oauth.tokenURL. For AWS_MSK_IAM it has AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and may be
	// left out to use the pod's role.
	// +optional
	SecretRef PipelineSecretRef `json:"secretRef,omitzero"`
	// OAuth configures OAUTHBEARER.
	// +optional
	OAuth *KafkaOAuth `json:"oauth,omitempty"`
}

// KafkaOAuth says where the tokens for OAUTHBEARER come from.
type KafkaOAuth struct {
	// TokenURL is the endpoint that gives tokens for the Secret's clientID and clientSecret.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	TokenURL string `json:"tokenURL,omitempty"`
	// Scopes lists the scopes to ask for.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Scopes []string `json:"scopes,omitempty"`
	// TLS configures the connection to tokenURL. By default it trusts the system's authorities.
	// +optional
	TLS *KafkaTLS `json:"tls,omitempty"`
	// Extensions go to the brokers with the token, such as logicalCluster and identityPoolId for Confluent Cloud.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Extensions map[string]string `json:"extensions,omitempty"`
}

func (c *KafkaConnection) secretRefs() (refs []*PipelineSecretRef) {
	if c.TLS != nil {
		refs = append(refs, c.TLS.SecretRef)
	}
	if c.SASL == nil {
		return refs
	}
	if c.SASL.SecretRef.Name != "" {
		refs = append(refs, &c.SASL.SecretRef)
	}
	if oauth := c.SASL.OAuth; oauth != nil && oauth.TLS != nil {
		refs = append(refs, oauth.TLS.SecretRef)
	}
	return refs
}

// KafkaSource reads committed messages.
// +kubebuilder:validation:XValidation:rule="has(self.topics) != has(self.topicPattern)",message="set exactly one of topics and topicPattern"
type KafkaSource struct {
	KafkaConnection `json:",inline"`
	KafkaFormats    `json:",inline"`
	// Topics lists the topics to read.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Topics []string `json:"topics,omitempty"`
	// TopicPattern is a regular expression. Every topic whose whole name matches is read, also those that appear later.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	TopicPattern string `json:"topicPattern,omitempty"`
	// Group is the consumer group that checkpointed offsets are committed to, for lag monitors.
	// +kubebuilder:validation:MaxLength=249
	// +optional
	Group string `json:"group,omitempty"`
	// StartFrom is where a job without state starts: Earliest (the default), Latest, Committed or an RFC 3339 time.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	StartFrom string `json:"startFrom,omitempty"`
	// StopAt makes the source end: at Latest, as of the job's first start, or at an RFC 3339 time.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	StopAt string `json:"stopAt,omitempty"`
	// Metadata adds fields to each record. It maps a field's name to key, keyBase64, timestamp, headers, headerList,
	// topic, partition, offset or tombstone.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Metadata map[string]string `json:"metadata,omitempty"`
	// Tombstones says what becomes of a message without a value, unless the source is a table. Reject (the default)
	// makes it a bad record, Skip passes over it, and Keep gives a record with only the fields of metadata.
	// +kubebuilder:validation:Enum=Reject;Skip;Keep
	// +optional
	Tombstones string `json:"tombstones,omitempty"`
	// DiscoverEvery is the time between looks for new partitions and topics. The default is 10s.
	// +optional
	DiscoverEvery Duration `json:"discoverEvery,omitempty"`
	// ReadUncommitted also reads the messages of open and aborted transactions.
	// +optional
	ReadUncommitted bool `json:"readUncommitted,omitempty"`
	// SkipDeleted goes on from a partition's first message when retention has deleted unread ones.
	// By default that fails the job.
	// +optional
	SkipDeleted bool `json:"skipDeleted,omitempty"`
}

// KafkaSink writes each record as a message.
type KafkaSink struct {
	KafkaConnection `json:",inline"`
	KafkaFormats    `json:",inline"`
	// Topic is the topic to write to.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=249
	Topic string `json:"topic"`
	// Key gives the message's key: text as it is, {"$base64": text} as bytes, anything else as JSON, and none for null.
	// +optional
	Key Expression `json:"key,omitempty"`
	// Value gives the message's value, in the forms of key. Null makes a tombstone. The default is the record.
	// +optional
	Value Expression `json:"value,omitempty"`
	// Headers gives each header's value, in the forms of key. Null leaves a header out, and {"$repeated": values} repeats it.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Headers map[string]Expression `json:"headers,omitempty"`
	// HeaderList gives headers as an array of {key, value}, as a source's headerList has them. They precede those of headers.
	// +optional
	HeaderList Expression `json:"headerList,omitempty"`
	// Timestamp gives the message's time, such as eventTime(). The default is the time of writing.
	// +optional
	Timestamp Expression `json:"timestamp,omitempty"`
	// Delivery is ExactlyOnce (the default), which shows messages at each checkpoint, or
	// AtLeastOnce, which shows them at once and may repeat some after a failure.
	// +kubebuilder:validation:Enum=ExactlyOnce;AtLeastOnce
	// +optional
	Delivery string `json:"delivery,omitempty"`
	// TransactionTimeout is how long the brokers keep an uncommitted transaction. It must outlast an outage of the job.
	// +optional
	TransactionTimeout Duration `json:"transactionTimeout,omitempty"`
	// TransactionalIDPrefix starts every transactional id, for brokers that grant access by prefix.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	TransactionalIDPrefix string `json:"transactionalIDPrefix,omitempty"`
	// AcceptLostTransactions lets the job go on without the messages of transactions that can no
	// longer be committed. The error that reports them gives the value to put here.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	AcceptLostTransactions []string `json:"acceptLostTransactions,omitempty"`
}
