package results

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// DuckDB would write the first as doubles, and cut the others short. A quoted name is matched only to be passed over.
var lossyInParquet = lazy.Regexp(`"(?:[^"]|"")*"|'(?:[^']|'')*'|\b(U?HUGEINT|BIGNUM|INTERVAL|TIME WITH TIME ZONE)\b`)

// ParquetType is the type nearest to a DuckDB type that keeps its values exact in Parquet.
func ParquetType(kind string) string {
	return lossyInParquet().ReplaceAllStringFunc(kind, func(found string) string {
		switch {
		case found[0] == '"' || found[0] == '\'':
			return found
		case strings.HasSuffix(found, "HUGEINT"):
			return "DECIMAL(38,0)"
		}
		return "VARCHAR"
	})
}

// writeParquet hands the rows as text to a second database, which runs none of the user's SQL, and so may write.
func writeParquet(ctx context.Context, out io.Writer, query *kls.Query) (int64, error) {
	scratch, err := os.MkdirTemp("", "git-jin-parquet-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	text, parquet := filepath.Join(scratch, "rows.jsonl"), filepath.Join(scratch, "rows.parquet")
	rows, longest, err := spool(ctx, text, query)
	if err != nil {
		return 0, err
	}
	db, err := duck.Open(ctx, duck.Config{TempDir: scratch})
	if err != nil {
		return 0, err
	}
	defer db.Close()
	if err := db.Lock(ctx, scratch); err != nil {
		return 0, err
	}
	values := make([]string, len(query.Columns))
	for i, c := range query.Columns {
		kind := ParquetType(c.Type)
		if strings.HasPrefix(kind, "UNION(") { // its text does not say which member it is
			kind = "VARCHAR"
		}
		values[i] = fmt.Sprintf("CAST(cells[%d] AS %s) AS %s", i+1, kind, duck.Ident(c.Name))
	}
	from := fmt.Sprintf("read_json(%s, format = 'newline_delimited', records = false, columns = {cells: 'VARCHAR[]'}, "+
		"hive_partitioning = false, maximum_object_size = %d)", duck.Path(text), max(2*longest, 1<<20))
	statement := "COPY (SELECT " + strings.Join(values, ", ") + " FROM " + from + ") TO " + duck.Literal(parquet) +
		" (FORMAT parquet, COMPRESSION snappy)"
	if err := duck.Run(ctx, db, statement); err != nil {
		return 0, err
	}
	finished, err := os.Open(parquet)
	if err != nil {
		return 0, err
	}
	defer finished.Close()
	_, err = io.Copy(out, finished)
	return rows, err
}

// spool writes each row as a JSON array of texts, and returns the length of the longest line too.
func spool(ctx context.Context, path string, query *kls.Query) (rows int64, longest int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, 0, err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	texts := make([]*string, len(query.Columns))
	err = query.Text(ctx, 0, func(cells []sql.NullString) error {
		for i := range cells {
			texts[i] = nil
			if cells[i].Valid {
				texts[i] = &cells[i].String
			}
		}
		line, err := json.Marshal(texts)
		if err != nil {
			return err
		}
		rows++
		longest = max(longest, len(line))
		_, err = out.Write(append(line, '\n'))
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return 0, 0, errors.Join(err, file.Close())
	}
	return rows, longest, file.Close()
}
