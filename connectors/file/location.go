package file

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
)

// Variables is an option that says how to reach an az://, gs:// or hdfs:// path. It holds variables, such as
// AZURE_STORAGE_KEY, that count in place of the environment's. If it has any credentials, no secret comes from there.
type Variables map[string]string

func (v Variables) applyToSource(c *sourceConfig) { c.s3.variables = maps.Clone(v) }
func (v Variables) applyToSink(c *sinkConfig)     { c.s3.variables = maps.Clone(v) }

// access is what the options say of how to reach a path.
type access struct {
	S3
	variables Variables
}

func (a access) open(url string) (objstore.Store, error) {
	cfg := objstore.FromEnvExcept(url, a.variables)
	cfg.Endpoint = cmp.Or(a.Endpoint, cfg.Endpoint)
	cfg.Region = cmp.Or(a.Region, cfg.Region)
	cfg.CAFile = cmp.Or(a.CAFile, cfg.CAFile)
	if a.AccessKeyID != "" {
		cfg.AccessKeyID, cfg.SecretAccessKey, cfg.SessionToken = a.AccessKeyID, a.SecretAccessKey, a.SessionToken
	}
	return objstore.Open(url, cfg)
}

// validate checks a path and how to reach it, without the environment or any file.
func (a access) validate(url string) error {
	switch {
	case url == "":
		return errors.New("path is empty; give a local path or a URL, such as s3://bucket/folder")
	case a.S3 != S3{} && !strings.HasPrefix(url, "s3://"):
		return errors.New("S3 settings are given, but the path does not start with s3://")
	case (a.AccessKeyID == "") != (a.SecretAccessKey == ""):
		return errors.New("S3 credentials need both an access key id and a secret access key")
	}
	for _, name := range slices.Sorted(maps.Keys(a.variables)) {
		if !isStorageVariable(name) {
			return fmt.Errorf("%s is no variable that says how to reach storage; correct its name", name)
		}
	}
	if a.Endpoint == "" {
		return objstore.CheckURL(url)
	}
	_, err := objstore.Open(url, objstore.Config{Endpoint: a.Endpoint, AccessKeyID: "unused", SecretAccessKey: "unused"})
	return err
}

func isStorageVariable(name string) (read bool) {
	objstore.FromVariables(func(asked string) string {
		read = read || asked == name
		return ""
	})
	return read
}

func isLocal(url string) bool { return !strings.Contains(url, "://") }

// cleanPath gives a local path one spelling, since splits are known by it.
func cleanPath(url string) string {
	url = strings.TrimPrefix(url, "file://")
	if isLocal(url) && url != "" {
		return path.Clean(url)
	}
	return url
}

// cutBase cuts a path after its last slash. The name is empty for a bucket or a folder.
func cutBase(url string) (folder, name string) {
	if !isLocal(url) && strings.Count(url, "/") < len("///") {
		return url + "/", ""
	}
	return path.Split(url)
}
