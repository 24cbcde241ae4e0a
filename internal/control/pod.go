package control

// What the operator and a worker pod agree on. Job images outlive operator releases,
// so none of this may change.
const (
	// Port serves control and data traffic, over mutual TLS.
	Port = 7400
	// HTTPPort serves /healthz, /readyz and /metrics in plain HTTP.
	HTTPPort = 7401

	// EnvWorker, when not empty, makes a job's binary serve as a worker instead of running by itself.
	EnvWorker = "WEIR_WORKER"
	// EnvListen and EnvHTTPListen override the addresses that Port and HTTPPort imply.
	EnvListen     = "WEIR_LISTEN"
	EnvHTTPListen = "WEIR_HTTP_LISTEN"
	// EnvTLSDir names a folder with ca.crt, tls.crt and tls.key, read anew for each handshake.
	EnvTLSDir = "WEIR_TLS_DIR"
	// EnvStateDir names the local folder that caches state.
	EnvStateDir = "WEIR_STATE_DIR"
	// EnvSecretsDir names a folder that holds <secret>/<key> for each Secret that a pipeline names.
	EnvSecretsDir = "WEIR_SECRETS_DIR"
	// EnvConfigMapsDir names a folder that holds <configmap>/<key> for each ConfigMap that a variable names.
	EnvConfigMapsDir = "WEIR_CONFIGMAPS_DIR"
	// EnvMemoryLimit is the container's memory limit in bytes, set only when it has one.
	EnvMemoryLimit = "WEIR_MEMORY_LIMIT"
	// EnvLogLevel is debug, info, warn or error.
	EnvLogLevel = "WEIR_LOG_LEVEL"
)

// OperatorIdentity is the DNS name in the operator's client certificate.
const OperatorIdentity = "operator.weir"

// JobIdentity is the DNS name in the certificate that all workers of one job share.
func JobIdentity(uid string) string { return uid + ".job.weir" }
