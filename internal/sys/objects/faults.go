package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// task says, for errors, what a request does and which permissions it needs.
type task struct{ what, permission string }

var (
	reading  = task{"read", "s3:GetObject there, and s3:ListBucket to be told that a file is absent"}
	writing  = task{"write", "s3:PutObject and s3:GetObject there"}
	listing  = task{"list", "s3:ListBucket"}
	deleting = task{"delete from", "s3:DeleteObject there"}
)

const noSuchKey = "NoSuchKey"

// answer is what a server said to a request that failed. The status is 0 where it said nothing.
type answer struct {
	status int
	code   string
	// region is where the bucket is, if the server says so.
	region string
}

func answerIn(err error) answer {
	var a answer
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if ok && response.Response != nil && response.Response.Response != nil {
		a.status, a.region = response.HTTPStatusCode(), response.Response.Header.Get("X-Amz-Bucket-Region")
	}
	refusal, ok := errors.AsType[smithy.APIError](err)
	if ok {
		a.code = refusal.ErrorCode()
	}
	return a
}

// explain words a request's error. It leaves out the server's own message, which can quote the request's credentials.
func (b *Bucket) explain(ctx context.Context, t task, key string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	fault := func(format string, args ...any) *diag.Error {
		return diag.Errorf(diag.PublishFailure, "cannot %s %s: %w", t.what, b.Address(key), fmt.Errorf(format, args...))
	}
	// The SDK has no type for this error.
	if strings.Contains(err.Error(), "get identity:") {
		return fault("%s", whyNoCredentials(err)).
			WithHint("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE to a profile that is signed in")
	}
	a := answerIn(err)
	refused := fault("%s answered %d %s", b.server, a.status, cmp.Or(a.code, http.StatusText(a.status)))
	switch a.code {
	case noSuchKey:
		return fault("%w", fs.ErrNotExist).WithHint("run it again")
	case "NoSuchBucket":
		return fault("%s has no bucket %s", b.server, b.Bucket).
			WithHint("create the bucket, or correct the store's address or AWS_ENDPOINT_URL")
	case "AccessDenied":
		return fault("%w", ErrHidden).WithHint("the keys need %s", t.permission)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "Unauthorized", "InvalidToken", "InvalidTokenId", "ExpiredToken":
		return refused.WithHint("the keys are wrong, have expired, or are for another server than AWS_ENDPOINT_URL names")
	case "PermanentRedirect", "AuthorizationHeaderMalformed", "InvalidRegionName", "IllegalLocationConstraintException":
		return refused.WithHint("set AWS_REGION to %s", cmp.Or(a.region, "the bucket's region, which is auto for R2"))
	case "RequestTimeTooSkewed":
		return refused.WithHint("set this machine's clock")
	case "NotImplemented":
		return refused.WithHint("the server must take conditional writes, with If-Match and If-None-Match")
	}
	switch {
	case a.status >= http.StatusInternalServerError || a.status == http.StatusTooManyRequests:
		return refused.WithHint("run it again later")
	case a.status >= http.StatusMultipleChoices:
		return refused.WithHint("check that AWS_ENDPOINT_URL names the server's S3 API, and AWS_REGION the bucket's region")
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("nothing came for %s", b.patience)
	}
	return fault("%s", innermost(err)).WithHint("check the connection to %s, and run it again", b.server)
}

func whyNoCredentials(err error) string {
	_, ofProcess := errors.AsType[*processcreds.ProviderError](err)
	switch {
	case ofProcess: // its message quotes what the program printed
		return "the profile's credential_process gave no credentials"
	case strings.Contains(err.Error(), "no EC2 IMDS role found"): // the last place where the SDK looks
		return "no credentials were found"
	}
	return "no credentials could be had: " + innermost(err).Error()
}

// innermost strips what the SDK and net/http put before a cause, the request's address among it.
func innermost(err error) error {
	request, ok := errors.AsType[*url.Error](err)
	if ok {
		return request.Err
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
