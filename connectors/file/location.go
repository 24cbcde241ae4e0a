package file

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
)

func (s S3) open(url string) (objstore.Store, error) {
	cfg := objstore.FromEnv()
	cfg.Endpoint = cmp.Or(s.Endpoint, cfg.Endpoint)
	cfg.Region = cmp.Or(s.Region, cfg.Region)
	cfg.CAFile = cmp.Or(s.CAFile, cfg.CAFile)
	if s.AccessKeyID != "" {
		cfg.AccessKeyID, cfg.SecretAccessKey, cfg.SessionToken = s.AccessKeyID, s.SecretAccessKey, s.SessionToken
	}
	return objstore.Open(url, cfg)
}

// validate checks a path and how to reach it, without the environment or any file.
func (s S3) validate(url string) error {
	switch {
	case url == "":
		return errors.New("path is empty; give a local path or an s3:// URL")
	case s != S3{} && !strings.HasPrefix(url, "s3://"):
		return errors.New("S3 settings are given, but the path does not start with s3://")
	case (s.AccessKeyID == "") != (s.SecretAccessKey == ""):
		return errors.New("S3 credentials need both an access key id and a secret access key")
	}
	_, err := objstore.Open(url, objstore.Config{Endpoint: s.Endpoint, AccessKeyID: "unused", SecretAccessKey: "unused"})
	return err
}

func isLocal(url string) bool { return !strings.Contains(url, "://") }

// cleanPath gives a local path one spelling, since splits are known by it.
func cleanPath(url string) string {
	if url = strings.TrimPrefix(url, "file://"); isLocal(url) && url != "" {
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
