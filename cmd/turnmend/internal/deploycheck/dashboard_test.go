// Package deploycheck_test checks the files that operators take from deploy/.
package deploycheck_test

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/demo"
)

const dashboardFile = "grafana/dashboard.json"

func leadingPanels() []string {
	return []string{
		"Rejections by reason", "Failing clients", "Rejections by client", "Healed against failed", "Repairs by rule",
		"Unknown share of rejections", "New lessons", "Stalls", "Paid against uncompacted", "Money saved", "Input tokens by client",
		"Cache hit rate", "Overhead",
	}
}

func TestDashboardLeadsWithRejections(t *testing.T) {
	var titles []string
	next := int64(0)
	for _, panel := range gjson.Get(read(t, dashboardFile), "panels").Array() {
		titles = append(titles, panel.Get("title").Str)
		place := 24*panel.Get("gridPos.y").Int() + panel.Get("gridPos.x").Int()
		if place < next {
			t.Errorf("%s is not placed after the panel before it", panel.Get("title"))
		}
		next = place + panel.Get("gridPos.w").Int()
		if panel.Get("datasource.uid").Str != "${datasource}" {
			t.Errorf("%s does not use the data source variable", panel.Get("title"))
		}
	}
	if want := leadingPanels(); len(titles) < len(want) || !slices.Equal(titles[:len(want)], want) {
		t.Errorf("the panels are %q", titles)
	}
}

func TestDashboardUnderDemoTraffic(t *testing.T) {
	t.Parallel()
	stage, err := demo.Start(demo.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stage.Close() })
	prometheus := startPrometheus(t, stage.AdminURL)
	prometheus.awaitScrape(t)
	for range 2 { // a series that appears on first use has no rate until it rises again
		if err := stage.Round(t.Context(), 0); err != nil {
			t.Fatal(err)
		}
		prometheus.awaitScrape(t)
	}

	dashboard := gjson.Parse(read(t, dashboardFile))
	values := []string{"$__rate_interval", "10m"}
	for _, variable := range dashboard.Get(`templating.list.#(type=="query")#`).Array() {
		values = append(values, "$"+variable.Get("name").Str, variable.Get("allValue").Str)
	}
	variables := strings.NewReplacer(values...)

	t.Run("every query has data", func(t *testing.T) {
		for _, panel := range dashboard.Get("panels").Array() {
			title := panel.Get("title").Str
			for _, target := range panel.Get("targets").Array() {
				series := prometheus.query(t, variables.Replace(target.Get("expr").Str))
				checkSeries(t, title, target.Get("legendFormat").Str, series)
			}
		}
	})

	t.Run("each variable lists its values", func(t *testing.T) {
		for _, query := range dashboard.Get(`templating.list.#(type=="query")#.query`).Array() {
			metric, label, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(query.Str, "label_values("), ")"), ", ")
			got := prometheus.api(t, "label/"+label+"/values", url.Values{"match[]": {metric}})
			if len(got.Array()) == 0 || label == "upstream" && got.Raw != `["azure","llamacpp","openai"]` {
				t.Errorf("%s gives %s", query, got)
			}
		}
	})

	t.Run("an exemplar leads to its diagnostic", func(t *testing.T) {
		query := dashboard.Get("panels.0.targets.#(exemplar==true).expr").Str
		spikes := prometheus.api(t, "query_exemplars", url.Values{"query": {variables.Replace(query)}}).Array()
		if len(spikes) == 0 {
			t.Fatal("the first panel has no exemplars")
		}
		for _, spike := range spikes {
			id, reason := spike.Get("exemplars.@reverse.0.labels.request_id").Str, spike.Get("seriesLabels.reason").Str
			found, err := get(stage.AdminURL + "/diagnostics?request_id=" + id)
			if err != nil || id == "" || !strings.Contains(found, id) || !strings.Contains(found, strconv.Quote(reason)) {
				t.Errorf("request %q of %s: %v, %s", id, reason, err, found)
			}
		}
	})

	t.Run("every alert evaluates", func(t *testing.T) {
		rules := prometheus.api(t, "rules", nil).Get("groups.#.rules|@flatten").Array()
		if len(rules) != len(alerts(t)) {
			t.Fatalf("%d rules are loaded", len(rules))
		}
		for _, rule := range rules {
			prometheus.query(t, rule.Get("query").Str)
		}
	})
}

// checkSeries requires numbers, the labels that the legend shows, and on a leading panel more than zeros.
func checkSeries(t *testing.T, title, legend string, series []gjson.Result) {
	t.Helper()
	positive := false
	for _, s := range series {
		text := s.Get("value.1").Str
		if !gjson.Valid(text) { // NaN and Inf are not JSON
			t.Errorf("%s: %s is %s", title, s.Get("metric"), text)
		}
		positive = positive || gjson.Parse(text).Float() > 0
		for _, label := range matches(`\{\{(\w+)\}\}`, legend) {
			if !s.Get("metric." + label).Exists() {
				t.Errorf("%s: the legend shows %s, which %s lacks", title, label, s.Get("metric"))
			}
		}
	}
	if len(series) == 0 || !positive && slices.Contains(leadingPanels(), title) {
		t.Errorf("%s: %q has no data", title, legend)
	}
}
