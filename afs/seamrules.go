package afs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/rule"
)

var seamFormats = []string{".jsonl", ".json", ".csv", ".parquet", ".md"}

func (k *checker) seams(s *Seams) {
	s.RoleLine, s.SmokeTestLine = k.places.Line(&s.Role), k.places.Line(&s.SmokeTest)
	known, ids := standardSeams(), firstLines{}
	for _, seam := range s.Further {
		if k.furtherSeam(seam, ids) {
			known = append(known, seam)
		}
	}
	ids = firstLines{}
	for _, r := range s.Reads {
		k.idOfUse("read", &r.ID, r.Line, ids)
		if r.Snapshot != "" {
			k.seamRead(r, k.seamOfSnapshot(r))
		} else {
			k.seamRead(r, k.knownSeam(named("read", r.ID), &r.Seam, r.Line, known))
		}
	}
	ids = firstLines{}
	endpoints := firstLines{}
	for _, w := range s.Writes {
		k.idOfUse("write", &w.ID, w.Line, ids)
		k.seamWrite(w, k.knownSeam(named("write", w.ID), &w.Seam, w.Line, known), endpoints)
	}
	k.snapshots(s)
	k.role(s)
	k.families(s)
}

// furtherSeam reports whether reads and writes can name the seam.
func (k *checker) furtherSeam(s *Seam, ids firstLines) bool {
	owner := named("seam", s.ID)
	if len(s.Endpoints) == 0 {
		k.fault(&s.Endpoints, s.Line, "%s has no endpoints", owner).WithHint("list its files, as in `endpoints: [exports/costs.parquet]`")
	}
	if s.Manifest != "" {
		k.manifestPattern(&s.Manifest, s.Line)
	}
	for _, e := range s.Endpoints {
		if e.Manifest != "" {
			k.manifestPattern(&e.Manifest, e.Line)
		} else if k.has(&s.Manifest, s.Line, owner, "manifest", "say where it stands, as in `manifest: exports/costs.manifest.json`") {
			e.Manifest = s.Manifest
		}
		pattern := rule.Pattern(e.Path)
		e.Manifest = manifestIn(e.Manifest, pattern)
		e.Name = endpointName(e, s.Endpoints)
		if k.endpointPattern(&e.Path, cmp.Or(e.Line, s.Line)) && rule.Pattern(e.Manifest).IsDaily() && !pattern.IsDaily() {
			k.fault(&e.Path, cmp.Or(e.Line, s.Line), "%s has a daily manifest, but no {date} of its own", e.Path).WithHint("write {date} in both, or in neither")
		}
	}
	if kindOfSeam(s.ID) != furtherSeam {
		k.fault(&s.ID, s.Line, "%s is a standard seam, and cannot be declared again", s.ID).WithHint("give yours another id")
		return false
	}
	return k.has(&s.ID, s.Line, owner, "id", "add one, such as `id: costs`") && k.unique(ids, "seam id", s.ID, &s.ID, s.Line, "rename one")
}

// endpointName is the last word of the path before its extension, or the whole path where another has that word too.
func endpointName(e *Endpoint, all []*Endpoint) string {
	short := func(e *Endpoint) string {
		return rule.AsID(path.Base(strings.TrimSuffix(rule.Pattern(e.Path).Fill(""), path.Ext(e.Path))))
	}
	if slices.ContainsFunc(all, func(other *Endpoint) bool { return other != e && short(other) == short(e) }) {
		return rule.AsID(rule.Pattern(e.Path).Fill(""))
	}
	return short(e)
}

// manifestIn names an endpoint's manifests as the standard seams do, where only their folder is given.
func manifestIn(manifest string, endpoint rule.Pattern) string {
	switch {
	case !strings.HasSuffix(manifest, "/"):
		return manifest
	case endpoint.IsDaily():
		return manifest + "{date}.manifest.json"
	}
	return manifest + "*.manifest.json"
}

func (k *checker) manifestPattern(pattern *string, line int) {
	file := manifestIn(*pattern, "")
	if k.passes(pattern, line, rule.Pattern(file).Check("the manifest")) && path.Ext(file) != ".json" {
		k.fault(pattern, line, "the manifest %s is no .json file", *pattern).WithHint("name the file, as in exports/costs.manifest.json, or end a folder in /")
	}
}

func (k *checker) endpointPattern(pattern *string, line int) bool {
	if !k.passes(pattern, line, rule.Pattern(*pattern).Check("the endpoint")) {
		return false
	}
	known := slices.Contains(seamFormats, path.Ext(*pattern))
	if !known {
		k.fault(pattern, line, "the endpoint %s is of no format that a seam carries", *pattern).WithHint("end it in %s", rule.Join(seamFormats, "or"))
	}
	return known
}

