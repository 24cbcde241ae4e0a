// Package v1alpha1 defines Weir's custom resources, StreamJob and Savepoint.
//
// Fields may be added but never renamed, and an unset field always means what it meant before.
// The types are plain data: copy one with DeepCopy before sharing it between goroutines.
//
// +kubebuilder:object:generate=true
// +groupName=weirstream.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate controller-gen object crd paths=../... output:crd:dir=../../config/crd

// Kubernetes's pattern for a quantity lets through exponents that its parser refuses (1e1.5) or takes
// hours over (1e-999999999). One such job would keep the operator from reading any, so allow two digits.
//go:generate perl -pi -e s/\[eE\].*(?=\)\)\?\x24)/[eE][-+]?[0-9]{1,2}/ ../../config/crd/weirstream.io_streamjobs.yaml
//go:generate go run ../../hack/crdref ../../config/crd ../../docs/crd-reference.md

// GroupVersion is the API group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "weirstream.io", Version: "v1alpha1"}

// JobLabel holds a StreamJob's name on its worker pods and on the Savepoints that it makes.
const JobLabel = "weirstream.io/job"

// UpdatesAnnotation, with the value "manual", keeps a StreamJob out of the operator's paced rollout.
const UpdatesAnnotation = "weirstream.io/updates"

// AddToScheme registers the types with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &StreamJob{}, &StreamJobList{}, &Savepoint{}, &SavepointList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// StorageURL is a place in storage, such as s3://bucket/folder, az://container/folder, gs://bucket/folder,
// hdfs://host:port/folder or file:///mnt/shared/folder.
// +kubebuilder:validation:MaxLength=1024
// +kubebuilder:validation:XValidation:rule="self.matches('^(s3://[^/@]+(/.*)?|file:///.+|memory://.*)$') || self.matches('^(az|gs|hdfs)://[^/@?]+(/.*)?$')",message="must be s3://bucket/folder, az://container/folder, gs://bucket/folder, hdfs://host:port/folder, file:///folder or memory://, with no credentials in it"
type StorageURL string
