package deploycheck_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/proxy"
)

const (
	alertsFile     = "prometheus/alerts.yaml"
	alertTestsFile = "prometheus/alerts_test.yaml"
	runbookFile    = "../docs/runbook.md"
)

func alerts(t *testing.T) []gjson.Result {
	return documents(t, read(t, alertsFile)).Get("0.groups.#.rules|@flatten").Array()
}

func TestAlertsPassTheirRuleTests(t *testing.T) {
	t.Parallel()
	output(t, exec.Command(testenv.Program(t, "promtool"), "test", "rules", alertTestsFile))
}

func TestEveryAlertHasATestAndASectionInTheRunbook(t *testing.T) {
	var names []string
	for _, alert := range alerts(t) {
		name := alert.Get("alert").Str
		names = append(names, name)
		if link := alert.Get("annotations.runbook_url").Str; !strings.HasSuffix(link, "/docs/runbook.md#"+strings.ToLower(name)) {
			t.Errorf("%s links to %q", name, link)
		}
		if !strings.Contains(read(t, alertTestsFile), "alertname: "+name+"\n        exp_alerts:\n") {
			t.Errorf("no test makes %s fire", name)
		}
	}
	if sections := matches(`(?m)^## (Turnmend\w+)$`, read(t, runbookFile)); len(names) == 0 || !slices.Equal(sections, names) {
		t.Errorf("the runbook has %q, but the alerts are %q", sections, names)
	}
}

func TestDashboardLinksLeadSomewhere(t *testing.T) {
	for _, link := range matches(`/blob/main/([^"]+)`, read(t, dashboardFile)) {
		file, anchor, _ := strings.Cut(link, "#")
		if page := strings.ToLower(read(t, "../"+file)); anchor != "" && !strings.Contains(page, "\n## "+anchor+"\n") {
			t.Errorf("there is no %s", link)
		}
	}
}

// A misspelt metric or label value is no error to Prometheus: the alert just never fires.
func TestEveryMetricAndLabelValueThatIsNamedExists(t *testing.T) {
	monitor := proxy.NewMonitor("test")
	upstream := monitor.Upstream("test")
	labels := diagnostics.Labels{Client: "a", Model: "b"} // these series appear on first use
	upstream.ClientTokens(labels, 0, 0, 0)
	upstream.ClientRejected(labels, diagnostics.Diagnostic{})
	for _, basis := range []diagnostics.Basis{diagnostics.Paid, diagnostics.Uncompacted, diagnostics.Forecast} {
		upstream.Cost(diagnostics.Cost{Basis: basis, Priced: true})
	}
	families, err := monitor.Gatherer().Gather()
	if err != nil {
		t.Fatal(err)
	}
	exists := map[string]bool{}
	for _, family := range families {
		exists[family.GetName()] = true
		for _, metric := range family.GetMetric() {
			exists[family.GetName()+"_bucket"] = metric.GetHistogram() != nil
			for _, label := range metric.GetLabel() {
				exists[family.GetName()+" "+label.GetName()+"="+label.GetValue()] = true
			}
		}
	}
	for _, file := range []string{alertsFile, dashboardFile, runbookFile, "../docs/deploy.md"} {
		for _, selector := range matches(`\b(turnmend_[a-z_]{3,}(?:\{[^}]*\})?)`, strings.ReplaceAll(read(t, file), `\"`, `"`)) {
			for _, name := range named(selector) {
				if !exists[name] {
					t.Errorf("%s: there is no %s", file, name)
				}
			}
		}
	}
}

// named returns a selector's metric, and each value that it names of a closed label.
func named(selector string) []string {
	metric, matchers, _ := strings.Cut(selector, "{")
	names := []string{metric}
	for _, matcher := range matches(`(\w+[!=~]+"[^"]*)"`, matchers) {
		label, values, _ := strings.Cut(matcher, `"`)
		if label = strings.TrimRight(label, "!=~"); !slices.Contains([]string{"upstream", "client", "model"}, label) {
			for value := range strings.SplitSeq(values, "|") {
				names = append(names, metric+" "+label+"="+value)
			}
		}
	}
	return names
}
