package podspec

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/objstore"
)

func reachStorage(pod *corev1.PodTemplateSpec, storage v1alpha1.StorageSpec) {
	env := &pod.Spec.Containers[0].Env
	set := func(name, value string) {
		if value != "" {
			*env = append(*env, corev1.EnvVar{Name: name, Value: literal(value)})
		}
	}
	onS3, variables := objstore.KindOf(string(storage.URL)) == "s3", objstore.VariablesOf(string(storage.URL))
	set(variables.Endpoint, storage.Endpoint)
	set("AWS_REGION", storage.Region)
	switch ref := storage.CredentialsSecretRef; {
	case ref == nil:
	case !onS3:
		// Which keys it has is the user's choice, and Azure's webhook would not set a variable that the pod names.
		secret := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}}
		container := &pod.Spec.Containers[0]
		container.EnvFrom = append(slices.Clip(container.EnvFrom), corev1.EnvFromSource{SecretRef: secret})
	default:
		for _, key := range variables.Credentials {
			*env = append(*env, corev1.EnvVar{Name: key, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Key: key, Optional: new(key == "AWS_SESSION_TOKEN"),
			}}})
		}
	}
	ca := cmp.Or(storage.CASecretRef, storage.CAConfigMapRef)
	if ca == nil {
		return
	}
	items := []corev1.KeyToPath{{Key: cmp.Or(ca.Key, "ca.crt"), Path: "ca.crt"}}
	volume := configMap(ca.Name)
	volume.ConfigMap.Items = items
	if storage.CASecretRef != nil {
		volume = secret(ca.Name)
		volume.Secret.Items = items
	}
	mount(pod, "weir-storage-ca", caDir, volume)
	if onS3 {
		set("AWS_CA_BUNDLE", caDir+"/ca.crt") // the name that older images know
	} else {
		set(objstore.CAVariable, caDir+"/ca.crt")
	}
}

// followStorageSecret also gives a worker the storage's Secret as files, which the kubelet keeps up to date.
// The variables stay, for older images and for the job's own code.
func followStorageSecret(pod *corev1.PodTemplateSpec, storage v1alpha1.StorageSpec) {
	ref, worker := storage.CredentialsSecretRef, &pod.Spec.Containers[0]
	if ref == nil {
		return
	}
	credentials := objstore.VariablesOf(string(storage.URL)).Credentials
	overrides := func(variable corev1.EnvVar) bool {
		return slices.Contains(credentials, variable.Name) && !comesFrom(ref.Name, variable)
	}
	if slices.ContainsFunc(worker.Env, overrides) {
		return
	}
	volume := secret(ref.Name)
	volume.Secret.Optional = new(true) // a missing one shows sooner through the variables
	mount(pod, "weir-storage-secret", loginDir, volume)
	worker.Env = append(worker.Env, corev1.EnvVar{Name: objstore.SecretVariable, Value: loginDir})
}

// comesFrom reports whether a variable holds a Secret's key of the same name.
func comesFrom(secret string, variable corev1.EnvVar) bool {
	if variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
		return false
	}
	key := variable.ValueFrom.SecretKeyRef
	return key.Name == secret && key.Key == variable.Name
}
