package pipelinespec

import "slices"

// Pipeline is a job written in YAML: records flow from sources through steps to sinks.
type Pipeline struct {
	// Sources read records.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Sources []PipelineSource `json:"sources"`
	// Steps change records. Each reads the one before it, unless it has `from`.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Steps []PipelineStep `json:"steps,omitempty"`
	// Sinks write records. Each reads the last step, unless it has `from`.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Sinks []PipelineSink `json:"sinks"`
}

// Expression is written in the expr language (https://expr-lang.org). A bare name is a field
// of the record, and nulls behave as in SQL.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=8192
type Expression string

// StepName names a source, step or sink, and identifies its state across upgrades.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9_-]*$`
type StepName string

// StreamName is the name of a source or step. With .late or .errors after it, it stands for
// that one's late or bad records.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=70
type StreamName string

// PipelineSecretRef names a Secret in the job's namespace.
type PipelineSecretRef struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}`
	Name string `json:"name"`
}

// SecretNames lists the Secrets that the pipeline reads, in order and each once.
func (p *Pipeline) SecretNames() []string {
	if p == nil {
		return nil
	}
	var refs []*PipelineSecretRef
	for _, source := range p.Sources {
		if source.File != nil {
			refs = append(refs, source.File.CredentialsSecretRef)
		}
		if source.Kafka != nil {
			refs = append(refs, source.Kafka.secretRefs()...)
			refs = append(refs, source.Kafka.Registry.secretRefs()...)
		}
	}
	for _, sink := range p.Sinks {
		if sink.File != nil {
			refs = append(refs, sink.File.CredentialsSecretRef)
		}
		if sink.Kafka != nil {
			refs = append(refs, sink.Kafka.secretRefs()...)
			refs = append(refs, sink.Kafka.Registry.secretRefs()...)
		}
	}
	var names []string
	for _, ref := range refs {
		if ref != nil {
			names = append(names, ref.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
