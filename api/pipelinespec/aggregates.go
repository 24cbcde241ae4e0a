package pipelinespec

// Window groups records by event time. Windows include their start and exclude their end.
// +kubebuilder:validation:XValidation:rule="(has(self.tumbling)?1:0)+(has(self.sliding)?1:0)+(has(self.session)?1:0)==1",message="set exactly one of tumbling, sliding and session"
// +kubebuilder:validation:XValidation:rule="has(self.sliding) == has(self.every)",message="sliding and every go together"
type Window struct {
	// Tumbling is the length of windows that follow one another. It may also be whole weeks from Monday
	// or calendar months, such as 1w or 3mo.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=96
	// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}`
	// +optional
	Tumbling Duration `json:"tumbling,omitempty"`
	// Sliding is the length of windows that overlap, in the same units as tumbling.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=96
	// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}`
	// +optional
	Sliding Duration `json:"sliding,omitempty"`
	// Every is the time between the starts of two sliding windows, in the same units as tumbling.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=96
	// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}`
	// +optional
	Every Duration `json:"every,omitempty"`
	// Session is the pause that ends a session.
	// +optional
	Session Duration `json:"session,omitempty"`
	// MaxDuration ends a session this long after its first record, even without a pause.
	// +optional
	MaxDuration Duration `json:"maxDuration,omitempty"`
	// TimeZone aligns windows to that zone's clock, so that 1d runs from midnight to midnight there. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// Offset starts tumbling or sliding windows that much later, so that with 6h a day runs from 06:00 to 06:00.
	// +optional
	Offset Duration `json:"offset,omitempty"`
	// EmitEvery shows the result so far of each open window that has changed, this often by the clock.
	// It makes the result a table, whose field window_final says whether the window has ended.
	// +optional
	EmitEvery Duration `json:"emitEvery,omitempty"`
	// AllowedLateness keeps a window for this long after its end, and lets late records update its result.
	// It makes the result a table with window_final, as emitEvery does.
	// +optional
	AllowedLateness Duration `json:"allowedLateness,omitempty"`
}

// AggregateStep sums up records by key and window.
type AggregateStep struct {
	// Key groups the records. Without it they form one group.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Key []Expression `json:"key,omitempty"`
	// Window gives one result per key and window. Without it, each record gives its key's running result.
	// +optional
	Window *Window `json:"window,omitempty"`
	// Fields gives each result field: count(), count(x), sum(x), min(x), max(x), avg(x), first(x),
	// last(x), countDistinct(x), approxCountDistinct(x), percentile(x, 0.99), stddev(x), collect(x, limit),
	// or an expression over these.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=256
	Fields map[string]Expression `json:"fields"`
	// Order lists names from fields in the order in which they are written. The rest follow by name.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Order []string `json:"order,omitempty"`
	// Emit is for an aggregate without a window. With Running, each record adds a row with its key's result so far.
	// With Changes the result is a table, in which a key's new row replaces its old one.
	// The default is Changes if the input is a table, and otherwise Running.
	// +kubebuilder:validation:Enum=Running;Changes
	// +optional
	Emit string `json:"emit,omitempty"`
	// TTL forgets a running result this long after its key's last record. By default it is kept forever.
	// +optional
	TTL Duration `json:"ttl,omitempty"`
}

// TopNStep keeps the largest records of each key and window, and adds window_start, window_end and rank.
type TopNStep struct {
	// Key groups the records. Without it they form one group.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Key []Expression `json:"key,omitempty"`
	// Window says which records compete. Without it the result is a table of the current best, which gains only rank.
	// +optional
	Window Window `json:"window,omitzero"`
	// By gives the value to rank by, largest first. A record for which it is null is not ranked.
	By Expression `json:"by"`
	// Limit is the number of records to keep.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	Limit int32 `json:"limit"`
}
