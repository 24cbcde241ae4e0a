package objstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/minio/minio-go/v7"
)

// explain turns an error of the S3 client into one that tells the user what to do.
func (b *bucket) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[credentialsError](err); ok {
		return failure.explained
	}
	if reply, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return b.explainReply(reply)
	}
	return ExplainNoAnswer("S3", b.endpoint.String(), "AWS_CA_BUNDLE", err)
}

func (b *bucket) explainReply(reply minio.ErrorResponse) error {
	switch reply.Code {
	case minio.NoSuchKey:
		return ErrNotFound
	case minio.PreconditionFailed, "ConditionalRequestConflict", "FileAlreadyExists":
		return ErrConflict
	case minio.NoSuchBucket:
		return fmt.Errorf("the bucket %q does not exist at %s; create it or correct the URL", cmp.Or(reply.BucketName, b.name), b.endpoint)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "InvalidTokenId", "ExpiredToken":
		check := "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
		if b.identity == profile {
			check = "the AWS profile"
		}
		return fmt.Errorf("%s rejected the credentials (%s); check %s", b.endpoint, reply.Code, check)
	case minio.AccessDenied:
		if b.identity == anonymous {
			return fmt.Errorf("%s denied access without credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", b.endpoint)
		}
		return fmt.Errorf("%s denied access; check that the credentials may list, read, write and delete there", b.endpoint)
	}
	message := fmt.Sprintf("%s answered %d %s: %.200q", b.endpoint, reply.StatusCode, reply.Code, reply.Message)
	busy := reply.StatusCode == http.StatusServiceUnavailable || reply.StatusCode == http.StatusTooManyRequests
	switch {
	case busy || reply.Code == "SlowDown": // within the answer to a bulk delete, it has no status
		return Throttled(message)
	case reply.StatusCode >= http.StatusInternalServerError || reply.Code == "RequestTimeout":
		return Unavailable(message)
	default:
		return errors.New(message)
	}
}
