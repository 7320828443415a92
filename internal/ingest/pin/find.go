package pin

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/shape"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/tenant"
)

// delivery is one file on its way into the contract.
type delivery struct {
	*Request
	// from holds the bytes; shown is what messages call them; name is the supplier's.
	from, shown, name string
	// label is set for a file of an archive, and stands in for name where an entry is found or named.
	label string
	// inZone is the file's path in the DLZ, if it is there.
	inZone        string
	sha256        string
	size          int64
	channel, file string
	// renamed collects the keys of Reading.Rename that some file of the request has.
	renamed map[string]bool
	// dates is shared by the files of a request.
	dates plainDates
	// shape is set for a file that was matched by its columns.
	shape *shape.File
}

func (d *delivery) fault(t diag.Type, format string, args ...any) *diag.Error {
	return diag.Errorf(t, format, args...).At(d.shown, 0)
}

// hashed is the file's place under a folder of ours. The hash keeps two clones from colliding.
func (d *delivery) hashed() string { return d.sha256[:hashDigits] + "/" + safeName(d.name) }

const hashDigits = 12

// isClutter is true for what Excel and file browsers leave in a folder.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}

// findOnDisk finds the files that a path names: itself, or those directly in a folder.
func (r *run) findOnDisk(request *Request, given string) ([]*delivery, error) {
	info, err := os.Stat(given)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(given) {
		if inZone, zoneErr := os.Stat(filepath.Join(r.zone.Dir(), given)); zoneErr == nil {
			given, info, err = tenant.Shown(filepath.Join(r.zone.Dir(), given)), inZone, nil
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, diag.Errorf(diag.InputMissing, "there is no file at %s", given).WithHint("check the path; one with spaces needs quotes")
	case err != nil:
		return nil, err
	case !info.IsDir():
		d, err := r.fromDisk(request, given, info)
		return []*delivery{d}, err
	}
	entries, err := os.ReadDir(given)
	var found []*delivery
	for _, entry := range entries {
		if entry.IsDir() || isClutter(entry.Name()) {
			continue
		}
		one, err := r.findOnDisk(request, filepath.Join(given, entry.Name()))
		if err != nil {
			return nil, err
		}
		found = append(found, one...)
	}
	if err == nil && len(found) == 0 {
		err = diag.Errorf(diag.InputMissing, "there is no file directly in the folder %s", given).WithHint("name the files themselves")
	}
	return found, err
}

func (r *run) fromDisk(request *Request, given string, info fs.FileInfo) (*delivery, error) {
	d := &delivery{Request: request, from: given, shown: given, name: filepath.Base(given)}
	if request.fetched() || request.Uploaded {
		d.shown = d.name
	}
	switch {
	case !info.Mode().IsRegular():
		return nil, d.fault(diag.InputMissing, "this is a pipe or a device, not a file").WithHint("save the delivery under its name, and pin that")
	case strings.HasPrefix(d.name, "~$"):
		return nil, d.fault(diag.ForbiddenIO, "this is the lock file of an open workbook, not a delivery").WithHint("pin the file without ~$ in its name")
	}
	absolute, err := filepath.Abs(given)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(absolute))
	if err != nil {
		return nil, err
	}
	d.from = filepath.Join(folder, d.name)
	d.inZone, _ = files.Within(r.zone.Dir(), d.from)
	d.sha256, d.size, err = files.SHA256(d.from)
	return d, err
}

// copyOut returns a local file with bytes that the DLZ's history has.
func (r *run) copyOut(ctx context.Context, want dlz.Want) (string, error) {
	if from, ok := r.local[want.SHA256]; ok {
		return from, nil
	}
	blob, err := r.zone.Find(ctx, want)
	if err != nil {
		return "", err
	}
	in, err := blob.Open(ctx)
	if err != nil {
		return "", err
	}
	defer in.Close()
	if err := os.MkdirAll(r.scratch, 0o700); err != nil {
		return "", err
	}
	out, err := os.CreateTemp(r.scratch, "")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(out, in)
	return out.Name(), errors.Join(err, out.Close())
}

// isInZoneSeries is true for a series whose members are in the DLZ.
func isInZoneSeries(f *afs.File) bool { return f.IsSeries() && f.Source != nil && f.Source.Seam == "" }

// within returns a path relative to a folder of the DLZ, if it is under it.
func within(folder, file string) (string, bool) {
	folder = path.Clean(folder)
	if folder == "." {
		return file, file != ""
	}
	return strings.CutPrefix(file, folder+"/")
}

