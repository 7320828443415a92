package objects

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

const (
	// smallestPart is the size past which a file goes up in parts, so that a broken connection costs only one.
	smallestPart = 32 << 20
	// mostParts is S3's limit.
	mostParts     = 10_000
	partsAtOnce   = 4
	abortPatience = 5 * time.Second
)

var contentTypes = map[string]string{".json": "application/json", ".html": "text/html; charset=utf-8"}

func contentType(key string) *string {
	return new(cmp.Or(contentTypes[path.Ext(key)], "application/octet-stream"))
}

// contentMD5 is the hash by which the server refuses what arrives damaged.
func contentMD5(content *io.SectionReader) (*string, error) {
	hash := md5.New()
	_, err := io.Copy(hash, io.NewSectionReader(content, 0, content.Size()))
	return new(base64.StdEncoding.EncodeToString(hash.Sum(nil))), err
}

func (b *Bucket) putRequest(key string, content *io.SectionReader) (*s3.PutObjectInput, error) {
	sum, err := contentMD5(content)
	return &s3.PutObjectInput{
		Bucket: &b.Bucket, Key: new(b.name(key)), ContentType: contentType(key),
		Body: content, ContentLength: new(content.Size()), ContentMD5: sum,
	}, err
}

// Upload implements Store. It streams the content, and holds none of it in memory.
func (b *Bucket) Upload(ctx context.Context, key string, content *io.SectionReader) error {
	if content.Size() > b.partSize {
		return b.explain(ctx, writing, key, b.uploadInParts(ctx, key, content))
	}
	request, err := b.putRequest(key, content)
	if err != nil {
		return err
	}
	_, err = b.client.PutObject(ctx, request)
	return b.explain(ctx, writing, key, err)
}

func (b *Bucket) uploadInParts(ctx context.Context, key string, content *io.SectionReader) error {
	upload, err := b.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: &b.Bucket, Key: new(b.name(key)), ContentType: contentType(key),
	})
	if err != nil {
		return err
	}
	name := new(b.name(key))
	parts, err := b.sendParts(ctx, s3.UploadPartInput{Bucket: &b.Bucket, Key: name, UploadId: upload.UploadId}, content)
	if err == nil {
		_, err = b.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &b.Bucket, Key: name, UploadId: upload.UploadId,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		})
	}
	if err != nil {
		// Parts are stored and billed until their upload ends, so this is tried after an interrupt too.
		ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), abortPatience)
		defer stop()
		abort := &s3.AbortMultipartUploadInput{Bucket: &b.Bucket, Key: name, UploadId: upload.UploadId}
		_, _ = b.client.AbortMultipartUpload(ctx, abort) // the first error says more
	}
	return err
}

// sendParts makes all parts but the last of one size, as R2 demands.
func (b *Bucket) sendParts(
	ctx context.Context, upload s3.UploadPartInput, content *io.SectionReader,
) ([]types.CompletedPart, error) {
	size := max(b.partSize, content.Size()/mostParts+1)
	parts := make([]types.CompletedPart, (content.Size()-1)/size+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for i := range parts {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			start := int64(i) * size
			part := io.NewSectionReader(content, start, min(size, content.Size()-start))
			sum, err := contentMD5(part)
			if err != nil {
				return err
			}
			request := upload
			request.PartNumber, request.ContentMD5 = new(int32(i+1)), sum
			request.Body, request.ContentLength = part, new(part.Size())
			sent, err := b.client.UploadPart(ctx, &request)
			if err == nil {
				parts[i] = types.CompletedPart{PartNumber: request.PartNumber, ETag: sent.ETag}
			}
			return err
		})
	}
	return parts, group.Wait()
}
