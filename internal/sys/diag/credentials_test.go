package diag

import "testing"

func TestAFaultQuotesNoCredentials(t *testing.T) {
	for given, want := range map[string]string{
		"postgres://jin:hush@db/x":                     "postgres://***@db/x",
		"postgres://jin:h/u@sh@db/x is one too many":   "postgres://***@db/x is one too many",
		"https://hush@example.org/afs.git":             "https://***@example.org/afs.git",
		"postgres://db/x?password=hush&sslmode=none":   "postgres://db/x?password=***&sslmode=none",
		"https://example.org:8443/ by ada@example.org": "https://example.org:8443/ by ada@example.org",
		"https://example.org/git-jin/ghaction@v1":      "https://example.org/git-jin/ghaction@v1",
	} {
		fault := Errorf(Usage, "%s", given).WithDetail("%s", given)
		if fault.Message != want || fault.Details[0] != want {
			t.Errorf("%s gives %s and %s", given, fault.Message, fault.Details[0])
		}
	}
}
