package objects

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

const (
	// defaultRegion is MinIO's own, and R2 takes it for its region auto. Amazon names the right one if it is wrong.
	defaultRegion = "us-east-1"
	// patience is how long a connection may carry no byte in either direction.
	patience = 30 * time.Second
)

// OpenBucket reads the AWS_ variables and Amazon's files of settings, and sends nothing yet.
// The variables may be removed afterwards.
func OpenBucket(ctx context.Context, at Location) (*Bucket, error) {
	b := &Bucket{Location: at, partSize: smallestPart, patience: patience}
	watch := func(t *http.Transport) { t.DialContext = b.dial }
	// The services that hand out credentials get this client too.
	client := awshttp.NewBuildableClient().WithTransportOptions(watch)
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithHTTPClient(client), config.WithDefaultRegion(defaultRegion), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, diag.Errorf(diag.PublishFailure, "cannot read the settings for S3: %s", err).
			WithHint("check the AWS_ variables, and the profile in ~/.aws/config")
	}
	b.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		// Other servers than Amazon's seldom have a host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		// Not all of them take the SDK's own checksums, so each upload has a Content-MD5 instead.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		// By now the SDK has added the certificates of AWS_CA_BUNDLE, and may have put in a dialer of its own.
		adapted, _ := o.HTTPClient.(*awshttp.BuildableClient)
		o.HTTPClient = cmp.Or(adapted, client).WithTransportOptions(watch)
	})
	b.server, err = serverAt(b.client.Options().BaseEndpoint)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// serverAt names an endpoint for messages. Its errors do not quote it, since it may hold a password.
func serverAt(endpoint *string) (string, error) {
	if endpoint == nil {
		return "Amazon S3", nil
	}
	if strings.Contains(*endpoint, "@") {
		return "", diag.Errorf(diag.PublishFailure, "AWS_ENDPOINT_URL has a user or a password in it").
			WithHint("leave only the server's address, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	address, err := url.Parse(*endpoint)
	web := err == nil && (address.Scheme == "https" || address.Scheme == "http")
	if !web || address.Host == "" || address.RawQuery != "" {
		return "", diag.Errorf(diag.PublishFailure, "AWS_ENDPOINT_URL is not the address of a server").
			WithHint("write it as https://HOST or https://HOST:PORT")
	}
	return address.Host, nil
}

func (b *Bucket) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: b.patience}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn, b.patience}, nil
}

// watchedConn fails once it has stalled. A limit for a whole request would also end a slow transfer that is sound.
type watchedConn struct {
	net.Conn
	patience time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	c.extend()
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	c.extend()
	return c.Conn.Write(p)
}

func (c watchedConn) extend() {
	_ = c.SetDeadline(time.Now().Add(c.patience)) // it fails only once the connection is closed
}
