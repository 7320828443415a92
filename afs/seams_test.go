package afs_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

var seamShorthands = strings.NewReplacer(
	"READ", "id: r, repo: ../r, schema_versions: [v1]",
	"WRITE", "id: w, model: m, schema_version: v1",
	"TILES", "model: m, schema_version: v1, order_by: a",
)

func TestSeamFaults(t *testing.T) {
	const invalid, forbidden = diag.ContractInvalid, diag.ForbiddenIO
	further := func(endpoint string) string {
		return `seams: [{id: own, manifest: m.json, endpoints: ["` + endpoint + `"]}]`
	}
	publisher := func(snapshots string) string { return "{role: publisher, snapshots: [" + snapshots + "]}" }
	for _, c := range []struct {
		seams, source string
		want          diag.Type
		message       string
	}{
		{"role: sesions_producer", "", invalid, `did you mean "sessions_producer"`},
		{"read: []", "", invalid, "reads"},
		{"reads: [{READ, seam: S9}]", "", invalid, `no seam "S9"`},
		{"reads: [{READ}]", "", invalid, "has no seam"},
		{"reads: [{READ, seam: S1}, {READ, seam: S2}]", "", invalid, "already used"},
		{"reads: [{READ, seam: S1, on_missing: ignore}]", "", invalid, "fail or skip"},
		{"reads: [{READ, seam: S1, endpoint: raw/a.jsonl}]", "", forbidden, "no endpoint of S1"},
		{"reads: [{id: r, seam: S1, repo: ../r}]", "", invalid, "no schema_versions"},
		{"reads: [{id: r, seam: S1, schema_versions: v1}]", "", invalid, "no repo"},
		{"reads: [{id: r, seam: S1, schema_versions: v1, repo: 'https://example.org/r'}]", "", invalid, "not an address"},
		{"writes: [{WRITE, seam: S1}]", "", invalid, "no partition_by"},
		{"writes: [{WRITE, seam: S2}]", "", invalid, "no endpoint"},
		{"writes: [{WRITE, seam: S1, endpoint: out/a.jsonl}]", "", forbidden, "no endpoint of S1"},
		{"writes: [{WRITE, seam: S4, endpoint: digests/a.md}]", "", invalid, "memo of its own"},
		{"writes: [{WRITE, seam: S5, endpoint: chunks/canonical/a.jsonl, partition_by: d}]", "", invalid, "is one file"},
		{"writes: [{id: w, seam: S1, partition_by: d, model: m}]", "", invalid, "no schema_version"},
		{"writes: [{id: w, seam: S1, partition_by: d, schema_version: v}]", "", invalid, "no model"},
		{"seams: [{id: S1, manifest: m.json, endpoints: [a.csv]}]", "", invalid, "standard seam"},
		{"seams: [{id: own, endpoints: [a.csv]}]", "", invalid, "no manifest"},
		{"seams: [{id: own, manifest: m.json}]", "", invalid, "no endpoints"},
		{"seams: [{id: own, manifest: ../m.json, endpoints: [a.csv]}]", "", forbidden, "outside"},
		{"seams: [{id: own, manifest: '{date}.json', endpoints: [a.csv]}]", "", invalid, "daily manifest"},
		{further("a.xlsx"), "", invalid, "no format"},
		{further("{a}/{b}.csv"), "", invalid, "more than one slot"},
		{further("/a.csv"), "", forbidden, "outside"},
		{further(".git/a.csv"), "", forbidden, "dot"},
		{further("Store/a.csv"), "", forbidden, "git ignores"},
		{further("out/staging/a.csv"), "", forbidden, "scratch"},
		{"{role: summary_producer, reads: [{READ, seam: S3}]}", "", forbidden, "may not read S3"},
		{"{role: chunk_producer, writes: [{WRITE, seam: S1, partition_by: d}]}", "", forbidden, "may not write S1"},
		{"{reads: [{READ, seam: S5}], writes: [{WRITE, seam: S1, partition_by: d}]}", "", forbidden, "different families"},
		{"snapshots: [{id: s, folder: f, TILES}]", "", forbidden, "only the role publisher"},
		{"{role: adapter, snapshots: [{id: s, folder: f, TILES}]}", "", forbidden, "only the role publisher"},
		{publisher("{folder: f, TILES}"), "", invalid, "no id"},
		{publisher("{id: s, TILES}"), "", invalid, "no folder"},
		{publisher("{id: s, folder: f, schema_version: v1, order_by: a}"), "", invalid, "no model"},
		{publisher("{id: s, folder: f, model: m, order_by: a}"), "", invalid, "no schema_version"},
		{publisher("{id: s, folder: f, model: m, schema_version: v1}"), "", invalid, "no order_by"},
		{publisher("{id: s, folder: f, model: m, schema_version: v1, order_by: [a, A desc]}"), "", invalid, "list it once"},
		{publisher("{id: s, folder: f, TILES, rows_per_tile: 0}"), "", invalid, "at least 1"},
		{publisher("{id: s, folder: ../f, TILES}"), "", forbidden, "outside"},
		{publisher("{id: s, folder: ., TILES}"), "", forbidden, "dot"},
		{publisher("{id: s, folder: 'f/{date}', TILES}"), "", invalid, "has a slot"},
		{publisher("{id: s, folder: f/manifest.json, TILES}"), "", invalid, "goes by its folder"},
		{publisher("{id: s, folder: f, TILES}, {id: t, folder: F/g, TILES}"), "", invalid, "overlaps"},
		{publisher("{id: s, folder: f, TILES}, {id: s, folder: g, TILES}"), "", invalid, "already used"},
		{"reads: [{READ, seam: snapshot}]", "", invalid, "`snapshot: FOLDER`"},
		{"reads: [{READ, seam: S1, snapshot: f}]", "", invalid, "names a snapshot"},
		{"reads: [{READ, snapshot: ../f}]", "", forbidden, "outside"},
		{"{role: summary_producer, reads: [{READ, snapshot: f}]}", "", forbidden, "may not read snapshot"},
		{"reads: [{READ, snapshot: f}]", "seam: r, members: [{name: f/notes.jsonl, PIN}]", forbidden, "no endpoint"},
		{"role: sessions_producer", "type: system_export, path: a.csv, PIN", forbidden, "in the DLZ, which the role"},
		{"role: digest_builder", "type: system_export, path: a.csv, PIN", forbidden, "pipeline_config files"},
		{"reads: []", "seam: r, members: []", forbidden, "declares no read"},
		{"reads: [{READ, seam: S1}]", "seam: r, members: [{name: staging/2026-01-01.jsonl, PIN}]", forbidden, "no endpoint"},
		{"reads: [{READ, seam: S1}]", "seam: r, members: [{name: eventbus/daily/2026-02-30.jsonl, PIN}]", forbidden, "no endpoint"},
		{"reads: [{READ, seam: S3}]", "seam: r, members: [{name: 2026-01-01.summary.jsonl, PIN}]", invalid, "summaries/events or summaries/sessions"},
		{"reads: [{READ, seam: S1}]", "seam: r, members: [{name: export.jsonl, PIN}]", forbidden, "no endpoint"},
		{"reads: [{READ, seam: S4}]", "seam: r, members: [{name: digests/tmp/a.md, PIN}]", forbidden, "scratch"},
	} {
		contract := "tenant: t"
		if c.source != "" {
			contract = withFile("source: {" + c.source + "}")
		}
		_, err := afs.Load(tenantWith(contract, afs.SeamsFile, "\n"+seamShorthands.Replace(c.seams)))
		faults := diag.All(err)
		if len(faults) != 1 {
			t.Errorf("%s: want one fault, got: %v", c.seams, err)
		} else if e := faults[0]; e.Type != c.want || e.Line != 2 || e.Hint == "" || !regexp.MustCompile(c.message).MatchString(e.Message+"; "+e.Hint) {
			t.Errorf("%s: got %s %v; %s", c.seams, e.Type, e, e.Hint)
		}
	}
}

