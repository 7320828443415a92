package desk

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/desk/upload"
	"github.com/git-jin/git-jin/internal/ingest/pin"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// The form of an upload carries all its state. Each earlier answer is a field "answer". The radio buttons of a
// question are "choice.N", and each has as its value the answer that it would give, less what is typed beside it.

// uploadView is one step of an upload.
type uploadView struct {
	*upload.Preview
	Names   []string
	Answers []uploadAnswer
	// Unanswered says why a choice that was just made could not be taken.
	Unanswered diag.List
	// Obstacles stopped the step, through no fault of the files. Retry is the confirmation that met them, if any.
	Obstacles diag.List
	Retry     string
	// Changed is true where a confirmation has led to a new preview. InDLZ is true if it left the files in the DLZ.
	Changed, InDLZ bool
}

// uploadAnswer is an answer with the words in which it was given.
type uploadAnswer struct {
	pin.Answer
	Question string `json:"question,omitempty"`
	Label    string `json:"label"`
	// Fields starts the names of the fields in which its values are typed.
	Fields string `json:"fields,omitempty"`
}

// Encoded is the answer as a form carries it.
func (a uploadAnswer) Encoded() (string, error) {
	encoded, err := json.Marshal(a)
	return string(encoded), err
}

// Field names the field of an option.
func (a uploadAnswer) Field(option int) string { return a.Fields + strconv.Itoa(option) }

// Words is the answer with what was typed.
func (a uploadAnswer) Words() string {
	var typed []string
	for _, o := range a.Options {
		switch {
		case len(o.Picks) > 0:
			typed = append(typed, o.Picks[0].Label)
		case o.Prompt != "" && o.Value != "":
			typed = append(typed, o.Value)
		}
	}
	if len(typed) == 0 {
		return a.Label
	}
	return a.Label + ": " + strings.Join(typed, " · ")
}

func choicesIn(form url.Values) (choices []string) {
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if strings.HasPrefix(name, "choice.") && form.Get(name) != "" {
			choices = append(choices, form.Get(name))
		}
	}
	return choices
}

func hasChoice(form url.Values) bool { return len(choicesIn(form)) > 0 }

// answersIn returns a form's answers about some files, and the faults of those that cannot be taken.
// The field "undo" takes back an answer, and the later ones, which may rest on it.
func answersIn(form url.Values, names []string) (answers []uploadAnswer, faults diag.List) {
	given := slices.Concat(form["answer"], choicesIn(form))
	if kept, err := strconv.Atoi(form.Get("undo")); err == nil {
		given = given[:max(0, min(kept, len(given)))]
	}
	for _, encoded := range given {
		var a uploadAnswer
		if err := json.Unmarshal([]byte(encoded), &a); err != nil {
			faults.Add(diag.Errorf(diag.Usage, "an answer cannot be read"))
			continue
		}
		for i, o := range a.Options {
			if a.Fields != "" && o.Prompt != "" {
				a.Options[i] = filled(o, form.Get(a.Field(i)))
			}
		}
		a.Fields = ""
		if err := a.Check(); err != nil {
			faults.Add(err)
		} else if len(names) == 0 || slices.ContainsFunc(names, a.Concerns) {
			answers = append(answers, a)
		}
	}
	return answers, faults
}

// filled is an option with a field's value. Of its picks, it keeps the one that was made.
func filled(o diag.Option, value string) diag.Option {
	o.Picks = slices.DeleteFunc(o.Picks, func(pick diag.Pick) bool { return pick.Value != value })
	if len(o.Picks) == 0 {
		value = strings.TrimSpace(value)
	}
	return o.Proposing(value)
}

// uploadQuestion is a question as radio buttons.
type uploadQuestion struct {
	// Fault is nil for the other ways to take a file.
	Fault             *diag.Error
	Name, Text, About string
	Choices           []uploadAnswer
}

func newQuestion(id string, q diag.Question, fault *diag.Error) uploadQuestion {
	shown := uploadQuestion{Fault: fault, Name: "choice." + id, Text: q.Text, About: q.About}
	for i, choice := range q.Choices {
		shown.Choices = append(shown.Choices, uploadAnswer{
			Answer:   pin.Answer{About: q.About, Options: choice.Options},
			Question: q.Text, Label: choice.Label, Fields: fmt.Sprintf("field.%s.%d.", id, i),
		})
	}
	return shown
}

// Questions has pin's faults, the refusals first.
func (v *uploadView) Questions() (questions []uploadQuestion) {
	for i, fault := range v.Faults {
		questions = append(questions, newQuestion(fmt.Sprintf("a%04d", i), fault.Question, fault))
	}
	slices.SortStableFunc(questions, func(a, b uploadQuestion) int { return min(1, len(a.Text)) - min(1, len(b.Text)) })
	return questions
}

// Ways has the other ways to take each file.
func (v *uploadView) Ways() (questions []uploadQuestion) {
	for i, q := range v.OtherWays {
		questions = append(questions, newQuestion(fmt.Sprintf("b%04d", i), q, nil))
	}
	return questions
}

// Refused reports whether pin has a fault that is no question, or the build would fail.
func (v *uploadView) Refused() bool {
	isRefusal := func(e *diag.Error) bool { return e.Question.Text == "" }
	return v.Preview != nil && (len(v.Failures) > 0 || slices.ContainsFunc(v.Faults, isRefusal))
}

// HasChoices reports whether any of pin's faults can be answered.
func (v *uploadView) HasChoices() bool {
	return slices.ContainsFunc(v.Faults, func(e *diag.Error) bool { return len(e.Question.Choices) > 0 })
}

// Title names the step.
func (v *uploadView) Title() string {
	switch {
	case v.Preview == nil:
		return "The upload did not go through"
	case v.FailsAnyway:
		return "Nothing can be added just now"
	case v.Refused():
		return "This cannot be added"
	case len(v.Faults) == 1:
		return "One question first"
	case len(v.Faults) > 0:
		return "A few questions first"
	case v.Seen == "":
		return "This has been added before"
	}
	return "Check, then confirm"
}

// faults decide the page's status. A question is an ordinary step.
func (v *uploadView) faults() diag.List {
	switch {
	case v.Preview == nil:
		return v.Obstacles
	case v.Refused():
		return diag.List{diag.Errorf(diag.SchemaMismatch, "refused")}
	case v.Changed:
		return diag.List{diag.Errorf(diag.Conflict, "changed")}
	}
	return nil
}
