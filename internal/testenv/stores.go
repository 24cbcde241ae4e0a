package testenv

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/objstore"
)

const (
	azureAccount = "weirtest"
	azureKey     = "a key for tests alone"
	// nameservice stands in every URL, so that a test can put a proxy behind it.
	nameservice = "weir-test"
	// serverScript runs a command in the folder "$0" until its input ends, and removes that.
	serverScript = `cd "$0"; exec 3<&0; "$@" >log 2>&1 & server=$!
(read -r _ <&3; kill -9 $server) & wait $server; echo "` + serverEnded + `" >>log; wait; rm -rf "$0"`
	serverEnded = "the server has ended"
)

// Store returns a new, empty place on the server of that name: s3, oss, azure, gcs or hdfs.
// The last three come from hack/stores.sh, and the test must import their packages.
func Store(t testing.TB, name string) Bucket {
	t.Helper()
	switch name {
	case "s3":
		return MinIO(t)
	case "oss":
		return MinIO(t).AsOSS(t)
	case "azure":
		return azurite(t)
	case "gcs":
		return fakeGCS(t)
	case "hdfs":
		return hdfs(t)
	}
	t.Fatalf("there is no store %q", name)
	return Bucket{}
}

func newName() string { return fmt.Sprintf("bucket-%d", server.buckets.Add(1)) }

func azurite(t testing.TB) Bucket {
	t.Helper()
	key := base64.StdEncoding.EncodeToString([]byte(azureKey))
	address := serve(t, "azurite-blob", "successfully listens", func(host, port string) []string {
		return []string{"--blobHost", host, "--blobPort", port, "--disableTelemetry", "--inMemoryPersistence", "--silent"}
	}, "AZURITE_ACCOUNTS="+azureAccount+":"+key)
	endpoint, name := "http://"+address+"/"+azureAccount, newName()
	create(t, http.MethodPut, endpoint+"/"+name+"?restype=container&"+AzureSAS("rwdlc", time.Hour), "")
	return Bucket{URL: "az://" + name, Config: objstore.Config{Azure: objstore.AzureConfig{Endpoint: endpoint, Key: key}}}
}

