package afs

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

const (
	chunkSeam = "S5"
	// furtherSeam stands, in a role, for every seam of the user's own.
	furtherSeam = "a further seam"
)

func standardSeams() []*Seam {
	at := func(name, path, manifest string) *Endpoint {
		return &Endpoint{Name: name, Path: path, Manifest: manifest}
	}
	daily := func(folder string) string { return folder + "/manifest/{date}.manifest.json" }
	return []*Seam{
		{ID: "S1", Bus: "Event", Endpoints: []*Endpoint{at("events", "eventbus/daily/{date}.jsonl", daily("eventbus"))}},
		{ID: "S2", Bus: "Sessions", Endpoints: []*Endpoint{
			at("sessions", "sessions/daily/{date}.sessions.jsonl", daily("sessions")),
			at("parquet", "sessions/daily/{date}.sessions.parquet", daily("sessions")),
			at("clusters", "clusters/daily/{date}.clusters.parquet", daily("clusters")),
		}},
		{ID: "S3", Bus: "Summary", Endpoints: []*Endpoint{
			at("events", "summaries/events/{date}.summary.jsonl", daily("summaries")),
			at("sessions", "summaries/sessions/{date}.summary.jsonl", daily("summaries")),
		}},
		{ID: "S4", Bus: "Digest", Endpoints: []*Endpoint{at("index", "index/*.json", "index/*.json"), at("memos", "digests/**.md", "index/*.json")}},
		{ID: chunkSeam, Bus: "Chunk", Endpoints: []*Endpoint{at("chunks", "chunks/canonical/*.jsonl", "chunks/manifest/*.manifest.json")}},
	}
}

// seamRole is what one kind of repository may read and must write.
type seamRole struct {
	reads []string
	// dlz lets it read any delivery; dlzType, those of one source type.
	dlz     bool
	dlzType string
	// writes is a standard seam, or empty where it may write any. A publisher may write none.
	writes  string
	adapter bool
}

var seamRoles = map[string]seamRole{
	"event_producer":    {dlz: true, writes: "S1"},
	"sessions_producer": {reads: []string{"S1"}, writes: "S2"},
	"summary_producer":  {reads: []string{"S1", "S2"}, writes: "S3"},
	"digest_builder":    {reads: []string{"S2", "S3"}, dlzType: "pipeline_config", writes: "S4"},
	"chunk_producer":    {dlz: true, writes: chunkSeam},
	snapshotRole:        {reads: []string{"S4", furtherSeam}},
	"adapter":           {dlz: true, adapter: true},
}

func (r seamRole) inputs() string {
	inputs := slices.Clone(r.reads)
	if r.dlz {
		inputs = append(inputs, "its own DLZ")
	} else if r.dlzType != "" {
		inputs = append(inputs, r.dlzType+" files")
	}
	return rule.Join(inputs, "and")
}

func kindOfSeam(id string) string {
	if slices.ContainsFunc(standardSeams(), func(s *Seam) bool { return s.ID == id }) {
		return id
	}
	return furtherSeam
}

// forbidden is fault for a read or a write that is not allowed.
func (k *checker) forbidden(field any, line int, format string, args ...any) *diag.Error {
	fault := k.fault(field, line, format, args...)
	fault.Type = diag.ForbiddenIO
	return fault
}

// role holds the reads and writes whose seam is known to the role.
func (k *checker) role(s *Seams) {
	role := seamRoles[s.Role]
	if s.Role == "" || !k.passes(&s.Role, 1, rule.OneOf("role", s.Role, slices.Sorted(maps.Keys(seamRoles))...)) {
		return
	}
	for _, r := range s.Reads {
		if r.Endpoints != nil && !role.adapter && !slices.Contains(role.reads, kindOfSeam(r.Seam)) {
			k.forbidden(&r.Seam, r.Line, "the role %s may not read %s", s.Role, r.Seam).
				WithHint("it reads only %s; to read anything that is declared, write `role: adapter`", role.inputs())
		}
	}
	s.MustWrite = role.writes
	if role.adapter {
		s.MustWrite = "a seam"
	}
	for _, w := range s.Writes {
		if role.writes == "" || w.Seam == role.writes {
			s.MustWrite = ""
		} else if kindOfSeam(w.Seam) != furtherSeam {
			k.forbidden(&w.Seam, w.Line, "the role %s may not write %s", s.Role, w.Seam).WithHint("of the standard seams it writes only %s; correct the seam or the role", role.writes)
		}
	}
}

