package lower

import (
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// A fileOption is one of both sources and sinks.
type fileOption interface {
	file.SourceOption
	file.SinkOption
}

func access(at check.Place, spec *pipelinespec.FileLocation, secrets Secrets) fileOption {
	at.Field("path").Require(spec.Path)
	if objstore.KindOf(spec.Path) != "s3" {
		return storageVariables(at, spec, secrets)
	}
	s3 := file.S3{Endpoint: spec.Endpoint, Region: spec.Region}
	if ref := spec.CredentialsSecretRef; ref != nil {
		at := at.Field("credentialsSecretRef")
		s3.AccessKeyID = secrets.read(at, ref, "AWS_ACCESS_KEY_ID", true)
		s3.SecretAccessKey = secrets.read(at, ref, "AWS_SECRET_ACCESS_KEY", true)
		s3.SessionToken = secrets.read(at, ref, "AWS_SESSION_TOKEN", false)
	}
	return s3
}

func storageVariables(at check.Place, spec *pipelinespec.FileLocation, secrets Secrets) file.Variables {
	names, variables := objstore.VariablesOf(spec.Path), file.Variables{}
	if spec.Region != "" {
		at.Field("region").Fail("only an s3:// path has a region; remove it")
	}
	if ref := spec.CredentialsSecretRef; ref != nil {
		at := at.Field("credentialsSecretRef")
		for _, name := range names.Credentials {
			if value := secrets.read(at, ref, name, false); value != "" {
				variables[name] = value
			}
		}
		if len(variables) == 0 && !secrets.Skip && secrets.Dir != "" {
			at.Fail("the Secret %q has none of the keys %s; add one", ref.Name, strings.Join(names.Credentials, ", "))
		}
	}
	switch {
	case spec.Endpoint == "":
	case names.Endpoint == "":
		at.Field("endpoint").Fail("an hdfs:// path names its server itself; remove the endpoint")
	default:
		variables[names.Endpoint] = spec.Endpoint
	}
	return variables
}
