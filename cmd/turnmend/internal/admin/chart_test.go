package admin

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
)

func TestChartStacksEveryCause(t *testing.T) {
	var rows []*causeRow
	for _, entry := range rejection.Catalogue()[:10] {
		rows = append(rows, &causeRow{Cause: diagnostics.Cause{Name: string(entry.Reason)}, Failed: perMinute{50: 2}, Healed: perMinute{50: 1}})
	}
	c := newChart(rows, time.Now())
	floor := percentage(100)
	for at, b := range c.Bars {
		if math.Abs(float64(b.Y+b.Height-floor)) > 1e-9 || b.Healed != (at >= 10) {
			t.Errorf("%s is out of place", b.Title)
		}
		floor = b.Y
	}
	if top := c.Levels[len(c.Levels)-1].Label; floor != 0 || top != "30" {
		t.Errorf("30 errors end at %s from the top of an axis of %s", floor, top)
	}
}

func TestACauseKeepsItsColour(t *testing.T) {
	s := newScene()
	colour := func() string {
		return regexp.MustCompile(`<rect class="(c\d+)"[^>]*><title>[^<]* missing_required_tools`).FindStringSubmatch(s.section("/", "hour"))[1]
	}
	s.send(1, "billing", refused)
	alone := colour()
	for _, e := range []diagnostics.Exchange{limited, dropped, cut, healed} {
		s.send(20, "search", e)
	}
	if got := colour(); got != alone {
		t.Errorf("it was %s alone, and is %s among others", alone, got)
	}
}

func TestColoursAreForRealCausesAndAllDefined(t *testing.T) {
	for _, name := range ownColours {
		if _, ours := apierror.Lookup(name); !ours && string(rejection.Reason(name).Entry().Reason) != name {
			t.Errorf("there is no cause %s", name)
		}
	}
	for n := range len(ownColours) + sharedColours {
		if !strings.Contains(pageCSS, fmt.Sprintf(".c%d {", n)) {
			t.Errorf("there is no colour %d", n)
		}
	}
}
