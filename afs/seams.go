package afs

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// SeamsFile is where an AFS says what it reads from other repositories, and writes for them. It is optional.
const SeamsFile = "seams.yml"

// Seams is seams.yml.
type Seams struct {
	SchemaVersion int          `yaml:"schema_version"`
	Role          string       `yaml:"role"`
	Reads         []*SeamRead  `yaml:"reads"`
	Writes        []*SeamWrite `yaml:"writes"`
	// Snapshots are for the role publisher alone.
	Snapshots []*Snapshot `yaml:"snapshots"`
	// SmokeTest is the path of a data test.
	SmokeTest string `yaml:"smoke_test"`
	// Further are the user's own seams, besides the standard ones.
	Further []*Seam `yaml:"seams"`

	// MustWrite names what the role asks for and Writes lacks, or is empty.
	MustWrite               string `yaml:"-"`
	RoleLine, SmokeTestLine int    `yaml:"-"`
}

// Seam is an approved way to read another repository's output.
type Seam struct {
	ID        string      `yaml:"id"`
	Bus       string      `yaml:"bus"`
	Endpoints []*Endpoint `yaml:"endpoints"`
	// Manifest is that of each endpoint that names none.
	Manifest string `yaml:"manifest"`
	Line     int    `yaml:"-"`
}

// Endpoint is one kind of file in a seam. Path and Manifest may hold one of {date}, {name}, * and **.
type Endpoint struct {
	Path     string `yaml:"path" yamldoc:"shorthand"`
	Manifest string `yaml:"manifest"`
	// Name tells the endpoints of one seam apart, as a part of an id.
	Name string `yaml:"-"`
	Line int    `yaml:"-"`
}

// SeamRead is a seam of another repository that sources may name.
type SeamRead struct {
	ID   string `yaml:"id"`
	Seam string `yaml:"seam"`
	// Snapshot is stated in place of Seam: the folder of a publisher's snapshot, from the top of Repo.
	Snapshot string `yaml:"snapshot"`
	// Repo is a folder, relative to the AFS.
	Repo string `yaml:"repo"`
	// Endpoint, if stated, is the only one of the seam that is read.
	Endpoint       string   `yaml:"endpoint"`
	SchemaVersions []string `yaml:"schema_versions"`
	// OnMissing is "fail" or "skip".
	OnMissing string `yaml:"on_missing"`

	// Through is the seam, and Endpoints are those of it that are read.
	Through   *Seam       `yaml:"-"`
	Endpoints []*Endpoint `yaml:"-"`
	Line      int         `yaml:"-"`
}

// SeamWrite is a table of the KLS that is exported.
type SeamWrite struct {
	ID   string `yaml:"id"`
	Seam string `yaml:"seam"`
	// Endpoint is the files' path, whose slot takes the values of the column PartitionBy.
	Endpoint      string `yaml:"endpoint"`
	Model         string `yaml:"model"`
	PartitionBy   string `yaml:"partition_by"`
	SchemaVersion string `yaml:"schema_version"`

	Bus string `yaml:"-"`
	// Through is the seam's endpoint under which the files fall.
	Through *Endpoint `yaml:"-"`
	Line    int       `yaml:"-"`
}

// Read finds a read by id, or returns nil. The Seams may be nil.
func (s *Seams) Read(id string) *SeamRead {
	if s != nil {
		if i := slices.IndexFunc(s.Reads, func(r *SeamRead) bool { return r.ID == id }); i >= 0 {
			return s.Reads[i]
		}
	}
	return nil
}

// Match finds the endpoint that a path falls under, or returns nil. The day is empty unless the endpoint is daily.
func (r *SeamRead) Match(path string) (endpoint *Endpoint, day string) {
	for _, e := range r.Endpoints {
		if value, ok := rule.Pattern(e.Path).Match(path); ok && rule.Pattern(e.Path).IsDaily() {
			return e, value
		} else if ok {
			return e, ""
		}
	}
	return nil, ""
}

// loadSeams returns nil where there is no seams.yml.
func loadSeams(fsys fs.FS) (*Seams, error) {
	content, err := yamldoc.Content(fsys, SeamsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s := &Seams{}
	k, _, err := decode(fsys, SeamsFile, content, s)
	if err != nil {
		return nil, err
	}
	k.seams(s)
	return s, k.faults.Err()
}
