package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Bucket is a Store on a server that speaks S3 and honours conditional writes.
type Bucket struct {
	Location
	client *s3.Client
	// server names the endpoint in messages.
	server   string
	partSize int64
	patience time.Duration
}

func (b *Bucket) name(key string) string { return path.Join(b.Prefix, key) }

// Address is the file's s3:// URL.
func (b *Bucket) Address(key string) string { return "s3://" + path.Join(b.Bucket, b.name(key)) }

// Read implements Store. A file's version is its ETag.
func (b *Bucket) Read(ctx context.Context, key string) (content []byte, version string, err error) {
	got, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.Bucket, Key: new(b.name(key))})
	if err == nil {
		defer got.Body.Close()
		content, err = readSmall(got.Body)
	}
	if err != nil {
		return nil, "", b.explain(ctx, reading, key, err)
	}
	return content, aws.ToString(got.ETag), nil
}

// Swap implements Store.
func (b *Bucket) Swap(ctx context.Context, key, version string, content []byte) (bool, error) {
	request, err := b.putRequest(key, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	if err != nil {
		return false, err
	}
	request.CacheControl = new("no-cache")
	if version == "" {
		request.IfNoneMatch = new("*")
	} else {
		request.IfMatch = &version
	}
	_, err = b.client.PutObject(ctx, request)
	answer := answerIn(err)
	// Amazon answers 409 while another write is under way, and R2 429 just after one.
	overtaken := answer.status == http.StatusPreconditionFailed || answer.status == http.StatusConflict ||
		answer.status == http.StatusTooManyRequests || answer.code == noSuchKey
	if overtaken {
		return false, nil
	}
	return err == nil, b.explain(ctx, writing, key, err)
}

// Download implements Store. After a broken connection it goes on where it was, as long as it gets further.
func (b *Bucket) Download(ctx context.Context, key string, to io.Writer) error {
	request := &s3.GetObjectInput{Bucket: &b.Bucket, Key: new(b.name(key))}
	for done := int64(0); ; {
		got, err := b.client.GetObject(ctx, request)
		if err != nil {
			return b.explain(ctx, reading, key, err)
		}
		copied, err := io.Copy(to, got.Body)
		got.Body.Close()
		if _, ofDisk := errors.AsType[*fs.PathError](err); err == nil || ofDisk {
			return err
		}
		if copied == 0 {
			return b.explain(ctx, reading, key, err)
		}
		done += copied
		request.Range = new(fmt.Sprintf("bytes=%d-", done))
	}
}

// Folders implements Store.
func (b *Bucket) Folders(ctx context.Context, folder string) ([]string, error) {
	var names []string
	err := b.list(ctx, folder, new("/"), func(page *s3.ListObjectsV2Output) error {
		for _, prefix := range page.CommonPrefixes {
			names = append(names, path.Base(aws.ToString(prefix.Prefix)))
		}
		return nil
	})
	return names, err
}

// RemoveAll implements Store.
func (b *Bucket) RemoveAll(ctx context.Context, folder string) error {
	return b.list(ctx, folder, nil, func(page *s3.ListObjectsV2Output) error {
		for _, object := range page.Contents {
			_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.Bucket, Key: object.Key})
			if err != nil {
				return b.explain(ctx, deleting, folder, err)
			}
		}
		return nil
	})
}

func (b *Bucket) list(
	ctx context.Context, folder string, delimiter *string, visit func(*s3.ListObjectsV2Output) error,
) error {
	request := &s3.ListObjectsV2Input{Bucket: &b.Bucket, Prefix: new(b.name(folder) + "/"), Delimiter: delimiter}
	for pages := s3.NewListObjectsV2Paginator(b.client, request); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return b.explain(ctx, listing, folder, err)
		}
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}
