package faults_test

import (
	"context"
	"crypto/tls"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/pki"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/test/internal/rig"
)

func TestWorkerAnswersOnlyItsOperatorAndItsOwnJob(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 1)
	holding := func(authority *pki.Authority, uid string) *tls.Config {
		dir := t.TempDir()
		rig.Certify(t, authority, uid, dir)
		certificate, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
		if err != nil {
			t.Fatal(err)
		}
		config := tr.Authority().ClientConfig(tr.Job.UID)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil }
		return config
	}
	anonymous := tr.Authority().ClientConfig(tr.Job.UID)
	anonymous.Certificates, anonymous.GetClientCertificate = nil, nil

	// A caller that is let in gets an answer to what it said: there is no deployment 0.
	const admitted = "deployment"
	for name, tc := range map[string]struct {
		config           *tls.Config
		controls, shares bool
	}{
		"no certificate":          {config: anonymous},
		"another job":             {config: holding(tr.Authority(), "other")},
		"another authority's job": {config: holding(nil, tr.Job.UID)},
		"its own job":             {config: holding(tr.Authority(), tr.Job.UID), shares: true},
		"the operator":            {config: tr.Authority().ClientConfig(tr.Job.UID), controls: true},
	} {
		t.Run(name, func(t *testing.T) {
			conn, err := rpc.Dial(tr.Workers[0].Address, tc.config)
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			for method, want := range map[string]bool{
				"/weir.Control/Wish": tc.controls, "/weir.Peer/Join": tc.shares, "/weir.Peer/Trunk": tc.shares,
			} {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				err := conn.Invoke(ctx, method, &control.Wishes{}, &struct{}{}, grpc.WaitForReady(false))
				cancel()
				if err == nil || strings.Contains(err.Error(), admitted) != want {
					t.Errorf("%s answered %v; admitted should be %v", method, err, want)
				}
			}
		})
	}
	if err := tr.AwaitCheckpoints(1); err != nil {
		t.Errorf("the refused callers disturbed the job: %v", err)
	}
}

func TestCredentialsShowInNoLogOrStatus(t *testing.T) {
	t.Parallel()
	const wrong = "not-the-secret-key"
	tr := newTrial(t, 1, 1, control.EnvLogLevel+"=debug")
	tr.Env = append(tr.Env, "AWS_SECRET_ACCESS_KEY="+wrong)
	tr.Replace(0, false)
	tr.Deploy()
	err := tr.AwaitCheckpoints(1)
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), "credentials") {
		t.Fatalf("wrong credentials ended in %v, want a message that names them", err)
	}
	tr.Reap()
	said := strings.Join(append(tr.Logged(), err.Error()), "\n")
	for _, secret := range []string{wrong, tr.bucket.Config.SecretAccessKey} {
		if strings.Contains(said, secret) {
			t.Errorf("%q shows in:\n%s", secret, said)
		}
	}
}
