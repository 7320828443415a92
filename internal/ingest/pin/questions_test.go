package pin

import (
	"archive/zip"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// reply picks the choice that starts with label, in the question that holds asked. It types values in turn.
type reply struct {
	asked, label string
	values       []string
}

func say(asked, label string, values ...string) reply { return reply{asked, label, values} }

// newTable is the reply that makes a table in the channel erp.
func newTable(file, series, sourceType string) reply {
	return say("Which table", "A new table", "ERP", file, series, sourceType)
}

// converse uploads files, and answers one question at a time. It returns the pins once no fault is left.
func (f *fixture) converse(paths []string, replies ...reply) []*Pinned {
	f.Helper()
	q := Request{Uploaded: true, Paths: paths}
	for _, r := range replies {
		_, err := Plan(f.Context(), f.tenant, q)
		faults := diag.All(err)
		if len(faults) != 1 {
			f.Fatalf("before %v, the faults are %v", r, err)
		}
		question := faults[0].Question
		f.contains(question.Text+faults[0].Message, r.asked)
		at := slices.IndexFunc(question.Choices, func(c diag.Choice) bool {
			return strings.HasPrefix(c.Label, r.label)
		})
		if at < 0 {
			f.Fatalf("%v does not offer %q: %+v", err, r.label, question)
		}
		options := question.Choices[at].Options
		for i, o := range options {
			if o.Prompt != "" && len(r.values) > 0 {
				options[i].Value, r.values = r.values[0], r.values[1:]
			}
		}
		q.Answers = append(q.Answers, Answer{About: question.About, Options: options})
	}
	result, err := Run(f.Context(), f.tenant, q)
	f.check(err)
	return result.Pins
}

func TestEachQuestionHasAnAnswerThatSettlesIt(t *testing.T) {
	const (
		plain  = "id,amount\n1,10.50\n2,20.25\n"
		other  = "id,amount\n3,1.25\n"
		book   = "# Jan\nid|amount\n1|2\n"
		summed = "ward,amount\nA,10.50\nB,20.25\nC,1.00\nTotal,%s\n"
	)
	export := newTable("Table One", "", "system_export")
	for name, c := range map[string]struct {
		// earlier is the text of a_2026-01, which is pinned as erp.a with the load of series.
		earlier, series string
		file, text      string
		replies         []reply
		// want is in the contract afterwards.
		want string
	}{
		"a new table": {file: "b.csv", text: plain, replies: []reply{export}, want: "id: table_one"},
		"a known table and its period": {plain, "all", "export.csv", other, []reply{
			say("Which table", "The table erp.a"), say("Which period", "This one", "2026-02"),
		}, `period: "2026-02"`},
		"a correction": {plain, "all", "a_2026-01.csv", other, []reply{
			say("already", "A correction"),
		}, "replaced_by"},
		"a series begins": {plain, "", "a_2026-02.csv", other, []reply{
			say("has a file", "Another period"),
		}, "load: all"},
		"a file replaced": {plain, "", "a_2026-02.csv", other, []reply{
			say("has a file", "A correction"),
		}, "a_2026-02.csv"},
		"the same bytes": {plain, "all", "a_2026-02.csv", plain, []reply{
			say("same bytes", "The two"),
		}, `period: "2026-02"`},
		"a renamed column": {plain, "all", "a_2026-02.csv", "id,Betrag\n3,1.25\n", []reply{
			say("missing", "The supplier"),
		}, "Betrag: amount"},
		"a twin column": {plain, "all", "a_2026-02.csv", "id,amount,amount\n3,1.25,2.50\n", []reply{
			say("Two columns", "The second"),
		}, "amount_2: amount"},
		"a new sheet": {book, "all", "a_2026-02.xlsx", "# Jan\nid|amount\n3|4\n# Notes\nid|amount\n5|6\n", []reply{
			say("new sheet", "It is left out"),
		}, "ignore_sheets: [Notes]"},
		"a wrong total": {fmt.Sprintf(summed, "31.75"), "all", "a_2026-02.csv", fmt.Sprintf(summed, "41.75"), []reply{
			say("add up to 31.75", "The rows are right", "A credit note"),
		}, "reason: A credit note"},
		"governance": {file: "b.csv", text: plain, replies: []reply{
			newTable("b", "", "reference_data"), say("Who answers", "Each", "WHO", "CC0", "https://example.org"),
		}, want: "license: CC0"},
		"the order of a date": {file: "b.csv", text: "day,n\n01/02/2026,1\n03/04/2026,5\n", replies: []reply{
			export, say("Which day", "1 February 2026"),
		}, want: "%d/%m/%Y"},
		"the decimal mark": {file: "b.csv", text: "id;a;b\nx;1,234;2,500\ny;2,345;3,100\n", replies: []reply{
			export, say("Which mark", "A comma"),
		}, want: `decimal_separator: ","`},
		"the encoding": {file: "b.csv", text: "name,n\nM\xfcller,1\n", replies: []reply{
			export, say("encoding", "A usual one", "windows-1252"),
		}, want: "encoding: windows-1252"},
		"no header": {file: "b.csv", text: "1,2.5\n2,3.5\n3,4.5\n", replies: []reply{
			export, say("Does row 1", "No"),
		}, want: "no_header: true"},
		"two arrays": {file: "b.json", text: `{"a": [{"x": 1}], "b": [{"y": 2}]}`, replies: []reply{
			export, say("Which part", "One of", "b"),
		}, want: "rows_in: b"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if c.earlier != "" {
				f.pin(Request{Channel: "erp", File: "a", Series: c.series},
					f.file("a_2026-01"+extension(c.file), c.earlier))
			}
			f.converse([]string{f.file(c.file, c.text)}, c.replies...)
			f.contains(f.contract(), c.want)
		})
	}
}