// families refuses a repository that touches both the chunk seam and another, unless it is an adapter.
func (k *checker) families(s *Seams) {
	first := ""
	use := func(seam *string, line int) {
		first = cmp.Or(first, *seam)
		if *seam != "" && (first == chunkSeam) != (*seam == chunkSeam) && !seamRoles[s.Role].adapter {
			k.forbidden(seam, line, "%s and %s are of different families, and only an adapter crosses between chunks and the rest", first, *seam).
				WithHint("do this in a repository with `role: adapter`")
		}
	}
	for _, r := range s.Reads {
		use(&r.Seam, r.Line)
	}
	for _, w := range s.Writes {
		use(&w.Seam, w.Line)
	}
	for _, snapshot := range s.Snapshots {
		use(new(rule.SnapshotSeam), snapshot.Line)
	}
}

// seamSources holds the contract's sources to seams.yml.
func (k *checker) seamSources(c *Contract) {
	for _, channel := range c.Channels {
		for _, f := range channel.Files {
			if f.Source != nil && f.Source.Seam != "" {
				k.seamSource(c.Seams, channel, f)
			} else if f.Source != nil && c.Seams != nil {
				if role, known := seamRoles[c.Seams.Role]; known && !role.dlz && f.Source.Type != role.dlzType {
					k.forbidden(&f.Source.Path, f.Line, "%s.%s is a delivery in the DLZ, which the role %s may not read", channel.ID, f.ID, c.Seams.Role).
						WithHint("it reads only %s; remove the file, or change the role in %s", role.inputs(), SeamsFile)
				}
			}
		}
	}
}

func (k *checker) seamSource(s *Seams, c *Channel, f *File) {
	read := s.Read(f.Source.Seam)
	if read == nil {
		k.forbidden(&f.Source.Seam, f.Line, "%s declares no read with the id %s", SeamsFile, f.Source.Seam).
			WithHint("add it under `reads`, with its seam, repo and schema_versions")
		return
	}
	k.forbid("is for the DLZ, and a seam has the bytes", "remove it", key{"fetch", &f.Source.Fetch})
	if f.Source.Path == "" {
		f.Source.Path = read.folderOf(f.Source.Members)
	}
	for _, pin := range c.Pins(f) {
		m := pin.Member
		endpoint, day := read.Match(pin.Path)
		if folders := read.foldersOf(m.Name); endpoint == nil && len(folders) > 0 {
			k.fault(&m.Name, m.Line, "%s needs its folder, which is %s", m.Name, rule.Join(folders, "or")).
				WithHint("write each member's name from the top of %s, or give the source a `path`", read.Repo)
		} else if endpoint == nil {
			k.forbidden(&m.Name, m.Line, "%s is no endpoint of %s", pin.Path, read.Seam).
				WithHint("the read %s reaches only %s; raw exports and scratch files are not for other repositories", read.ID, endpointPaths(read.Endpoints))
		} else if k.passes(&m.Name, m.Line, rule.SeamPath("the member", pin.Path)) && day != "" && !k.places.Stated(&m.Period) {
			m.Period = day
		}
	}
}

// foldersOf lists the folders in which a file name, given with none, would be an endpoint.
func (r *SeamRead) foldersOf(name string) (folders []string) {
	for _, e := range r.Endpoints {
		folder := rule.Pattern(e.Path).Folder()
		if _, ok := rule.Pattern(e.Path).Match(path.Join(folder, name)); ok && path.Base(name) == name && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// folderOf is the one folder that all the members can mean by their file names, or else empty.
func (r *SeamRead) folderOf(members []*Member) (folder string) {
	for _, m := range members {
		folders := r.foldersOf(m.Name)
		if len(folders) != 1 || folders[0] == "." || folders[0] != cmp.Or(folder, folders[0]) {
			return ""
		}
		folder = folders[0]
	}
	return folder
}

func endpointPaths(endpoints []*Endpoint) string {
	var paths []string
	for _, e := range endpoints {
		paths = append(paths, e.Path)
	}
	return rule.Join(paths, "and")
}
