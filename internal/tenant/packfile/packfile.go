// Package packfile reads pack.yml, which describes a pack, and pack.lock, in which a tenant records the pack it took.
package packfile

import (
	"io/fs"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// The two files stand at the top of a repository. A tenant has both, and a pack only File.
const (
	File     = "pack.yml"
	LockFile = rule.PackLock
)

// Pack is pack.yml.
type Pack struct {
	SchemaVersion int    `yaml:"schema_version"`
	Name          string `yaml:"name"`
	Description   string `yaml:"description"`
	Version       string `yaml:"version"`
	// Vars are defaults for a tenant's contract.
	Vars map[string]any `yaml:"vars"`
	// Generator is nil if the pack has none.
	Generator *Generator `yaml:"generator"`
}

// Generator is the script that invents deliveries in the pack's shapes.
type Generator struct {
	// Script is a path under scripts/.
	Script string `yaml:"script" yamldoc:"shorthand"`
	// System is the source system whose files it invents.
	System string `yaml:"system"`
	// Channel, Seed and Profile are those of the channel that a synthetic tenant gets.
	Channel string `yaml:"channel"`
	Seed    string `yaml:"seed"`
	Profile string `yaml:"profile"`
	Line    int    `yaml:"-"`
}

// IsPack reports whether fsys is a pack: it has pack.yml and no contract.
func IsPack(fsys fs.FS) bool {
	_, err := fs.Lstat(fsys, File)
	return err == nil && !rule.HasContract(fsys)
}

// Load reads pack.yml. Where there is none, errors.Is(err, fs.ErrNotExist) holds.
func Load(fsys fs.FS) (*Pack, error) {
	p := &Pack{}
	if err := yamldoc.Read(fsys, File, p); err != nil {
		return nil, err
	}
	if strings.TrimSpace(p.Name) == "" {
		return nil, diag.Errorf(diag.ContractInvalid, "the pack has no name").At(File, 1).
			WithHint("add one, as in `name: ward_audit`")
	}
	return p, nil
}

// Lock is pack.lock.
type Lock struct {
	SchemaVersion int    `yaml:"schema_version" json:"-"`
	Name          string `yaml:"name" json:"name"`
	Version       string `yaml:"version,omitempty" json:"version"`
	// URL is an address that git can fetch. A relative path starts at the top of the AFS.
	URL string `yaml:"url" json:"url"`
	// Rev is the tag, branch or commit that was asked for. It is empty for the pack's default branch.
	Rev    string `yaml:"rev,omitempty" json:"rev"`
	Commit string `yaml:"commit" json:"commit"`
}

var commitID = lazy.Regexp(`^[0-9a-f]{40}$`)

// LoadLock reads pack.lock. Where there is none, errors.Is(err, fs.ErrNotExist) holds.
func LoadLock(fsys fs.FS) (*Lock, error) {
	lock := &Lock{}
	if err := yamldoc.Read(fsys, LockFile, lock); err != nil {
		return nil, err
	}
	if lock.URL == "" || !commitID().MatchString(lock.Commit) {
		return nil, diag.Errorf(diag.ContractInvalid, "it needs the pack's url, and the whole id of a commit").
			At(LockFile, 1).WithHint("see what changed it with `git log -p -- %s`", LockFile)
	}
	return lock, nil
}

// Bytes is the text of pack.lock.
func (l Lock) Bytes() []byte {
	const heading = "# The pack that this tenant's files were last merged with. Written by git jin pack.\n"
	l.SchemaVersion = yamldoc.SchemaVersion
	text, _ := yaml.Marshal(l) // strings always encode
	return append([]byte(heading), text...)
}
