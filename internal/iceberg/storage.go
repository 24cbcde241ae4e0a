package iceberg

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/objstore"
)

// unstatedLifetime is assumed of credentials whose catalog does not say when they expire.
const unstatedLifetime = 20 * time.Minute

// S3 says how to reach a table's files. The package connectors/iceberg explains the fields.
type S3 struct {
	Endpoint, Region                           string
	AccessKeyID, SecretAccessKey, SessionToken string
	CAFile                                     string
}

func (s S3) validate() error {
	if (s.AccessKeyID == "") != (s.SecretAccessKey == "") {
		return errors.New("S3 credentials need both an access key id and a secret access key")
	}
	_, err := objstore.Open("s3://unused", objstore.Config{Endpoint: s.Endpoint, AccessKeyID: "-", SecretAccessKey: "-"})
	return err
}

// access keeps a table's storage settings for half the life of the credentials that the catalog has given.
// Some catalogs give new ones with every answer, and each set would open connections of its own.
type access struct {
	own S3

	mu      sync.Mutex
	table   string
	files   storage
	renewAt time.Time // is zero for credentials that are not the catalog's
}

// of returns the storage of a table. The job's settings come first, then the catalog's, and then the environment's.
func (a *access) of(t *table) storage {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.table == t.UUID && time.Now().Before(a.renewAt) {
		return a.files
	}
	c, told := objstore.FromEnv(), t.Config
	c.Endpoint = cmp.Or(a.own.Endpoint, told["s3.endpoint"], c.Endpoint)
	c.Region = cmp.Or(a.own.Region, told["client.region"], told["s3.region"], c.Region)
	c.CAFile = cmp.Or(a.own.CAFile, c.CAFile)
	a.renewAt = time.Time{}
	switch {
	case a.own.AccessKeyID != "":
		c.AccessKeyID, c.SecretAccessKey, c.SessionToken = a.own.AccessKeyID, a.own.SecretAccessKey, a.own.SessionToken
	case told["s3.access-key-id"] != "":
		c.AccessKeyID, c.SecretAccessKey = told["s3.access-key-id"], told["s3.secret-access-key"]
		c.SessionToken = told["s3.session-token"]
		lifetime := unstatedLifetime
		if millis, err := strconv.ParseInt(told["s3.session-token-expires-at-ms"], 10, 64); err == nil {
			lifetime = time.Until(time.UnixMilli(millis))
		}
		a.renewAt = time.Now().Add(lifetime / 2)
	}
	a.table, a.files = t.UUID, storage{c}
	return a.files
}

func (a *access) latest() storage {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.files
}

// isStale reports whether the table must be loaded for new credentials.
func (a *access) isStale() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !a.renewAt.IsZero() && time.Now().After(a.renewAt)
}

// storage reaches files by the URLs that a table's metadata has.
type storage struct{ config objstore.Config }

// spellings has the ways in which Hadoop's file systems write what Weir calls otherwise.
var spellings = map[*regexp.Regexp]string{
	regexp.MustCompile(`^file:/+`):   "/",
	regexp.MustCompile(`^s3[an]://`): "s3://",
	onAzure:                          "az://$1",
}

// onAzure matches a container and its account.
var onAzure = regexp.MustCompile(`^(?:abfs|wasb)s?://([^@/]+)@([^./]+)[^/]*`)

// open returns the store of a URL's folder, and the rest of the URL.
func (s storage) open(url string) (objstore.Store, string, error) {
	if match := onAzure.FindStringSubmatch(url); match != nil {
		s.config.Azure = forAccount(s.config.Azure, match[2])
	}
	for theirs, ours := range spellings {
		url = theirs.ReplaceAllString(url, ours)
	}
	folder, name := path.Split(url)
	store, err := objstore.Open(strings.TrimSuffix(folder, "/"), s.config)
	return store, name, err
}

// forAccount keeps a table's files out of a container of the same name in the environment's account.
func forAccount(config objstore.AzureConfig, account string) objstore.AzureConfig {
	config.Account = account
	words := strings.FieldsFunc(config.ConnectionString, func(c rune) bool { return strings.ContainsRune(`;=/."'`, c) })
	if !slices.Contains(words, account) {
		config.ConnectionString = "" // which would override the account
	}
	return config
}

func (s storage) put(ctx context.Context, url string, content io.ReaderAt, size int64) error {
	store, name, err := s.open(url)
	if err != nil {
		return err
	}
	return store.Put(ctx, name, content, size)
}

func (s storage) get(ctx context.Context, url string) (io.ReadCloser, error) {
	store, name, err := s.open(url)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, name, 0, objstore.ToEnd)
}

func (s storage) stat(ctx context.Context, url string) error {
	store, name, err := s.open(url)
	if err == nil {
		_, err = store.Stat(ctx, name)
	}
	return err
}

// sweep deletes those of the files whose URLs start with a prefix that are unwanted, by the rest of their names.
func (s storage) sweep(ctx context.Context, prefix string, unwanted func(rest string) bool) error {
	store, start, err := s.open(prefix)
	if err != nil {
		return err
	}
	var names []string
	for info, err := range store.List(ctx, start) {
		if err != nil {
			return err
		}
		if unwanted(strings.TrimPrefix(info.Name, start)) {
			names = append(names, info.Name)
		}
	}
	return store.Delete(ctx, names...)
}
