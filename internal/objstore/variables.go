package objstore

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// CAVariable names a file of authorities to trust for storage of any kind.
const CAVariable = "WEIR_STORAGE_CA_BUNDLE"

// AzureConfig says how to reach Azure Blob Storage.
type AzureConfig struct {
	// Endpoint is the account's URL, and by default follows from Account. Each of them may come from ConnectionString.
	Endpoint, Account, ConnectionString string
	Key, SASToken                       string
	// An application in Microsoft Entra ID logs in at AuthorityHost, with ClientSecret or with the token in TokenFile.
	TenantID, ClientID, ClientSecret, TokenFile, AuthorityHost string
}

// GoogleConfig says how to reach Google Cloud Storage. The zero value means Google with the machine's or pod's identity.
type GoogleConfig struct {
	Endpoint    string
	AccessToken string
	// Credentials is the JSON that CredentialsFile would hold.
	Credentials, CredentialsFile string
	// MetadataHost is the host:port that gives out the machine's or pod's tokens.
	MetadataHost string
}

// HDFSConfig says how to reach HDFS.
type HDFSConfig struct {
	User string
	// ConfDir holds core-site.xml and hdfs-site.xml, if there are any.
	ConfDir string
}

// FromEnv reads the variables that each cloud's own tools read.
func FromEnv() Config { return FromVariables(os.Getenv) }

// FromVariables is [FromEnv] with another source of variables.
func FromVariables(get func(name string) string) Config {
	// A Secret that was made from a file ends in a line break, which none of these values can have.
	trimmed := func(name string) string { return strings.TrimSpace(get(name)) }
	emulator := trimmed("STORAGE_EMULATOR_HOST")
	if emulator != "" && !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	return Config{
		Endpoint:        cmp.Or(get("AWS_ENDPOINT_URL_S3"), get("AWS_ENDPOINT_URL")),
		Region:          cmp.Or(get("AWS_REGION"), get("AWS_DEFAULT_REGION")),
		AccessKeyID:     get("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: get("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    get("AWS_SESSION_TOKEN"),
		Profile:         get("AWS_PROFILE"),
		CAFile:          cmp.Or(get(CAVariable), get("AWS_CA_BUNDLE")),
		Azure: AzureConfig{
			Endpoint:         trimmed("AZURE_STORAGE_SERVICE_ENDPOINT"),
			Account:          trimmed("AZURE_STORAGE_ACCOUNT"),
			ConnectionString: trimmed("AZURE_STORAGE_CONNECTION_STRING"),
			Key:              trimmed("AZURE_STORAGE_KEY"),
			SASToken:         trimmed("AZURE_STORAGE_SAS_TOKEN"),
			TenantID:         trimmed("AZURE_TENANT_ID"),
			ClientID:         trimmed("AZURE_CLIENT_ID"),
			ClientSecret:     trimmed("AZURE_CLIENT_SECRET"),
			TokenFile:        get("AZURE_FEDERATED_TOKEN_FILE"),
			AuthorityHost:    trimmed("AZURE_AUTHORITY_HOST"),
		},
		Google: GoogleConfig{
			Endpoint:        cmp.Or(trimmed("GOOGLE_STORAGE_ENDPOINT"), emulator),
			AccessToken:     trimmed("GOOGLE_OAUTH_ACCESS_TOKEN"),
			Credentials:     trimmed("GOOGLE_CREDENTIALS"),
			CredentialsFile: get("GOOGLE_APPLICATION_CREDENTIALS"),
			MetadataHost:    trimmed("GCE_METADATA_HOST"),
		},
		HDFS: HDFSConfig{User: trimmed("HADOOP_USER_NAME"), ConfDir: get("HADOOP_CONF_DIR")},
	}
}

// Variables names those that a manifest's settings for one kind of storage become.
type Variables struct {
	// Endpoint is empty where the URL itself names the server.
	Endpoint string
	// Credentials lists the keys that a Secret may have, the most usual first.
	Credentials []string
}

var variablesByScheme = map[string]Variables{
	"s3": {"AWS_ENDPOINT_URL", []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}},
	"az": {"AZURE_STORAGE_SERVICE_ENDPOINT", []string{
		"AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_CONNECTION_STRING", "AZURE_STORAGE_ACCOUNT",
		"AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET",
	}},
	"gs":   {"GOOGLE_STORAGE_ENDPOINT", []string{"GOOGLE_CREDENTIALS", "GOOGLE_OAUTH_ACCESS_TOKEN"}},
	"hdfs": {"", []string{"HADOOP_USER_NAME"}},
}

// identifiers say whose credentials the others are, and let no one in.
var identifiers = []string{"AZURE_STORAGE_ACCOUNT", "AZURE_TENANT_ID", "AZURE_CLIENT_ID"}

// KindOf returns the scheme whose settings go with a URL. Beside a local folder, or none, they are S3's.
func KindOf(url string) string {
	if scheme, _ := cutScheme(url); driverPackages[scheme] != "" {
		return scheme
	}
	return "s3"
}

// VariablesOf returns those of a URL's [KindOf].
func VariablesOf(url string) Variables { return variablesByScheme[KindOf(url)] }

// FromEnvExcept is [FromEnv] for one URL, with some variables in place of the environment's.
// If they hold any credential for the URL, no secret for it comes from the environment.
func FromEnvExcept(url string, own map[string]string) Config {
	credentials := VariablesOf(url).Credentials
	logsIn := slices.ContainsFunc(credentials, func(name string) bool { return own[name] != "" })
	return FromVariables(func(name string) string {
		if logsIn && slices.Contains(credentials, name) && !slices.Contains(identifiers, name) {
			return own[name]
		}
		return cmp.Or(own[name], os.Getenv(name))
	})
}
