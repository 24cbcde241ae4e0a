package objstore

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/web"
)

// Config says how to reach each kind of storage. Its plain fields are for S3, where the zero value means
// Amazon S3 with the machine's or pod's role.
type Config struct {
	// Endpoint is a URL such as http://minio.minio.svc:9000. Without a scheme it is https.
	Endpoint string
	// Region, when empty, is asked of the bucket.
	Region          string
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
	// Profile names one in the files of AWS's tools. It counts only without an access key.
	Profile string
	// CAFile names a PEM file of authorities to trust beside the system's, in any kind of storage.
	CAFile string

	Azure  AzureConfig
	Google GoogleConfig
	HDFS   HDFSConfig
}

// String leaves the credentials out, so that a Config is safe in a log.
func (c Config) String() string {
	endpoint, _ := c.endpoint()
	return fmt.Sprintf("{endpoint %v, region %q}", endpoint, c.Region)
}

func (c Config) endpoint() (*url.URL, error) {
	text := cmp.Or(c.Endpoint, "s3.amazonaws.com")
	if strings.Contains(text, "@") {
		return nil, errors.New("the S3 endpoint holds credentials; give them as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead")
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, ok := web.ParseAddress(strings.TrimSuffix(text, "/"))
	if !ok || u.Path != "" || u.RawQuery != "" {
		return nil, fmt.Errorf("the S3 endpoint %q is not of the form http://host:port or https://host", c.Endpoint)
	}
	return u, nil
}

// identity is where the credentials for requests come from.
type identity int

const (
	anonymous identity = iota
	staticKeys
	profile
	// offeredRole covers web identity and container credentials, and machineRole the cloud's metadata address.
	offeredRole
	machineRole
)

// roleVariables are set by platforms that give a pod a role.
var roleVariables = []string{
	"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
}

func offersRole(getenv func(string) string) bool {
	return slices.ContainsFunc(roleVariables, func(name string) bool { return getenv(name) != "" })
}

// identity never picks the metadata address for a job that has its own endpoint.
func (c Config) identity(getenv func(string) string) (identity, error) {
	switch {
	case c.AccessKeyID != "" && c.SecretAccessKey != "":
		return staticKeys, nil
	case c.AccessKeyID != "" || c.SecretAccessKey != "":
		return anonymous, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; S3 needs both")
	case c.Profile != "":
		return profile, nil
	case offersRole(getenv):
		return offeredRole, nil
	case c.Endpoint == "" && !strings.EqualFold(getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		return machineRole, nil
	default:
		return anonymous, nil
	}
}
