package kls

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec" //nolint:depguard // this starts our own binary, which is neither git nor a user's script
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Packing describes a new KLS that holds the tables of a manifest and no trace of any other row.
//
// A DuckDB file keeps dropped rows in its free blocks, one block can hold parts of several tables, and blocks are
// padded with scraps of the writer's memory. So a process that has opened the old file cannot write such a KLS. It
// hands the rows over as Parquet, which has no padding, to a new process.
type Packing struct {
	// From is the KLS to read, and Dir an empty folder to work in.
	From, Dir string
	// Manifest is From's own, or one that Only has made of it.
	Manifest *Manifest
	// KeepSchema keeps views as views, and collations. It needs From's own manifest.
	KeepSchema bool
	// Jobs is how many tables are copied side by side; 0 is one for each CPU.
	Jobs        int
	MemoryLimit string
	// Binary is the program that is started to write the file. If empty, it is the running one.
	Binary string
}

// writerName is the program name under which a binary that links this package writes a packed file and exits.
const writerName = "git-jin (writing a KLS)"

// The writer starts before main, so that it also works in other programs that use our hooks.
func init() {
	if len(os.Args) != 1 || os.Args[0] != writerName {
		return
	}
	duck.FitProcess()
	var p Packing
	err := json.NewDecoder(os.Stdin).Decode(&p)
	if err == nil {
		err = p.write(context.Background())
	}
	if err != nil {
		fault := diag.All(err)[0]
		report := writerFault{Type: fault.Type, Message: fault.Message, Hint: fault.Hint}
		_ = json.NewEncoder(os.Stdout).Encode(report) // the exit code says that it failed
		os.Exit(1)
	}
	os.Exit(0)
}

// writerFault carries an error from the writer to the process that started it.
type writerFault struct {
	Type          diag.Type
	Message, Hint string
}

// Pack writes the file in p.Dir, and returns its path for Install.
// A table whose rows do not arrive exactly is an IntegrityMismatch.
func Pack(ctx context.Context, p Packing) (path string, err error) {
	if err := p.handOver(ctx); err != nil {
		return "", err
	}
	if p.Binary == "" {
		p.Binary, err = os.Executable()
		if err != nil {
			return "", err
		}
	}
	request, err := json.Marshal(p)
	if err != nil {
		return "", err
	}
	var said bytes.Buffer
	writer := exec.CommandContext(ctx, p.Binary)
	writer.Args = []string{writerName}
	writer.Env = []string{}
	writer.Stdin = bytes.NewReader(request)
	writer.Stderr = &said
	report, err := writer.Output()
	var fault writerFault
	switch {
	case err == nil:
		return p.packedFile(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case json.Unmarshal(report, &fault) == nil:
		return "", diag.Errorf(fault.Type, "%s", fault.Message).WithHint("%s", fault.Hint)
	}
	return "", diag.Errorf(diag.StorageUnavailable, "the process that writes the KLS ended early: %w", err).
		WithDetail("%s", bytes.TrimSpace(said.Bytes())).
		WithHint("check free memory and disk space, and run it again")
}

func (p Packing) packedFile() string { return filepath.Join(p.Dir, "packed.duckdb") }

// schemaFile has the tables and views without any row.
func (p Packing) schemaFile() string { return filepath.Join(p.Dir, "schema.duckdb") }

func (p Packing) rowsFile(table int) string {
	return filepath.Join(p.Dir, "rows-"+strconv.Itoa(table)+".parquet")
}

func (p Packing) open(ctx context.Context) (*duck.DB, error) {
	return duck.Open(ctx, duck.Config{MemoryLimit: p.MemoryLimit, TempDir: filepath.Join(p.Dir, "spill")})
}

// eachTable runs work side by side for the tables that have rows of their own.
func (p Packing) eachTable(work func(i int, t *Table) error) error {
	var group errgroup.Group
	group.SetLimit(cmp.Or(p.Jobs, runtime.GOMAXPROCS(0)))
	for i, t := range p.Manifest.Tables {
		if !t.IsView() {
			group.Go(func() error { return work(i, t) })
		}
	}
	return group.Wait()
}

// lostInParquet matches the types whose values Parquet would round or refuse. They travel as text.
var lostInParquet = lazy.Regexp(`\b(U?HUGEINT|INTERVAL|BIT|BIGNUM|TIME WITH TIME ZONE|TIME_NS|TIMESTAMP_M?S)\b`)

// handOver writes the files from which the writer works.
func (p Packing) handOver(ctx context.Context) error {
	db, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.AttachReadOnly(ctx, p.From, Catalog); err != nil {
		return duck.Fault(err)
	}
	if p.KeepSchema {
		if err := db.AttachScratch(ctx, p.schemaFile(), "schema", p.Manifest.Blocks()); err != nil {
			return duck.Fault(err)
		}
		if err := copySchema(ctx, db, Catalog, "schema"); err != nil {
			return err
		}
	}
	return p.eachTable(func(i int, t *Table) error { return export(ctx, db, t, p.rowsFile(i)) })
}

func copySchema(ctx context.Context, db *duck.DB, from, to string) error {
	copying := "COPY FROM DATABASE " + duck.Ident(from) + " TO " + duck.Ident(to) + " (SCHEMA)"
	return duck.Run(ctx, db, copying, "CHECKPOINT "+duck.Ident(to))
}

func export(ctx context.Context, db *duck.DB, t *Table, path string) error {
	conn, err := db.Connect(ctx, Catalog)
	if err != nil {
		return err
	}
	defer conn.Close()
	values := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		values[i] = duck.Ident(c.Name)
		if lostInParquet().MatchString(c.Type) {
			values[i] += "::VARCHAR"
		}
		values[i] += fmt.Sprintf(" AS c%d", i)
	}
	// Small row groups bound the memory. Dictionaries and their filters would cost more time than they save.
	_, err = conn.ExecContext(ctx, "COPY (SELECT "+strings.Join(values, ", ")+" FROM "+t.Ident()+") TO "+
		duck.Literal(path)+" (FORMAT parquet, ROW_GROUP_SIZE 16384, DICTIONARY_SIZE_LIMIT 0)")
	if err != nil {
		return diag.Placed(duck.Fault(err), t.Path, 0)
	}
	return nil
}

