package sanitize_test

import (
	"testing"

	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func TestDroppingAPathInsideInputEditsTheCurrentHistory(t *testing.T) {
	request, err := responses.Parse(`{"input":[{"role":"user","content":"old","extra":1}]}`)
	if err != nil {
		t.Fatal(err)
	}
	request = request.WithItems([]*responses.Item{responses.NewItem(`{"role":"user","content":"new","extra":1}`)})
	mended, _ := sanitize.Mend(request, sanitize.Options{Profile: responses.Profile{DropParams: []string{"input.extra"}}})
	if want := `{"input":[{"role":"user","content":"new"}]}`; mended.String() != want {
		t.Errorf("got %s, want %s", mended, want)
	}
}
