package controllers

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/pki"
)

const (
	// webhookConfiguration and webhookPath are as in config/manager/webhook.yaml.
	webhookConfiguration = "weir"
	webhookPath          = "/validate-streamjob"
	// reviewers is how many jobs are checked at once, so that a flood of them leaves CPU and memory for recoveries.
	reviewers = 4
	// trustPoll is how often the leader sees to it that the API server trusts the webhook.
	trustPoll = 10 * time.Second
)

// webhookServer answers the API server's reviews of StreamJobs, on every replica.
type webhookServer struct {
	kube
	options   Options
	defaults  operatorDefaults
	authority *pki.Authority
}

func (w webhookServer) setUp(mgr manager.Manager) error {
	if w.options.WebhookAddress == "0" {
		return nil
	}
	host, portText, err := net.SplitHostPort(w.options.WebhookAddress)
	port, _ := strconv.Atoi(portText)
	if err != nil || port <= 0 {
		return fmt.Errorf("--webhook-address: %q is not an address such as :9443", w.options.WebhookAddress)
	}
	options := webhook.Options{Host: host, Port: port, CertDir: w.options.WebhookCertDir}
	if options.CertDir == "" {
		certificate, err := w.authority.Serve(operatorName + "." + w.home + ".svc")
		if err != nil {
			return err
		}
		options.TLSOpts = append(options.TLSOpts, func(config *tls.Config) {
			config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &certificate, nil }
		})
		const consequence = "The API server may not trust the webhook, and so admit any job"
		if err := mgr.Add(repeat(trustPoll, consequence, w.beTrusted)); err != nil {
			return err
		}
	}
	server := webhook.NewServer(options)
	review := admission.WithValidator[*v1alpha1.StreamJob](mgr.GetScheme(), reviewer{kube: w.kube, defaults: w.defaults})
	server.Register(webhookPath, fewAtOnce(review))
	return errors.Join(mgr.Add(server), mgr.AddReadyzCheck("webhook", server.StartedChecker()))
}

func fewAtOnce(handler http.Handler) http.Handler {
	slots := semaphore.NewWeighted(reviewers)
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if err := slots.Acquire(request.Context(), 1); err == nil {
			defer slots.Release(1)
			handler.ServeHTTP(response, request)
		}
	})
}

// beTrusted puts the operator's authority into the webhooks that lead to it.
func (w webhookServer) beTrusted(ctx context.Context) error {
	var was admissionv1.ValidatingWebhookConfiguration
	if err := w.direct.Get(ctx, client.ObjectKey{Name: webhookConfiguration}, &was); err != nil {
		return client.IgnoreNotFound(err)
	}
	wanted, changed := was.DeepCopy(), false
	for i := range wanted.Webhooks {
		to := &wanted.Webhooks[i].ClientConfig
		leadsHere := to.Service != nil && to.Service.Namespace == w.home
		if leadsHere && !bytes.Equal(to.CABundle, w.authority.Certificate()) {
			to.CABundle, changed = w.authority.Certificate(), true
		}
	}
	if !changed {
		return nil
	}
	return w.client.Patch(ctx, wanted, client.StrategicMergeFrom(&was))
}
