package servertest

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const region = "us-east-1"

// Bucket is an empty bucket on an S3 server.
type Bucket struct {
	// Address is the server's, or that of a Proxy to it.
	Address, Name string
}

// URL is what jin.store is set to.
func (b Bucket) URL() string { return "s3://" + b.Name + "/releases" }

// Env leads a client to this bucket's server and to no other: it reads no file of the user's, and asks no
// metadata service.
func (b Bucket) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=http://" + b.Address, "AWS_ENDPOINT_URL_S3=", "AWS_REGION=" + region,
		"AWS_ACCESS_KEY_ID=" + User, "AWS_SECRET_ACCESS_KEY=" + Secret, "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Setenv gives the test's own process Env in place of its AWS_ variables, and then some more of the form NAME=VALUE.
func (b Bucket) Setenv(t testing.TB, more ...string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, entry := range append(b.Env(), more...) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// Client reads and writes the bucket behind the product's back.
func (b Bucket) Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: new("http://" + b.Address), UsePathStyle: true, Region: region, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(User, Secret, ""),
	})
}

// NewBucket creates a bucket on the shared server.
func NewBucket(t testing.TB) Bucket {
	t.Helper()
	return createBucket(t, shared(t, S3Variable))
}

// OwnS3 starts a server that the test may kill.
func OwnS3(t testing.TB) (*Server, Bucket) {
	t.Helper()
	server := own(t, S3Variable, StartS3)
	return server, createBucket(t, server.Address)
}

func createBucket(t testing.TB, address string) Bucket {
	t.Helper()
	b := Bucket{address, "test-" + strings.ToLower(rand.Text())}
	if _, err := b.Client().CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &b.Name}); err != nil {
		t.Fatal(err)
	}
	return b
}

// StartS3 starts a new MinIO, which calls nobody.
func StartS3() (*Server, error) {
	s, err := newServer("s3")
	if err != nil {
		return nil, err
	}
	s.command = func() *exec.Cmd {
		command := exec.Command("minio", "server", "--quiet", "--address", s.Address, "data")
		command.Dir = s.dir
		command.Env = []string{
			"HOME=" + s.dir, "MINIO_ROOT_USER=" + User, "MINIO_ROOT_PASSWORD=" + Secret,
			"MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off",
		}
		return command
	}
	s.answers = func(ctx context.Context) error {
		_, err := Bucket{Address: s.Address}.Client().ListBuckets(ctx, nil)
		return err
	}
	s.crash = syscall.SIGKILL
	if err := s.Start(); err != nil {
		s.Remove()
		return nil, err
	}
	return s, nil
}
