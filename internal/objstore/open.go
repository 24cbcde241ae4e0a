package objstore

import (
	"fmt"
	"strings"
)

// A Place is the URL scheme://Root/Prefix.
type Place struct {
	// Root names a container, a bucket or a server.
	Root string
	// Prefix starts the names below the place. It is empty, or ends in a slash.
	Prefix string
}

// URL spells the place without a final slash.
func (p Place) URL(scheme string) string {
	return strings.TrimSuffix(scheme+"://"+p.Root+"/"+p.Prefix, "/")
}

// A Driver opens a kind of storage that a program links only if it wants it.
type Driver struct {
	// CheckRoot refuses what can be no [Place.Root].
	CheckRoot func(root string) error
	// Open sends no request.
	Open func(Place, Config) (Backend, error)
}

var drivers = map[string]Driver{}

// driverPackages names the package in connectors that registers each scheme.
var driverPackages = map[string]string{"az": "azure", "gs": "gcs", "hdfs": "hdfs"}

// Register makes [Open] take a scheme. Call it only from an init function.
func Register(scheme string, d Driver) { drivers[scheme] = d }

// Open returns the store at a plain path or a URL, which is taken literally, with no percent-decoding.
// It sends no request and creates nothing. All memory:// stores of a process share one tree.
func Open(url string, cfg Config) (Store, error) {
	current := cfg.rotated(url)
	b, err := openBackend(url, current)
	if err != nil {
		return nil, err
	}
	if scheme, _ := cutScheme(url); scheme != KindOf(url) || !cfg.followsSecret() {
		return store{opened: b}, nil
	}
	return store{rotation: &rotation{url: url, given: cfg, current: current, opened: b}}, nil
}

// CheckURL finds what [Open] would refuse in a URL itself, without credentials, the environment or any file.
func CheckURL(url string) error {
	if scheme, rest := cutScheme(url); driverPackages[scheme] != "" {
		_, err := locate(scheme, rest)
		return err
	}
	_, err := openBackend(url, Config{AccessKeyID: "unused", SecretAccessKey: "unused"})
	return err
}

func cutScheme(url string) (scheme, rest string) {
	if scheme, rest, ok := strings.Cut(url, "://"); ok {
		return scheme, rest
	}
	return "file", url
}

func openBackend(url string, cfg Config) (Backend, error) {
	scheme, rest := cutScheme(url)
	switch scheme {
	case "file":
		return openDisk(rest)
	case "s3":
		return openS3(rest, cfg)
	case "memory":
		return openMemory(rest)
	}
	if driverPackages[scheme] == "" {
		return nil, fmt.Errorf("storage of the kind %q is not supported; %s", scheme+"://", insteadOf(scheme))
	}
	place, err := locate(scheme, rest)
	if err != nil {
		return nil, err
	}
	return drivers[scheme].Open(place, cfg)
}

func locate(scheme, location string) (Place, error) {
	driver, linked := drivers[scheme]
	if !linked {
		return Place{}, fmt.Errorf("this program was built without %s:// storage; add to it: import _ %q",
			scheme, "github.com/weirstream/weir/connectors/"+driverPackages[scheme])
	}
	root, path, _ := strings.Cut(location, "/")
	if err := driver.CheckRoot(root); err != nil {
		return Place{}, err
	}
	prefix, err := keyPrefix(path)
	return Place{root, prefix}, err
}

// insteadOf knows what Hadoop and Flink call each kind.
func insteadOf(scheme string) string {
	switch scheme {
	case "s3a", "s3n", "s3p":
		return "write s3:// in its place"
	case "oss":
		return "write s3:// in its place, and give OSS's endpoint"
	case "gcs":
		return "write gs:// in its place"
	case "abfs", "abfss", "wasb", "wasbs", "azure":
		return "write az://container/path, and name the account in AZURE_STORAGE_ACCOUNT"
	case "webhdfs", "swebhdfs":
		return "write hdfs://host:port/path, with the NameNode's RPC port"
	default: // memory:// is for tests, and would lose a user's state
		return "use a local path, file://, s3://, az://, gs:// or hdfs://"
	}
}