// idOfUse checks the id of a read, a write or a snapshot.
func (k *checker) idOfUse(kind string, id *string, line int, ids firstLines) {
	hasID := k.has(id, line, named(kind, *id), "id", "add one, such as `id: events`")
	if hasID && k.passes(id, line, rule.ID(kind+" id", *id)) {
		k.unique(ids, kind+" id", *id, id, line, "rename one")
	}
}

// knownSeam finds the seam that a read or a write names, or returns nil.
func (k *checker) knownSeam(owner string, seam *string, line int, known []*Seam) *Seam {
	var names []string
	for _, s := range known {
		names = append(names, s.ID)
		if s.ID == *seam {
			return s
		}
	}
	hint := "write " + rule.Join(names, "or") + ", or declare a further one under `seams`"
	if *seam == rule.SnapshotSeam {
		hint = "a publisher lists a snapshot under `snapshots`, and a read has `snapshot: FOLDER` in place of `seam`"
	}
	if k.has(seam, line, owner, "seam", hint) {
		k.fault(seam, line, "there is no seam %q", *seam).WithHint("%s", hint)
	}
	return nil
}

func (k *checker) seamRead(r *SeamRead, seam *Seam) {
	owner := named("read", r.ID)
	if k.has(&r.Repo, r.Line, owner, "repo", "name the other repository's folder, as in `repo: ../event-bus`") && strings.Contains(r.Repo, ":") {
		k.fault(&r.Repo, r.Line, "repo is a folder, and not an address").WithHint("clone the repository beside this one, and write its relative path")
	}
	if len(r.SchemaVersions) == 0 || slices.ContainsFunc(r.SchemaVersions, isBlank) {
		k.fault(&r.SchemaVersions, r.Line, "%s has no schema_versions", owner).WithHint("list those that the models can read, as in `schema_versions: [event.v1]`")
	}
	r.OnMissing = cmp.Or(r.OnMissing, "fail")
	k.passes(&r.OnMissing, r.Line, rule.OneOf("on_missing", r.OnMissing, "fail", "skip"))
	if seam == nil {
		return
	}
	r.Through, r.Endpoints = seam, seam.Endpoints
	if r.Endpoint == "" {
		return
	}
	if i := slices.IndexFunc(seam.Endpoints, func(e *Endpoint) bool { return e.Path == r.Endpoint }); i >= 0 {
		r.Endpoints = seam.Endpoints[i : i+1]
	} else {
		k.noEndpoint(&r.Endpoint, r.Line, seam)
	}
}

func (k *checker) noEndpoint(endpoint *string, line int, seam *Seam) {
	k.forbidden(endpoint, line, "%s is no endpoint of %s", *endpoint, seam.ID).WithHint("that seam has %s", endpointPaths(seam.Endpoints))
}

func (k *checker) seamWrite(w *SeamWrite, seam *Seam, endpoints firstLines) {
	owner := named("write", w.ID)
	k.has(&w.Model, w.Line, owner, "model", "name the table to export, as in `model: gold_sessions`")
	k.has(&w.SchemaVersion, w.Line, owner, "schema_version", "name the rows' shape for readers, as in `schema_version: sessions.v1`")
	if seam != nil && len(seam.Endpoints) == 1 && w.Endpoint == "" {
		w.Endpoint = seam.Endpoints[0].Path
	}
	if !k.has(&w.Endpoint, w.Line, owner, "endpoint", "write the path of its files; docs/how-to/seams.md lists those of each seam") || !k.endpointPattern(&w.Endpoint, w.Line) {
		return
	}
	k.unique(endpoints, "endpoint", w.Endpoint, &w.Endpoint, w.Line, "write each once; a model can join the rows of two")
	pattern := rule.Pattern(w.Endpoint)
	switch {
	case pattern.HasSlot():
		k.has(&w.PartitionBy, w.Line, owner, "partition_by", "name the column whose values go into "+w.Endpoint)
	case pattern.IsMemo():
		k.fault(&w.Endpoint, w.Line, "%s is one file, and each row is a memo of its own", w.Endpoint).WithHint("write digests/{id}.md, with `partition_by: id`")
	default:
		k.forbid("splits the rows into files, and the endpoint is one file", "put {date} or {name} in the endpoint, or remove it", key{"partition_by", &w.PartitionBy})
	}
	if seam == nil {
		return
	}
	for _, e := range seam.Endpoints {
		if _, ok := rule.Pattern(e.Path).Match(pattern.Fill("2026-01-31")); ok {
			w.Bus, w.Through = seam.Bus, e
			return
		}
	}
	if len(seam.Endpoints) > 0 {
		k.noEndpoint(&w.Endpoint, w.Line, seam)
	}
}