// write runs in the new process.
func (p Packing) write(ctx context.Context) (err error) {
	db, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.AttachScratch(ctx, p.packedFile(), Catalog, p.Manifest.Blocks()); err != nil {
		return duck.Fault(err)
	}
	if err := p.createTables(ctx, db); err != nil {
		return err
	}
	err = p.eachTable(func(i int, t *Table) error { return fill(ctx, db, t, p.rowsFile(i)) })
	if err != nil {
		return err
	}
	if err := Stamp(ctx, db, Catalog, p.Manifest); err != nil {
		return duck.Fault(err)
	}
	return duck.Run(ctx, db, "CHECKPOINT "+duck.Ident(Catalog))
}

func (p Packing) createTables(ctx context.Context, db *duck.DB) error {
	if p.KeepSchema {
		if err := db.AttachReadOnly(ctx, p.schemaFile(), "schema"); err != nil {
			return duck.Fault(err)
		}
		return copySchema(ctx, db, "schema", Catalog)
	}
	var statements []string
	for _, t := range p.Manifest.Tables {
		var columns []string
		for _, c := range t.Columns {
			columns = append(columns, duck.Ident(c.Name)+" "+c.Type)
		}
		name := duck.Ident(Catalog, t.Schema, t.Table)
		statements = append(statements,
			"CREATE SCHEMA IF NOT EXISTS "+duck.Ident(Catalog, t.Schema),
			"CREATE TABLE "+name+" ("+strings.Join(columns, ", ")+")")
		statements = append(statements, t.ChangeComments("TABLE", nil)...)
	}
	return duck.Run(ctx, db, statements...)
}

// fill loads a table's rows, and proves that they are the ones that were built.
func fill(ctx context.Context, db *duck.DB, t *Table, path string) error {
	name := duck.Ident(Catalog, t.Schema, t.Table)
	err := db.Exec(ctx, "INSERT INTO "+name+" FROM read_parquet("+duck.Path(path)+", hive_partitioning = false)")
	if err != nil && duck.Fault(err).Type != diag.ModelFailure {
		return duck.Fault(err)
	}
	// A value that does not convert back leaves the table empty, which the digest shows.
	copied, err := Measure(ctx, db, name)
	if err != nil {
		return duck.Fault(err)
	}
	// A later build reuses a table that has a fingerprint, and then relies on the order of its rows too.
	if copied.Digest != t.Digest || t.Fingerprint != "" && !t.InOrder(copied) {
		return diag.Errorf(diag.IntegrityMismatch, "the copy of %s differs from the table that was built", t.Name).
			WithHint("cast columns of unusual types to text in the model, and materialise it if it is a view")
	}
	return os.Remove(path)
}
