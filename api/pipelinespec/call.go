package pipelinespec

// CallStep asks an HTTP service about each record, and adds the reply as a field. Records keep their order.
// A JSON reply becomes its value, any other text, and the status 404 null.
type CallStep struct {
	// URL gives the address, as in '"http://rates/v1/" + urlEncode(currency)'. Where it is null, so is the reply.
	URL Expression `json:"url"`
	// Method is GET by default, and POST if there is a body.
	// +kubebuilder:validation:MaxLength=96
	// +optional
	Method string `json:"method,omitempty"`
	// Headers gives each header's value. One that is null is left out.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Headers map[string]Expression `json:"headers,omitempty"`
	// Body is sent as it is if it is text, and otherwise as JSON.
	// +optional
	Body Expression `json:"body,omitempty"`
	// As names the field that gets the reply. The default is the step's name.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	As string `json:"as,omitempty"`
	// Concurrency is the most calls that one task has under way. The default is 128.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +optional
	Concurrency *int32 `json:"concurrency,omitempty"`
	// Timeout bounds each try. The default is 10s.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// Retries is how often a call is repeated after no reply, or the status 408, 429 or 5xx. The default is 3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	Retries *int32 `json:"retries,omitempty"`
	// Cache lets equal requests share a reply.
	// +optional
	Cache *CallCache `json:"cache,omitempty"`
}

// CallCache keeps replies in each worker's memory. It is not part of a checkpoint.
type CallCache struct {
	// TTL is how long a reply is used, by the clock.
	TTL Duration `json:"ttl"`
	// Size is the most replies that a worker keeps. The default is 10,000. They take at most 16 MiB.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000000
	// +optional
	Size *int32 `json:"size,omitempty"`
}