// AzureSAS returns a shared access signature for all of Azurite's account, which ends after so long.
func AzureSAS(permissions string, life time.Duration) string {
	const version, blobs, allLevels = "2019-12-12", "b", "sco"
	expiry := time.Now().Add(life).UTC().Format(time.RFC3339)
	mac := hmac.New(sha256.New, []byte(azureKey))
	mac.Write([]byte(strings.Join([]string{azureAccount, permissions, blobs, allLevels, "", expiry, "", "", version, ""}, "\n")))
	return url.Values{
		"sv": {version}, "ss": {blobs}, "srt": {allLevels}, "sp": {permissions}, "se": {expiry},
		"sig": {base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}.Encode()
}

func fakeGCS(t testing.TB) Bucket {
	t.Helper()
	address := serve(t, "fake-gcs-server", "server started", func(host, port string) []string {
		return []string{"-scheme", "http", "-host", host, "-port", port, "-backend", "memory"}
	})
	endpoint, name := "http://"+address, newName()
	create(t, http.MethodPost, endpoint+"/storage/v1/b?project=test", `{"name": "`+name+`"}`)
	google := objstore.GoogleConfig{Endpoint: endpoint, AccessToken: "unchecked"}
	return Bucket{URL: "gs://" + name, Config: objstore.Config{Google: google}}
}

func hdfs(t testing.TB) Bucket {
	t.Helper()
	address := serve(t, "hdfs-cluster", "ready for tests", func(host, port string) []string {
		return []string{"data", net.JoinHostPort(host, port)}
	})
	b := Bucket{URL: "hdfs://" + nameservice + "/tmp/" + newName()}
	b.Config.HDFS.User = "tester"
	return b.At(t, address)
}

// Address returns the host and port of the bucket's server.
func (b Bucket) Address() string {
	if b.nameNode != "" {
		return b.nameNode
	}
	address, _, _ := strings.Cut(strings.TrimPrefix(*b.endpoint(), "http://"), "/")
	return address
}

func (b *Bucket) endpoint() *string {
	switch objstore.KindOf(b.URL) {
	case "az":
		return &b.Config.Azure.Endpoint
	case "gs":
		return &b.Config.Google.Endpoint
	}
	return &b.Config.Endpoint
}

// At returns the same bucket, reached at another host and port. HDFS may be given several.
func (b Bucket) At(t testing.TB, addresses ...string) Bucket {
	t.Helper()
	if objstore.KindOf(b.URL) != "hdfs" {
		*b.endpoint() = strings.Replace(*b.endpoint(), b.Address(), addresses[0], 1)
		return b
	}
	const property = "<property><name>%s</name><value>%s</value></property>\n"
	conf, ids := fmt.Sprintf(property, "dfs.nameservices", nameservice), []string{}
	for i, address := range addresses {
		ids = append(ids, fmt.Sprint("nn", i))
		conf += fmt.Sprintf(property, "dfs.namenode.rpc-address."+nameservice+"."+ids[i], address)
	}
	conf += fmt.Sprintf(property, "dfs.ha.namenodes."+nameservice, strings.Join(ids, ","))
	b.nameNode, b.Config.HDFS.ConfDir = addresses[0], t.TempDir()
	file := filepath.Join(b.Config.HDFS.ConfDir, "hdfs-site.xml")
	Check(t, os.WriteFile(file, []byte("<configuration>\n"+conf+"</configuration>\n"), 0o600))
	return b
}

// otherEnv is the part of [Bucket.Env] for a store other than S3.
func (b Bucket) otherEnv() (env []string) {
	for _, name := range objstore.VariablesOf(b.URL).Credentials {
		env = append(env, name+"=")
	}
	switch azure, google, hdfs := b.Config.Azure, b.Config.Google, b.Config.HDFS; objstore.KindOf(b.URL) {
	case "az":
		return append(env, "AZURE_STORAGE_SERVICE_ENDPOINT="+azure.Endpoint, "AZURE_STORAGE_KEY="+azure.Key)
	case "gs":
		return append(env, "GOOGLE_STORAGE_ENDPOINT="+google.Endpoint, "GOOGLE_OAUTH_ACCESS_TOKEN="+google.AccessToken)
	default:
		return append(env, "HADOOP_CONF_DIR="+hdfs.ConfDir, "HADOOP_USER_NAME="+hdfs.User)
	}
}

func create(t testing.TB, method, url, body string) {
	t.Helper()
	request := Must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))(t)
	request.Close = true // an idle connection would look like a leak
	reply, err := http.DefaultClient.Do(request)
	Check(t, err)
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s", method, url, reply.Status)
	}
}

var servers sync.Map // program to func() (string, error)

// serve starts a program on loopback, once, and returns its address when it has printed the words.
func serve(t testing.TB, program, ready string, args func(host, port string) []string, env ...string) string {
	t.Helper()
	binary := Binary(t, program)
	start, _ := servers.LoadOrStore(program, sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp("", "weir-"+program+"-")
		if err != nil {
			return "", err
		}
		address, err := freeAddress()
		if err != nil {
			return "", err
		}
		host, port, _ := strings.Cut(address, ":")
		cmd := exec.Command("sh", append([]string{"-c", serverScript, dir, binary}, args(host, port)...)...)
		cmd.Env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+dir)
		if err := untilExit(cmd); err != nil {
			return "", err
		}
		return address, awaitWords(filepath.Join(dir, "log"), ready)
	}))
	address, err := start.(func() (string, error))()
	if err != nil {
		t.Fatalf("cannot start %s: %v", program, err)
	}
	return address
}

func awaitWords(file, words string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	for {
		log, _ := os.ReadFile(file) // it may not be there yet
		if strings.Contains(string(log), words) {
			return nil
		}
		if ctx.Err() != nil || strings.Contains(string(log), serverEnded) {
			return fmt.Errorf("it has not printed %q:\n%s", words, log)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
