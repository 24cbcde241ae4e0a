package formats

import (
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/weirstream/weir/connectors/avro"
	"github.com/weirstream/weir/connectors/registry"
	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/testenv"
)

func TestAnOutageLosesNoRecord(t *testing.T) {
	s := newSite(t)
	s.send(nil, s.framed("a", idOnly, object{"id": 1}))
	var requests atomic.Int64
	s.registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		status := []int{0, http.StatusServiceUnavailable, http.StatusNotFound}[requests.Add(1)%3]
		if status != 0 {
			http.Error(w, "a proxy's page", status)
		}
		return status != 0
	})
	testenv.Check(t, s.sql(`
CREATE TABLE t (id BIGINT)
WITH ($IN, 'format' = 'avro-confluent', 'avro-confluent.url' = '$URL', 'avro-confluent.ignore-parse-errors' = 'true');
CREATE TABLE u (id BIGINT) WITH ('connector' = 'kafka', $OUT, 'format' = 'avro-confluent', 'avro-confluent.url' = '$URL');
INSERT INTO u SELECT * FROM t`))
	s.registry.ClearInterceptors()
	if s.want(s.receivedAvro("out"), "none map[id:1]"); requests.Load() != 6 {
		t.Errorf("the registry got %d requests, want three each from the source and the sink", requests.Load())
	}
}

func TestTheRegistryTakesALoginAndTLS(t *testing.T) {
	s := newSite(t, srfake.WithAuth("Basic "+base64.StdEncoding.EncodeToString([]byte("ann:p:w"))))
	s.send(nil, s.framed("a", idOnly, object{"id": 1}))
	secure := httptest.NewTLSServer(s.registry.Handler())
	defer secure.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	s.url = secure.URL
	s.write("secrets/login/username", "ann\n")
	s.write("secrets/login/password", "p:w\n")
	s.write("secrets/login/ca.crt", authority)
	testenv.Check(t, s.yaml(strings.Replace(avroToFiles, "$REGISTRY",
		"registry: {url: $URL, secretRef: {name: login}, tls: {secretRef: {name: login}}}", 1)))
	s.want(s.lines("out"), `{"id":1}`)

	testenv.Check(t, s.sql(`CREATE TABLE t (id BIGINT) WITH ($IN, 'format' = 'avro-confluent', 'avro-confluent.url' = '$URL',
  'avro-confluent.basic-auth.user-info' = 'ann:p:w', 'avro-confluent.ssl.truststore.certificates' = '`+authority+`');
CREATE TABLE files (id BIGINT) WITH ($FILES); INSERT INTO files SELECT * FROM t`))
	s.want(s.lines("out"), `{"id":1}`)
}

func TestARefusedLoginIsNotTheRecordsFault(t *testing.T) {
	s := newSite(t, srfake.WithAuth("Bearer right"))
	message := append(framing.Append(nil, s.register("a", sr.TypeAvro, `"long"`)), 14)
	read := func(token string) (int64, error) {
		return avro.Format[int64](avro.Config{Registry: registry.Config{URL: s.url, Token: token}}).Decode(message)
	}
	if n := testenv.Must(read("right"))(t); n != 7 {
		t.Errorf("got %d, want 7", n)
	}
	_, err := read("wrong")
	if testenv.WantError(t, err, "check its credentials"); !retry.IsPassing(err) {
		t.Error("it would make a bad record")
	}
}
