package install_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/internal/testenv"
)

func TestAlerts(t *testing.T) {
	run(t, "promtool", "check", "rules", root+"/config/prometheus/alerts.yaml")
	run(t, "promtool", "test", "rules", root+"/config/prometheus/alerts_test.yaml")

	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, "config/prometheus/alerts.yaml"), -1) {
		for _, path := range []string{"config/prometheus/alerts_test.yaml", "docs/monitoring.md"} {
			if !strings.Contains(read(t, path), alert[1]) {
				t.Errorf("%s lacks the alert %s", path, alert[1])
			}
		}
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	type dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	var rules []map[string]string
	for _, panel := range parse[dashboard](t, "config/grafana/weir.json").Panels {
		for _, target := range panel.Targets {
			rules = append(rules, map[string]string{"record": "panel", "expr": strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")})
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	for i, rule := range rules {
		rule["record"] += strconv.Itoa(i)
	}
	text, err := yaml.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	testenv.Check(t, err)
	file := filepath.Join(t.TempDir(), "rules.yaml")
	testenv.Check(t, os.WriteFile(file, text, 0o600))
	run(t, "promtool", "check", "rules", file)
}

// declaredMetrics finds the metrics of Weir's collectors. These describe nothing in advance, and many
// series appear only in some state of a job, so the names are read from the declarations.
func declaredMetrics(t *testing.T) map[string]bool {
	t.Helper()
	names := map[string]bool{}
	for _, d := range []struct{ path, pattern, name string }{
		{"controllers/metrics.go", `jobMetric\("(\w+)"`, "weir_job_${1}"},
		{"controllers/metrics_operator.go", `operatorMetric\("(\w+)"`, "weir_operator_${1}"},
		{"worker/metrics.go", `Metric\("(\w+)"`, "${1}"},
		{"statebackend/metrics.go", `\.(?:gauge\(|flag\(|put\([\w.]+, )"(\w+)"`, "weir_state_${1}"},
		{"statebackend/metrics.go", `\.counter\("(\w+)"`, "weir_state_${1}_total"},
	} {
		source, pattern := read(t, d.path), regexp.MustCompile(d.pattern)
		if prefix, _, _ := strings.Cut(d.name, "$"); prefix != "" && !strings.Contains(source, `"`+prefix+`"`) {
			t.Fatalf("%s no longer uses the prefix %s", d.path, prefix)
		}
		for _, declaration := range pattern.FindAllString(source, -1) {
			names[pattern.ReplaceAllString(declaration, d.name)] = true
		}
	}
	return names
}

func TestNamedMetricsExist(t *testing.T) {
	known := declaredMetrics(t)
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	families, err := registry.Gather()
	testenv.Check(t, err)
	for _, family := range families {
		known[family.GetName()] = true
	}
	for _, path := range []string{"config/prometheus/alerts.yaml", "config/grafana/weir.json", "docs/monitoring.md"} {
		for _, name := range regexp.MustCompile(`\b(weir|process)_\w+`).FindAllString(read(t, path), -1) {
			if !known[name] {
				t.Errorf("%s names %s, which no code declares", path, name)
			}
		}
	}
}
