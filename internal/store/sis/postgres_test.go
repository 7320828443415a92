package sis

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/servertest"
)

// Each address gets connections of its own, as each desk and clone does.
func TestClientsThatStartTogetherTakeTurns(t *testing.T) {
	database := servertest.NewDatabase(t)
	var clients []place
	for n := range 4 {
		clients = append(clients, inDatabase(t, fmt.Sprint(database.URL(), "&connect_timeout=", 60+n)))
	}
	countTogether(t, clients...)
}

func TestPassesAreReadWhileTheStoreIsOpen(t *testing.T) {
	address := servertest.NewDatabase(t).URL()
	database, err := Connect(address)
	must(t, err)
	read := func(want string) {
		t.Helper()
		if got, err := database.Passes(t.Context()); err != nil || got != want {
			t.Errorf("the passes are %q, want %q: %v", got, want, err)
		}
	}
	read("")
	p := inDatabase(t, address)
	p.apply(Batch{Passes: "first"})
	p.with(func(s *Store) {
		must(t, s.Apply(t.Context(), Batch{Passes: "second"}))
		read("first")
	})
	read("second")
}

func TestAStoreThatHasLostItsLockStoresNothing(t *testing.T) {
	database := servertest.NewDatabase(t)
	line := servertest.NewProxy(t, database.Address)
	far := inDatabase(t, servertest.Database{Address: line.Address, Name: database.Name}.URL())
	s, err := far.open()
	must(t, err)
	must(t, s.Apply(t.Context(), Batch{Edits: []Edit{{Value: "late"}}}))
	line.CutAfter(0)
	near := inDatabase(t, database.URL())
	near.apply(Batch{Edits: []Edit{{Value: "meanwhile"}}})
	line.Mend()
	if err := s.Close(); !diag.Is(err, diag.StorageUnavailable) {
		t.Errorf("closing gives %v", err)
	}
	got := far.edits()
	if len(got) != 1 || got[0].Value != "meanwhile" {
		t.Errorf("the store holds %+v", got)
	}
}

func TestAFaultNamesItsCauseAndNoPassword(t *testing.T) {
	database := servertest.NewDatabase(t)
	line := servertest.NewProxy(t, database.Address)
	line.CutAfter(0)
	at := "@" + database.Address + "/"
	for address, want := range map[string]string{
		"postgres://tester:hush" + at + database.Name:                              "check the user",
		"postgres://tester" + at + database.Name + "?password=hush":                "check the user",
		"postgres://tester:" + servertest.Secret + at + "absent":                   "createdb",
		"postgres://tester:hush@" + line.Address + "/x":                            "check that the server runs",
		"postgres://tester:hush" + at + "x?sslmode=sometimes":                      "sslmode",
		"postgres://tester:hush%zz" + at + "x":                                     "%25 for %",
		"postgres://" + database.Address + "/hush" + at + "x":                      "%2F for /",
		"postgres://" + database.Address + "#hush" + at + "x":                      "%23 for #",
		"postgres://tester:a@hush" + at + "x":                                      "%40 for @",
		"postgresql+psycopg2://tester:hush" + at + "x":                             "write postgres://",
		"mysql://tester:hush" + at + "x":                                           "write postgres://",
		"host=127.0.0.1 password=hush port=" + strings.Split(line.Address, ":")[1]: "write postgres://",
	} {
		connected, err := Connect(address)
		if err == nil {
			_, err = connected.Open(t.Context())
		}
		faults := diag.All(err)
		if len(faults) != 1 {
			t.Fatalf("%s gives %v", address, err)
		}
		said := fmt.Sprint(faults[0].Message, faults[0].Details, faults[0].Hint)
		if !strings.Contains(said, want) || strings.Contains(said, "hush") || strings.Contains(said, servertest.Secret) {
			t.Errorf("%s gives %s", address, said)
		}
	}
}

func BenchmarkSharedWrite(b *testing.B) {
	p := inDatabase(b, servertest.NewDatabase(b).URL())
	for b.Loop() {
		p.apply(Batch{Edits: []Edit{{Value: "text"}}})
	}
}
