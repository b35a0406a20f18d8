package diagnostics

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/testenv"
)

// checkPage fills the tables, in order, into a page's frame in testdata. Released
// dashboards link to both pages, so they keep their names.
func checkPage(t *testing.T, name string, tables ...string) {
	t.Helper()
	frame, err := os.ReadFile("testdata/" + name + ".in")
	if err != nil {
		t.Fatal(err)
	}
	notice := "<!-- Generated from diagnostics/testdata/" + name + ".in and the code: UPDATE=1 go test ./diagnostics -->\n"
	page := string(frame)
	for _, table := range tables {
		page = strings.Replace(page, "TABLE\n", table, 1)
	}
	testenv.Golden(t, "docs/"+name, notice+page)
}

func TestReasonsPageIsCurrent(t *testing.T) {
	var table strings.Builder
	table.WriteString("| Reason | Fault | What it means | What to do |\n|---|---|---|---|\n")
	for _, e := range rejection.Catalogue() {
		fmt.Fprintf(&table, "| <a id=\"%[1]s\"></a>`%[1]s` | %s | %s | %s |\n", e.Reason, e.Fault, e.Meaning, e.Fix)
	}
	checkPage(t, "reasons.md", table.String(), ownErrorsTable())
}

// ownErrorsTable marks its anchors, since some codes are the names of reasons too.
func ownErrorsTable() string {
	var table strings.Builder
	table.WriteString("| Code | Status | Fault | Cause | What to do |\n|---|---|---|---|---|\n")
	for _, e := range apierror.Catalogue() {
		status := "none"
		if e.Status != 0 {
			status = strconv.Itoa(e.Status)
		}
		fmt.Fprintf(&table, "| <a id=\"own_%[1]s\"></a>`%[1]s` | %s | %s | %s | %s |\n", e.Code, status, e.Party, e.Cause, e.Fix)
	}
	return table.String()
}

func TestMetricsPageIsCurrent(t *testing.T) {
	m := NewMonitor("v1", nil)
	u := m.Upstream("a")
	labels := Labels{Client: "b", Model: "c"} // these series appear on first use
	u.ClientTokens(labels, 0, 0, 0)
	u.ClientRejected(labels, Diagnostic{})
	for _, basis := range []Basis{Paid, Uncompacted, Forecast} {
		u.Cost(Cost{Model: "c", Basis: basis, Priced: true})
	}
	families, err := m.Gatherer().Gather()
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	table.WriteString("| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n")
	for _, f := range families {
		if strings.HasPrefix(f.GetName(), "turnmend_") {
			fmt.Fprintf(&table, "| `%s` | %s | %s | %s |\n", f.GetName(), strings.ToLower(f.GetType().String()), describeLabels(f), f.GetHelp())
		}
	}
	checkPage(t, "metrics.md", table.String())
}

// describeLabels lists a family's labels, with their values where those are few and fixed.
func describeLabels(f *dto.MetricFamily) string {
	var described []string
	for i, pair := range f.GetMetric()[0].GetLabel() {
		switch name := pair.GetName(); name {
		case "upstream":
			described = slices.Insert(described, 0, "`upstream`")
		case "reason", "rule", "client", "model", "version", "goversion":
			described = append(described, "`"+name+"`")
		default:
			var values []string
			for _, metric := range f.GetMetric() {
				values = append(values, metric.GetLabel()[i].GetValue())
			}
			slices.Sort(values)
			described = append(described, "`"+name+"`: "+strings.Join(slices.Compact(values), ", "))
		}
	}
	return strings.Join(described, "<br>")
}
