package deploycheck_test

import (
	"encoding/base64"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/proxy"
)

func manifests(t *testing.T) gjson.Result {
	return documents(t, output(t, exec.Command(testenv.Program(t, "kustomize"), "build", "kubernetes")))
}

func TestKubernetesManifests(t *testing.T) {
	t.Parallel()
	all := manifests(t)
	deployment := all.Get(`#(kind=="Deployment").spec`)
	pod, labels := deployment.Get("template.spec"), deployment.Get("template.metadata.labels").Raw
	container := pod.Get("containers.0")
	config := documents(t, all.Get(`#(kind=="ConfigMap").data.turnmend\.yaml`).Str).Get("0")

	for _, c := range []struct {
		in         gjson.Result
		path, want string
	}{
		{pod, "securityContext.runAsNonRoot", "true"},
		{pod, "securityContext.runAsUser", matches(`(?m)^USER (\d+)`, read(t, "../Dockerfile"))[0]},
		{pod, "volumes.0.configMap.name", all.Get(`#(kind=="ConfigMap").metadata.name`).Str},
		{container, "securityContext.readOnlyRootFilesystem", "true"},
		{container, "securityContext.allowPrivilegeEscalation", "false"},
		{container, "readinessProbe.httpGet", `{"path":"/-/ready","port":"admin"}`},
		{container, "livenessProbe.httpGet", `{"path":"/-/healthy","port":"admin"}`},
		{container, `ports.#(name=="http").containerPort`, matches(`TURNMEND_LISTEN=:(\d+)`, read(t, "../Dockerfile"))[0]},
		{container, `ports.#(name=="admin").containerPort`, matches(`TURNMEND_ADMIN_LISTEN=:(\d+)`, read(t, "../Dockerfile"))[0]},
		{container, "args.2", container.Get("volumeMounts.0.mountPath").Str + "/turnmend.yaml"},
		{config, "keep_responses", "store"}, // there are several replicas
		{deployment, "selector.matchLabels", labels},
		{all, `#(kind=="Service")#.spec.selector`, "[" + labels + "," + labels + "]"},
		{all, `#(kind=="PodDisruptionBudget").spec.selector.matchLabels`, labels},
	} {
		if got := c.in.Get(c.path).String(); got == "" || got != c.want {
			t.Errorf("%s is %q, not %q", c.path, got, c.want)
		}
	}
	if down := all.Get(`#(kind=="PodDisruptionBudget").spec.maxUnavailable`).Int(); down < 1 || down >= deployment.Get("replicas").Int() {
		t.Errorf("a disruption may take %d of %s replicas", down, deployment.Get("replicas"))
	}
	sleep := duration(t, container.Get("lifecycle.preStop.sleep.seconds").Raw+"s")
	checkGrace(t, duration(t, pod.Get("terminationGracePeriodSeconds").Raw+"s")-sleep, duration(t, config.Get("drain_timeout").Str))
	checkMemory(t, size(t, config.Get("body_budget").Str), size(t, container.Get(`env.#(name=="GOMEMLIMIT").value`).Str),
		size(t, container.Get("resources.limits.memory").Str))
}

// composeService returns the proxy's service as Compose resolves it.
func composeService(t *testing.T, files ...string) gjson.Result {
	cmd := exec.Command(testenv.Program(t, "docker-compose"), "--env-file", os.DevNull, "config", "--format", "json")
	cmd.Dir = "compose"
	cmd.Env = []string{
		"HOME=" + t.TempDir(), "COMPOSE_FILE=" + strings.Join(files, ":"), "TURNMEND_UPSTREAM=https://provider.example/v1", keysSetting(),
	}
	services := gjson.Get(output(t, cmd), "services")
	for _, source := range services.Get(`@values.#.volumes|@flatten|#(type=="bind")#.source`).Array() {
		if _, err := os.Stat(source.Str); err != nil {
			t.Error(err)
		}
	}
	return services.Get("turnmend")
}

func TestComposeFiles(t *testing.T) {
	t.Parallel()
	service := composeService(t, "compose.yaml", "demo.yaml")
	checkGrace(t, duration(t, service.Get("stop_grace_period").Str), duration(t, service.Get("environment.TURNMEND_DRAIN_TIMEOUT").Str))
	checkMemory(t, proxy.DefaultBodyBudget, size(t, service.Get("environment.GOMEMLIMIT").Str), service.Get("mem_limit").Uint())
	output(t, exec.Command(testenv.Program(t, "promtool"), "check", "config", "prometheus/prometheus.yaml"))
}

func keysSetting() string {
	return "TURNMEND_KEYS=" + base64.StdEncoding.EncodeToString(keyring.Generate())
}

func checkGrace(t *testing.T, grace, drain time.Duration) {
	t.Helper()
	if drain < 10*time.Minute || grace < drain+5*time.Second {
		t.Errorf("a drain of %v is too short for long streams, or does not end within %v", drain, grace)
	}
}

func checkMemory(t *testing.T, bodyBudget, goLimit, hardLimit uint64) {
	t.Helper()
	if goLimit < 2*bodyBudget || goLimit > hardLimit/10*9 {
		t.Errorf("GOMEMLIMIT %d does not lie between twice the body budget %d and 90%% of the limit %d", goLimit, bodyBudget, hardLimit)
	}
}

func duration(t *testing.T, text string) time.Duration {
	t.Helper()
	d, err := time.ParseDuration(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func size(t *testing.T, text string) uint64 {
	t.Helper()
	bytes, err := humanize.ParseBytes(text)
	if err != nil {
		t.Fatal(err)
	}
	return bytes
}
