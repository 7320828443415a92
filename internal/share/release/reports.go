package release

import (
	"bytes"
	"context"
	"path/filepath"

	"github.com/git-jin/git-jin/internal/model/reportfile"
	"github.com/git-jin/git-jin/internal/share/report"
	"github.com/git-jin/git-jin/internal/share/report/page"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// LeftOut is a report that a release lacks, with the held-back tables that it reads.
type LeftOut struct {
	Report string   `json:"report"`
	Reads  []string `json:"reads"`
}

// GitHub would rename an asset that has one of these characters.
var unsafeInAsset = lazy.Regexp(`[^\w.-]`)

// addReports runs, on the packed KLS, the reports that read only released tables.
func (b *Bundle) addReports(ctx context.Context, from Source, packed, memoryLimit string) error {
	reports, err := reportfile.Load(from.Revision.Tree.Fresh())
	if err != nil || len(reports) == 0 {
		return err
	}
	reader, err := kls.Open(ctx, packed, memoryLimit)
	if err != nil {
		return err
	}
	defer reader.Close()
	taken := map[string]bool{}
	for _, file := range reports {
		lacking, err := report.HeldBack(ctx, reader.Conn, b.Manifest.Build, file)
		if err != nil {
			return err
		}
		// Where all is released, a table that is absent is a fault of the report, which running it words.
		if len(lacking) > 0 && !from.Policy.AllowsAll() {
			b.LeftOut = append(b.LeftOut, LeftOut{Report: file.ID, Reads: lacking})
			continue
		}
		document, err := report.Run(ctx, reader.Conn, b.Manifest, file, false)
		if err != nil {
			return err
		}
		var html bytes.Buffer
		if err := page.HTML(&html, document); err != nil {
			return err
		}
		path := filepath.Join(b.dir, freeName("report-"+unsafeInAsset().ReplaceAllString(file.ID, "_"), taken)+".html")
		if err := files.Write(path, html.Bytes()); err != nil {
			return err
		}
		if _, err := b.add(path); err != nil {
			return err
		}
	}
	return nil
}