func TestOneAnswerPlacesFilesThatAreNamedAlike(t *testing.T) {
	f := newFixture(t)
	f.pin(Request{Channel: "erp", Series: "all"}, f.file("wards_2026-01.csv", "id\n1\n"))
	paths := []string{
		f.file("cost Feb 2026.csv", "id\n2\n"), f.file("cost Jan 2026.csv", "id\n3\n"),
		f.file("wards_2026-02.csv", "id\n4\n"),
	}
	var placed []string
	for _, p := range f.converse(paths, newTable("costs", "all", "system_export")) {
		placed = append(placed, p.File+" "+p.Period)
	}
	f.contains(placed, "[costs 2026-01 costs 2026-02 wards 2026-02]")
}

func TestQuestionsAboutAnArchive(t *testing.T) {
	f := newFixture(t)
	zipped := func(name string, inner ...string) []string {
		file, err := os.Create(f.file(name, ""))
		f.check(err)
		defer file.Close()
		w := zip.NewWriter(file)
		for pair := range slices.Chunk(inner, 2) {
			entry, err := w.Create(pair[0])
			f.check(err)
			_, err = entry.Write([]byte(pair[1]))
			f.check(err)
		}
		f.check(w.Close())
		return []string{file.Name()}
	}
	f.converse(zipped("all_2026-01.zip", "a.csv", "id\n1\n", "b.csv", "1,2.5\n2,3.5\n3,4.5\n"),
		say("Which table", "A new table for each", "erp", "all", "system_export"), say("Does row 1", "No"))
	if strings.Count(f.contract(), "no_header") != 1 {
		t.Errorf("an answer about one file holds for others:\n%s", f.contract())
	}
	pins := f.converse(zipped("renamed 2026-02.zip", "a.csv", "id\n2\n", "b.csv", "4,5.5\n", "c.csv", "id\n9\n"),
		say("Which table", "The tables of erp"), say("new file, c.csv", "It is left out"))
	f.contains([]string{pins[0].File, pins[1].File, pins[1].Period}, "[a b 2026-02]")
}

func TestAnswersAreChecked(t *testing.T) {
	for _, o := range []diag.Option{
		diag.Set("fetch-script", "x.sh"), diag.Set("header-row", 0), diag.Set("footer", "two"),
		diag.Set("series", "some"),
		diag.Set("total-tolerance", "NaN"), diag.Set("channel", "?"), diag.Fill("period", "Period"),
	} {
		if err := (Answer{Options: []diag.Option{o}}).Check(); !diag.Is(err, diag.Usage) {
			t.Errorf("%+v gives %v", o, err)
		}
	}
}

func TestAnUploadOfAWaitingFilePinsThatFile(t *testing.T) {
	f := newFixture(t)
	f.pin(Request{Channel: "erp", Series: "all"}, f.file("a_2026-01.csv", "id\n1\n"))
	f.dlz.Write("erp/a/a_2026-02.csv", "id\n2\n")
	f.dlz.Write("erp/a/a_2026-03.csv", "id\n3\n")
	f.dlz.CommitAll("Arrive")
	pins := f.converse([]string{f.file("a_2026-02.csv", "id\n2\n"), f.file("a_2026-03.csv", "id\n4\n")})
	f.contains(pins[0].Path, "erp/a/a_2026-02.csv")
	f.contains(pins[1].Path, pins[1].SHA256[:hashDigits])
}

func TestAnUploadStartsTwoSystemsAtOnce(t *testing.T) {
	f := newFixture(t)
	f.afs.Write("csv_schemas/erp.yml",
		"wards: {required_columns: [ward, beds]}\ncosts: {required_columns: [id, cost]}\n")
	f.afs.Write("csv_schemas/lab.yml", "results: {required_columns: [sample, value]}\n")
	q := Request{Uploaded: true}
	for name, file := range map[string][2]string{
		"a.csv": {"erp", "ward,beds\nA,1\n"}, "b_2026-01.csv": {"erp", "id,cost\nx,2\n"},
		"c.csv": {"lab", "sample,value\ns,3\n"},
	} {
		q.Paths = append(q.Paths, f.file(name, file[1]))
		q.Answers = append(q.Answers, Answer{About: name, Options: []diag.Option{diag.Set("system", file[0])}})
	}
	result, err := Run(t.Context(), f.tenant, q)
	f.check(err)
	var placed []string
	for _, p := range result.Pins {
		placed = append(placed, p.Channel+"."+p.File+p.Period)
	}
	f.contains(placed, "[erp.wards erp.costs2026-01 lab.results]")
}
