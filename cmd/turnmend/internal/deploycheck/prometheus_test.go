package deploycheck_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/testenv"
)

// A prometheus is a real server that scrapes one target and holds the shipped rules.
type prometheus struct{ url, log string }

const prometheusConfig = `
global: {scrape_interval: 1s}
rule_files: [%q]
scrape_configs:
  - {job_name: turnmend, static_configs: [{targets: [%q]}]}
`

func startPrometheus(t *testing.T, targetURL string) prometheus {
	program, dir := testenv.Program(t, "prometheus"), t.TempDir()
	config := filepath.Join(dir, "prometheus.yaml")
	text := fmt.Sprintf(prometheusConfig, filepath.Join(testenv.Root(t), "deploy", alertsFile), strings.TrimPrefix(targetURL, "http://"))
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), program, "--config.file="+config, "--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--web.listen-address=127.0.0.1:0", "--enable-feature=exemplar-storage")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context kills it

	p := prometheus{log: log.Name()}
	p.await(t, "start", func() bool {
		addresses := matches(`msg="Listening on".* address=(\S+)`, read(t, p.log))
		if len(addresses) == 0 {
			return false
		}
		p.url = "http://" + addresses[0]
		_, err := get(p.url + "/-/ready")
		return err == nil
	})
	return p
}

// awaitScrape returns once a scrape that began after the call is stored.
func (p prometheus) awaitScrape(t *testing.T) {
	fresh := fmt.Sprintf("timestamp(up) > %.3f and up == 1", float64(time.Now().UnixMilli())/1000)
	p.await(t, "scrape", func() bool { return len(p.query(t, fresh)) > 0 })
}

func (p prometheus) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("Prometheus did not %s:\n%s", what, read(t, p.log))
		}
	}
}

func (p prometheus) query(t *testing.T, expr string) []gjson.Result {
	t.Helper()
	return p.api(t, "query", url.Values{"query": {expr}}).Get("result").Array()
}

func (p prometheus) api(t *testing.T, path string, parameters url.Values) gjson.Result {
	t.Helper()
	body, err := get(p.url + "/api/v1/" + path + "?" + parameters.Encode())
	if err != nil {
		t.Fatalf("%s %v: %v", path, parameters, err)
	}
	return gjson.Get(body, "data")
}

func get(address string) (string, error) {
	response, err := http.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}
