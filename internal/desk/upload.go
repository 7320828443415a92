package desk

import (
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"time"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/desk/upload"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

const (
	// uploadRoute reads its own body, which may be far larger than a form's.
	uploadRoute = "POST /inlets/upload"
	// mostFieldBytes bounds all of an upload that is no file.
	mostFieldBytes = 4 << 20
	// uploadSilence is how long a browser may send nothing, and uploadTime how long a trial may take.
	uploadSilence = time.Minute
	uploadTime    = 30 * time.Minute
)

// upload takes one step of an upload: it shows a preview, or lands one that is confirmed.
func (v *visit) upload() error {
	view := &uploadView{}
	if v.r.ContentLength > upload.MaxBytes+mostFieldBytes {
		return v.showUpload(view, upload.TooLarge())
	}
	u, err := upload.Begin(v.ctx, v.t, v.who.Editor)
	if err != nil {
		return v.showUpload(view, err)
	}
	defer u.Close()
	u.Scripts = v.scripts
	u.OnlyReleased = v.follower != nil
	form, err := v.receive(u)
	if err != nil {
		return v.showUpload(view, err)
	}
	view.Names = u.Names()
	view.Answers, view.Unanswered = answersIn(form, view.Names)
	for _, answer := range view.Answers {
		u.Answers = append(u.Answers, answer.Answer)
	}
	// A choice that is made beside a confirmation has not been previewed.
	if seen := form.Get("confirm"); seen != "" && !hasChoice(form) {
		return v.confirmUpload(u, seen, view)
	}
	ctx, cancel := context.WithTimeout(v.ctx, uploadTime)
	defer cancel()
	view.Preview, err = u.Preview(ctx)
	return v.showUpload(view, err)
}

// receive gives the request's files to the upload, and returns its other fields.
func (v *visit) receive(u *upload.Upload) (url.Values, error) {
	control := http.NewResponseController(v.w)
	v.r.Body = patientBody{http.MaxBytesReader(v.w, v.r.Body, upload.MaxBytes+mostFieldBytes), control}
	parts, err := v.r.MultipartReader()
	if err != nil {
		return nil, diag.Errorf(diag.Usage, "no file was sent").WithHint("send it as multipart/form-data")
	}
	form, err := readParts(parts, u)
	if err == nil {
		return form, control.SetReadDeadline(time.Time{})
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, upload.TooLarge()
	}
	if _, isOurs := errors.AsType[*diag.Error](err); isOurs {
		return nil, err
	}
	return nil, diag.Errorf(diag.Interrupted, "the upload did not arrive whole: %v", err).WithHint("send it again")
}

func readParts(parts *multipart.Reader, u *upload.Upload) (url.Values, error) {
	form, room := url.Values{}, int64(mostFieldBytes)
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a body that is cut short gives a wrapped one
			return form, nil
		} else if err != nil {
			return nil, err
		}
		if part.FileName() != "" {
			if err := u.Add(part.FileName(), part); err != nil {
				return nil, err
			}
			continue
		}
		value, err := io.ReadAll(io.LimitReader(part, room))
		if err != nil {
			return nil, err
		}
		if room -= int64(len(part.FormName()) + len(value) + 1); room < 0 {
			return nil, diag.Errorf(diag.LimitExceeded, "the answers are too long").WithHint("start again")
		}
		form.Add(part.FormName(), string(value))
	}
}

// patientBody gives up on a browser that falls silent, since an upload holds one of a few slots.
type patientBody struct {
	io.ReadCloser
	control *http.ResponseController
}

func (b patientBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(uploadSilence)) // a connection that has ended fails the read
	return b.ReadCloser.Read(p)
}

func (v *visit) confirmUpload(u *upload.Upload, seen string, view *uploadView) error {
	// A landing is finished even if the browser leaves.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx), uploadTime)
	defer cancel()
	outcome, err := u.Confirm(ctx, seen)
	if outcome.Commit == "" {
		view.Preview, view.InDLZ, view.Changed = outcome.Preview, outcome.InDLZ, outcome.Preview != nil
		if err != nil {
			view.Retry = seen
		}
		return v.showUpload(view, err)
	}
	said := "Added "
	if outcome.Repeated {
		said = "Already added: "
	}
	said += excerpt(ui.Some(view.Names, 2)) + ", in commit " + git.Short(outcome.Commit) + ". "
	return v.done("/inlets", said+v.whatFollows(ctx, outcome.Commit))
}

// whatFollows brings this desk up to a commit, and says when its figures will show.
func (v *visit) whatFollows(ctx context.Context, commit string) string {
	failure := v.catchUp(ctx)
	isHere := v.t.Repo.IsAncestor(ctx, commit, "HEAD")
	status, err := build.StatusOf(v.t)
	switch {
	case isHere && err == nil && status.Current:
		return "The tables, findings and reports now include it."
	case isHere && (failure == nil || diag.Is(failure, diag.InputMissing)): // there is no release of it yet
		return "The new figures are being built, and show here once they are released."
	}
	return "It is safe, but this desk could not bring its own figures up to date. The page Pulse says what is behind."
}

// showUpload answers with the step that an upload has come to. An error is one for which the files are not to blame.
func (v *visit) showUpload(view *uploadView, err error) error {
	f, frameErr := v.frame()
	if frameErr != nil {
		return frameErr
	}
	f.Path = "/inlets"
	if err != nil {
		view.Preview, view.Changed, view.Obstacles = nil, false, diag.All(err)
	}
	return v.show(page{
		frame: f, Template: "upload", Section: "Inlets", Title: view.Title(), Data: view, Faults: view.faults(),
	})
}
