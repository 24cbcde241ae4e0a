package objstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// renewalTimeout bounds a renewal that can be done without, since all requests wait for it.
	renewalTimeout = 5 * time.Second
	// renewalPause is the time between tries to renew, and between looks at credentials that name no end.
	renewalPause = 30 * time.Second
)

// credentialsOf returns what signs requests.
func credentialsOf(cfg Config, who identity) *credentials.Credentials {
	switch who {
	case profile:
		return credentials.New(&renewer{
			source: &credentials.FileAWSCredentials{Profile: cfg.Profile},
			explainFirst: func(err error) error {
				return fmt.Errorf("cannot log in with the AWS profile %q: %s", cfg.Profile, err.Error())
			},
		})
	case offeredRole:
		return credentials.New(&renewer{
			source: &credentials.IAM{Region: cfg.Region},
			explainFirst: func(err error) error {
				return Unavailable(fmt.Sprintf("cannot get the credentials of the job's role for S3 (%v)", err))
			},
		})
	case machineRole:
		return credentials.New(&renewer{
			source: &credentials.IAM{Region: cfg.Region},
			explainFirst: func(err error) error {
				return fmt.Errorf("found no S3 credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY "+
					"or AWS_PROFILE, or give the job a role (%s)", err.Error())
			},
		})
	default:
		return credentials.NewStaticV4(cfg.AccessKeyID, cfg.SecretAccessKey, cfg.SessionToken)
	}
}

// credentialsError marks a failure to get credentials, which would otherwise look like one of S3 itself.
type credentialsError struct{ explained error }

func (e credentialsError) Error() string { return e.explained.Error() }

// A renewer fetches credentials again when a fifth of their life is left. If that fails,
// it goes on with the old ones for as long as they last. Its caller holds a lock.
type renewer struct {
	source credentials.Provider
	// explainFirst words the failure to get any credentials at all.
	explainFirst func(error) error

	held    credentials.Value
	renewAt time.Time
}

func (r *renewer) IsExpired() bool { return !time.Now().Before(r.renewAt) }

func (r *renewer) Retrieve() (credentials.Value, error) {
	return r.RetrieveWithCredContext(&credentials.CredContext{})
}

func (r *renewer) RetrieveWithCredContext(given *credentials.CredContext) (credentials.Value, error) {
	call := *given
	if r.usable() {
		ctx, cancel := context.WithTimeout(context.Background(), renewalTimeout)
		defer cancel()
		call.Context = ctx
	}
	fresh, err := r.source.RetrieveWithCredContext(&call)
	if err == nil && fresh.AccessKeyID == "" {
		err = errors.New("it gave no access key")
	}
	pause := renewalPause
	switch {
	case err == nil:
		r.held = fresh
		if !fresh.Expiration.IsZero() {
			pause = time.Until(fresh.Expiration) / 5 * 4
		}
	case r.held.AccessKeyID == "":
		return fresh, credentialsError{r.explainFirst(err)}
	case !r.usable():
		message := fmt.Sprintf("the S3 credentials have expired, and renewing them failed (%v)", err)
		return fresh, credentialsError{Unavailable(message)}
	case !r.held.Expiration.IsZero():
		pause = min(pause, time.Until(r.held.Expiration))
	}
	r.renewAt = time.Now().Add(pause)
	return r.held, nil
}

func (r *renewer) usable() bool {
	return r.held.AccessKeyID != "" && (r.held.Expiration.IsZero() || time.Now().Before(r.held.Expiration))
}
