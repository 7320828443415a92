package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/git-jin/git-jin/internal/sys/servertest"
)

func tryOpen(t *testing.T, at servertest.Bucket, env ...string) (*Bucket, error) {
	at.Setenv(t, append(env, "AWS_MAX_ATTEMPTS=1")...)
	return OpenBucket(t.Context(), Location{Bucket: at.Name, Prefix: "releases"})
}

func open(t *testing.T, at servertest.Bucket, env ...string) *Bucket {
	t.Helper()
	b, err := tryOpen(t, at, env...)
	check(t, err)
	return b
}

// served is a bucket on a server that answers as the test says.
func served(t *testing.T, handler http.HandlerFunc) servertest.Bucket {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return servertest.Bucket{Address: server.Listener.Addr().String(), Name: "acme"}
}

// failingFrom is a file on a disk that breaks at an offset.
type failingFrom struct {
	io.ReaderAt
	offset int64
}

func (f failingFrom) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= f.offset {
		return 0, errors.New("a bad sector")
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestALargeFileGoesInPartsOrLeavesNone(t *testing.T) {
	at := servertest.NewBucket(t)
	b := open(t, at)
	b.partSize = 5 << 20 // the least that S3 takes
	content := noise(10<<20 + 1)
	check(t, b.Upload(t.Context(), "whole", section(content)))
	var got bytes.Buffer
	check(t, b.Download(t.Context(), "whole", &got))
	head, err := at.Client().HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &at.Name, Key: new("releases/whole")})
	check(t, err)
	if !bytes.Equal(got.Bytes(), content) || !strings.HasSuffix(*head.ETag, `-3"`) {
		t.Errorf("%d bytes came back, with the ETag %s", got.Len(), *head.ETag)
	}

	broken := io.NewSectionReader(failingFrom{bytes.NewReader(content), 9 << 20}, 0, int64(len(content)))
	wantFault(t, b.Upload(t.Context(), "broken", broken), "a bad sector")
	left, err := at.Client().ListMultipartUploads(t.Context(),
		&s3.ListMultipartUploadsInput{Bucket: &at.Name, Prefix: new("releases/broken")})
	check(t, err)
	if len(left.Uploads) > 0 {
		t.Error("the upload was not aborted")
	}
}

func TestADownloadGoesOnWhereItBroke(t *testing.T) {
	content := noise(10_000)
	b := open(t, served(t, func(w http.ResponseWriter, r *http.Request) {
		var from int
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from) // the first request has no range
		w.Header().Set("Content-Length", fmt.Sprint(len(content)-from))
		_, _ = w.Write(content[from:min(from+3000, len(content))])
	}))
	var got bytes.Buffer
	check(t, b.Download(t.Context(), "file", &got))
	if !bytes.Equal(got.Bytes(), content) {
		t.Errorf("%d other bytes came", got.Len())
	}
}

func TestAStalledServerIsGivenUp(t *testing.T) {
	over, end := context.WithCancel(t.Context())
	defer end()
	at := served(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/body") {
			w.(http.Flusher).Flush()
		}
		<-over.Done()
	})
	b := open(t, at)
	b.patience = 50 * time.Millisecond
	wantFault(t, b.Download(t.Context(), "head", io.Discard), "nothing came for 50ms")
	wantFault(t, b.Download(t.Context(), "body", io.Discard), "nothing came for 50ms")
	wantFault(t, b.Upload(t.Context(), "file", section(noise(100))), "nothing came for 50ms")

	// So is the service that exchanges a web identity for keys. It heeds only a variable of its own for its endpoint.
	token := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(token, []byte(servertest.Secret), 0o600))
	b = open(t, at, "AWS_ENDPOINT_URL_STS=http://"+at.Address, "AWS_ACCESS_KEY_ID=",
		"AWS_WEB_IDENTITY_TOKEN_FILE="+token, "AWS_ROLE_ARN=arn:aws:iam::1:role/releaser")
	b.patience = 50 * time.Millisecond
	wantFault(t, b.Download(t.Context(), "head", io.Discard), "no credentials could be had", at.Address)
}

func TestMistakesInTheSettingsAreNamed(t *testing.T) {
	at := servertest.NewBucket(t)
	config := filepath.Join(t.TempDir(), "config")
	check(t, os.WriteFile(config, []byte("[default]\ncredential_process = echo "+servertest.Secret+"\n"), 0o600))
	const noKeys = "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY="
	for env, want := range map[string]string{
		noKeys:                                "no credentials were found",
		noKeys + " AWS_CONFIG_FILE=" + config: "credential_process",
		"AWS_ACCESS_KEY_ID=nobody":            "the keys are wrong",
		"AWS_SECRET_ACCESS_KEY=" + servertest.Secret + "x":                   "the keys are wrong",
		"AWS_ENDPOINT_URL=http://me:" + servertest.Secret + "@" + at.Address: "has a user or a password",
		"AWS_ENDPOINT_URL=" + at.Address:                                     "https://HOST",
		"AWS_PROFILE=absent":                                                 "absent",
	} {
		b, err := tryOpen(t, at, strings.Fields(env)...)
		if err == nil {
			_, _, err = b.Read(t.Context(), "file")
		}
		wantFault(t, err, want)
	}
	check(t, open(t, at, "AWS_REGION=", "AWS_DEFAULT_REGION=").Upload(t.Context(), "no region", section(nil)))
	at.Name += "-absent"
	_, _, err := open(t, at).Read(t.Context(), "file")
	wantFault(t, err, "has no bucket "+at.Name)
}

// These are the answers of other servers than MinIO.
func TestRefusalsAreWorded(t *testing.T) {
	refusing := func(status int, code string) *Bucket {
		return open(t, served(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-central-2")
			w.WriteHeader(status)
			fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, servertest.Secret)
		}))
	}
	for _, test := range []struct {
		status     int
		code, want string
	}{
		{301, "PermanentRedirect", "set AWS_REGION to eu-central-2"},
		{403, "AccessDenied", "s3:PutObject"},
		{400, "ExpiredToken", "have expired"},
		{501, "NotImplemented", "conditional writes"},
		{503, "SlowDown", "later"},
		{405, "", "the server's S3 API"},
	} {
		_, err := refusing(test.status, test.code).Swap(t.Context(), "file", "", nil)
		wantFault(t, err, "s3://acme/releases/file", test.want)
		if errors.Is(err, ErrHidden) != (test.code == "AccessDenied") {
			t.Errorf("%s: %v", test.code, err)
		}
	}
	for status, code := range map[int]string{409: "ConditionalRequestConflict", 404: noSuchKey, 429: "TooManyRequests"} {
		swapped, err := refusing(status, code).Swap(t.Context(), "file", `"old"`, nil)
		if swapped || err != nil {
			t.Errorf("%s: %v, %v", code, swapped, err)
		}
	}
}