func TestADailyMemberHasItsDayAsPeriod(t *testing.T) {
	c := load(t, withFile("source: {seam: r, members: [{name: eventbus/daily/2026-01-31.jsonl, PIN}]}"), afs.SeamsFile, seamShorthands.Replace("reads: [{READ, seam: S1}]"))
	equal(t, "the period", c.Pins()[0].Period, "2026-01-31")
}

func TestADigestBuilderReadsItsConfiguration(t *testing.T) {
	c := load(t, withFile("source: {type: pipeline_config, author: a, reviewer: b, impact_statement: i, affects: m, path: a.csv, PIN}"), afs.SeamsFile, "role: digest_builder")
	equal(t, "what it has yet to write", c.Seams.MustWrite, "S4")
}

func TestAMemberMayLeaveOutItsEndpointsFolder(t *testing.T) {
	c := load(t, withFile("source: {seam: r, members: [{name: 2026-01-31.sessions.jsonl, PIN}]}"), afs.SeamsFile, seamShorthands.Replace("reads: [{READ, seam: S2}]"))
	equal(t, "the pin", []string{c.Pins()[0].Path, c.Pins()[0].Period}, []string{"sessions/daily/2026-01-31.sessions.jsonl", "2026-01-31"})
}

func TestAFurtherSeamMayNameOneEndpointAndAFolderOfManifests(t *testing.T) {
	for endpoint, want := range map[string]string{"gold/costs.parquet": "m/*.manifest.json", "gold/{date}.csv": "m/{date}.manifest.json"} {
		c := load(t, "tenant: t", afs.SeamsFile, `seams: [{id: own, manifest: m/, endpoints: "`+endpoint+`"}]`)
		equal(t, "the manifest", c.Seams.Further[0].Endpoints[0].Manifest, want)
	}
}

func TestASeamOfOnesOwnMayBeCalledSnapshot(t *testing.T) {
	const seams = "{seams: [{id: snapshot, manifest: m.json, endpoints: [a.csv]}], reads: [{READ, seam: snapshot}]}"
	c := load(t, "tenant: t", afs.SeamsFile, seamShorthands.Replace(seams))
	equal(t, "the endpoint", c.Seams.Reads[0].Endpoints[0].Path, "a.csv")
}
