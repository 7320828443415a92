package browse

import (
	"context"
	"encoding/json"

	"github.com/git-jin/git-jin/internal/model/reportfile"
	"github.com/git-jin/git-jin/internal/share/report"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// largestReport bounds the bytes of a document that the child hands to the desk.
const largestReport = 32 << 20

// ReportFile is a report as a commit has it. One with no Path is the tenant's summary.
type ReportFile struct {
	Commit, Path string
	Content      []byte
}

// Report runs a report in the child process. The Store's build must be that of the file's commit.
func (s *Store) Report(ctx context.Context, file ReportFile) (*report.Document, error) {
	answer, err := s.ask(ctx, request{Report: &file})
	if err != nil {
		return nil, err
	}
	var document report.Document
	return &document, json.Unmarshal(answer.Document, &document)
}

// HeldBackFrom is report.HeldBack in this build.
func (s *Store) HeldBackFrom(ctx context.Context, file *reportfile.Report) ([]string, error) {
	return report.HeldBack(ctx, s.reader.Conn, s.Manifest.Build, file)
}

// runReport gives the document as JSON, since gob cannot carry the nil of a NULL.
func (s *Store) runReport(ctx context.Context, file ReportFile) (encoded []byte, err error) {
	manifest := *s.Manifest
	manifest.AFSCommit = file.Commit
	parsed := report.Summary(&manifest)
	if file.Path != "" {
		parsed, err = reportfile.Parse(file.Path, file.Content)
		if err != nil {
			return nil, err
		}
	}
	document, err := report.Run(ctx, s.reader.Conn, &manifest, parsed, false)
	if err != nil {
		return nil, err
	}
	encoded, err = json.Marshal(document)
	if len(encoded) > largestReport {
		return nil, diag.Errorf(diag.LimitExceeded, "this report is too large for the desk").
			WithHint("show fewer rows, or write it with `git jin report`")
	}
	return encoded, err
}
