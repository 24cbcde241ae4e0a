package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/weirstream/weir/internal/objstore"
)

// SASL is a user's credentials.
type SASL struct {
	// Mechanism is PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
	Mechanism string
	// Username and Password are for PLAIN and SCRAM.
	Username, Password string
	// OAuth is for OAUTHBEARER.
	OAuth *OAuth
	// AWS is for AWS_MSK_IAM. When it is nil, the process logs in as it does to S3: with the keys
	// in its environment, or with its role.
	AWS *AWSKeys
}

// AWSKeys is an identity in AWS. The region comes from the brokers' names, or else from AWS_REGION.
type AWSKeys struct {
	AccessKeyID, SecretAccessKey string
	// SessionToken belongs to temporary keys.
	SessionToken string
}

func (s *SASL) mechanism() (sasl.Mechanism, error) {
	name := strings.ToUpper(s.Mechanism)
	switch {
	case s.OAuth != nil && name != "OAUTHBEARER":
		return nil, fmt.Errorf("the SASL mechanism is %q, but OAuth needs OAUTHBEARER", s.Mechanism)
	case s.AWS != nil && name != "AWS_MSK_IAM":
		return nil, fmt.Errorf("the SASL mechanism is %q, but AWS needs AWS_MSK_IAM", s.Mechanism)
	}
	switch name {
	case "PLAIN":
		return plain.Auth{User: s.Username, Pass: s.Password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: s.Username, Pass: s.Password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: s.Username, Pass: s.Password}.AsSha512Mechanism(), nil
	case "OAUTHBEARER":
		return s.OAuth.mechanism()
	case "AWS_MSK_IAM":
		return aws.ManagedStreamingIAM(s.AWS.auth), nil
	}
	return nil, fmt.Errorf("the SASL mechanism is %q; use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM",
		s.Mechanism)
}

// auth is called at each login, so a role's keys are renewed.
func (k *AWSKeys) auth(context.Context) (aws.Auth, error) {
	if k != nil {
		return aws.Auth{AccessKey: k.AccessKeyID, SecretKey: k.SecretAccessKey, SessionToken: k.SessionToken}, nil
	}
	own, err := objstore.FromEnv().WithCurrentKeys()
	if err == nil && own.AccessKeyID == "" {
		err = errors.New("the process has neither keys nor a role")
	}
	if err != nil {
		return aws.Auth{}, fmt.Errorf("AWS_MSK_IAM has no credentials: %w; give the job a role, or keys in sasl", err)
	}
	return aws.Auth{AccessKey: own.AccessKeyID, SecretKey: own.SecretAccessKey, SessionToken: own.SessionToken}, nil
}
