// Package console is what the command line does in a cluster: it shows jobs, takes savepoints, and
// feeds the dashboard. It is not part of Weir's Go API.
//
// It talks to the API server alone, with the rights of the kubeconfig, and the only thing that it
// writes is a new Savepoint. Text from the cluster reaches a terminal only through package printable.
// A [Cluster] is safe for concurrent use.
package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/weirstream/weir/api/v1alpha1"
)

// Target says which cluster and namespace to use. What it leaves empty is found as kubectl would.
type Target struct {
	Kubeconfig    string
	Context       string
	Namespace     string
	AllNamespaces bool
}

// Cluster is a connection to an API server.
type Cluster struct {
	weir, core *rest.RESTClient
	context    string
	host       string
	// namespace is empty for all of them.
	namespace string
}

const requestTimeout = 15 * time.Second

func (t Target) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.WarnIfAllMissing = t.Kubeconfig, false
	overrides := &clientcmd.ConfigOverrides{CurrentContext: t.Context}
	overrides.Context.Namespace = t.Namespace
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}

// Connect reads the kubeconfig. It makes no request.
func (t Target) Connect() (*Cluster, error) {
	cluster, err := t.connect()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errors.New("no cluster is configured; set KUBECONFIG, or give --kubeconfig and --context")
	case err != nil:
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return cluster, nil
}

func (t Target) connect() (*Cluster, error) {
	loader := t.loader()
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, err
	}
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, err
	}
	c := &Cluster{context: cmp.Or(t.Context, raw.CurrentContext, config.Host), host: config.Host}
	if !t.AllNamespaces {
		c.namespace, _, err = loader.Namespace()
		if err != nil {
			return nil, err
		}
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(v1alpha1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.Timeout, config.QPS, config.Burst, config.WarningHandler = requestTimeout, 50, 100, rest.NoWarnings{}
	client := func(path string, version schema.GroupVersion) (*rest.RESTClient, error) {
		config := rest.CopyConfig(config)
		config.APIPath, config.GroupVersion = path, &version
		return rest.RESTClientFor(config)
	}
	c.weir, err = client("/apis", v1alpha1.GroupVersion)
	if err != nil {
		return nil, err
	}
	c.core, err = client("/api", corev1.SchemeGroupVersion)
	return c, err
}

// where names the namespaces that c looks in.
func (c *Cluster) where() string {
	if c.namespace == "" {
		return "any namespace"
	}
	return fmt.Sprintf("namespace %q", c.namespace)
}

// notInstalled tells the lack of a kind, which the API server answers in plain text, from that of an object.
func notInstalled(err error) bool {
	return apierrors.IsNotFound(err) && apierrors.HasStatusCause(err, metav1.CauseTypeUnexpectedServerResponse)
}

// explain puts the failure of a request in one sentence.
func (c *Cluster) explain(err error) error {
	var (
		unreachable *url.Error
		status      *apierrors.StatusError
	)
	switch {
	case errors.As(err, &unreachable):
		return fmt.Errorf("cannot reach the cluster at %s: %w", c.host, unreachable.Err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s does not accept the credentials of context %q; log in again", c.host, c.context)
	case notInstalled(err):
		return fmt.Errorf("the cluster of context %q has no Weir CRDs; install the operator, or choose another --context", c.context)
	case apierrors.IsInvalid(err) && errors.As(err, &status) && status.ErrStatus.Details != nil:
		for _, cause := range status.ErrStatus.Details.Causes {
			// A cause without a field only says that further rules were not tried.
			if strings.Contains(cause.Field, ".") {
				return fmt.Errorf("%s: %s", cause.Field, cause.Message)
			}
		}
	}
	return err
}
