package jobspec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/weirstream/weir/api/v1alpha1"
)

// The chart has these two patterns too.
var (
	// clusterURL is the rule of [v1alpha1.StorageURL].
	clusterURL   = regexp.MustCompile(`^(s3://[^/@]+(/.*)?|file:///.+|memory://.*|(az|gs|hdfs)://[^/@?]+(/.*)?)$`)
	resourceName = regexp.MustCompile(`^(cpu|memory|ephemeral-storage|hugepages-.+|.+/.+)$`)
)

// CheckURL applies the API server's rule to the URL at a path. A local folder, which a worker can use although
// the API server refuses it, gets a warning. Neither text repeats the URL, which may hold credentials.
func CheckURL(path string, url v1alpha1.StorageURL) (warning string, err error) {
	text := string(url)
	switch local := !strings.Contains(text, "://") || strings.HasPrefix(text, "file://"); {
	case text == "" || clusterURL.MatchString(text):
		return "", nil
	case local:
		return path + ": a cluster takes a folder only as file:///folder", nil
	default:
		return "", fmt.Errorf("%s: must be s3://bucket/folder, az://container/folder, gs://bucket/folder, "+
			"hdfs://host:port/folder, file:///folder or memory://, with no credentials in it", path)
	}
}

// CheckResourceNames returns an error for a resource that no container can have.
func CheckResourceNames(resources corev1.ResourceRequirements) error {
	for _, list := range []corev1.ResourceList{resources.Requests, resources.Limits} {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			if !resourceName.MatchString(string(name)) {
				return fmt.Errorf("the resource %q is unknown; use cpu, memory, ephemeral-storage or a name with a domain", name)
			}
		}
	}
	return nil
}
