package report

import (
	"context"
	"database/sql"

	"github.com/git-jin/git-jin/internal/model/reportfile"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// HeldBackNote stands in the proof of a block that is HeldBack.
const HeldBackNote = "Some tables behind it are not released, so their deliveries are not listed."

// HeldBack names the tables that a report reads and a subset lacks. It runs no query.
func HeldBack(ctx context.Context, conn *sql.Conn, built kls.Build, file *reportfile.Report) ([]string, error) {
	if !built.IsSubset() {
		return nil, nil
	}
	var reads []syntax.Table
	for _, block := range file.Blocks() {
		facts, err := block.Analyse(ctx, conn)
		if err != nil {
			return nil, err
		}
		reads = append(reads, facts.Tables...)
	}
	return built.HeldBackOf(reads), nil
}