// waiting finds the files in the folders of series that the contract does not name, committed or not.
func (r *run) waiting(ctx context.Context, request *Request) ([]*delivery, error) {
	arrivals, err := extract.Waiting(r.zone, r.contract)
	if err != nil {
		return nil, err
	}
	committed := len(arrivals)
	dropped, err := r.uncommitted()
	var found []*delivery
	faults := diag.All(err)
	for i, a := range append(arrivals, dropped...) {
		if request.allows(a.Channel, a.File) {
			d, err := r.fromZone(ctx, request, a.Path, i < committed)
			faults.Add(err)
			if err == nil {
				d.channel, d.file = a.Channel, a.File
				found = append(found, d)
			}
		}
	}
	return found, faults.Err()
}

// uncommitted lists the files that were put directly into the folder of a series, and are not yet in the DLZ's HEAD.
func (r *run) uncommitted() ([]extract.Arrival, error) {
	var found []extract.Arrival
	for c, f := range new(Request).entries(r.contract) {
		if !isInZoneSeries(f) {
			continue
		}
		known, err := r.zone.List(path.Clean(f.Source.Path))
		if err != nil {
			return nil, err
		}
		entries, _ := os.ReadDir(filepath.Join(r.zone.Dir(), f.Source.Path)) // a folder that is not checked out has none
		for _, entry := range entries {
			name := entry.Name()
			isKnown := slices.Contains(known, name) || slices.Contains(f.Source.Ignore, name)
			if entry.Type().IsRegular() && !isClutter(name) && !isKnown {
				found = append(found, extract.Arrival{Channel: c.ID, File: f.ID, Name: name, Path: path.Join(f.Source.Path, name)})
			}
		}
	}
	return found, nil
}

func (r *run) fromZone(ctx context.Context, request *Request, at string, committed bool) (d *delivery, err error) {
	from := filepath.Join(r.zone.Dir(), at)
	d = &delivery{Request: request, from: from, shown: tenant.Shown(from), name: path.Base(at), inZone: at}
	if committed {
		if d.from, err = r.copyOut(ctx, dlz.Want{Path: at}); err != nil {
			return nil, err
		}
	}
	if d.sha256, d.size, err = files.SHA256(d.from); err != nil {
		return nil, err
	}
	return d, r.zone.RefuseWithdrawn(d.shown, d.sha256)
}

// find finds the deliveries that a path names. One that the DLZ has committed
// is taken from the commit wherever its checkout would give other bytes, or none.
func (r *run) find(ctx context.Context, request *Request, given string) ([]*delivery, error) {
	if name := r.absentInZone(given); name != "" && r.zone.Obscured(ctx, name) {
		d, err := r.fromZone(ctx, request, name, true)
		return []*delivery{d}, err
	}
	found, err := r.findOnDisk(request, given)
	if err != nil {
		return nil, err
	}
	var faults diag.List
	for i, d := range found {
		if d.inZone != "" && r.zone.Obscured(ctx, d.inZone) {
			found[i], err = r.fromZone(ctx, request, d.inZone, true)
		} else {
			// Landing would refuse it too, but by then reading it has left a copy in build/.
			err = r.zone.RefuseWithdrawn(d.shown, d.sha256)
		}
		faults.Add(err)
		if request.Uploaded {
			faults.Add(r.findWaiting(ctx, d))
		}
	}
	return found, faults.Err()
}

// findWaiting gives an uploaded file the place where it already waits in the DLZ, if it does.
func (r *run) findWaiting(ctx context.Context, d *delivery) error {
	arrivals, err := extract.Waiting(r.zone, r.contract)
	for _, a := range arrivals {
		if path.Base(a.Path) != d.name {
			continue
		}
		blob, err := r.zone.Find(ctx, dlz.Want{Path: a.Path, SHA256: d.sha256, Size: d.size})
		if err == nil && blob.Verify(ctx) == nil {
			d.inZone = a.Path
		}
	}
	return err
}

// absentInZone reads a path at which there is no file as one in the DLZ. It is "" for any other.
func (r *run) absentInZone(given string) string {
	if _, err := os.Lstat(given); err == nil {
		return ""
	}
	if name, ok := files.Within(r.zone.Dir(), given); ok {
		return name
	}
	return filepath.Clean(given)
}
