// Package pipelinespec defines the parts of a StreamJob that its workers read: the pipeline and the variables.
//
// They stand apart so that the stock worker links none of Kubernetes' object types. Programs use them under the same
// names from package v1alpha1, whose rules hold here too.
//
// +kubebuilder:object:generate=true
package pipelinespec
