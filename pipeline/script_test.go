package pipeline

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/table/plan"
)

const loginScript = `CREATE TABLE t (n INT) WITH ('connector' = 'kafka', 'topic' = '${topic}', 'format' = 'json',
'scan.startup.mode' = '${mode}', 'properties.bootstrap.servers' = '127.0.0.1:1',
'properties.security.protocol' = 'SASL_SSL', 'properties.sasl.mechanism' = 'PLAIN',
'properties.sasl.jaas.config' = 'PlainLoginModule required username="u" password="${password}";');
SELECT n FROM t;`

func keyRef(key string) *v1alpha1.KeyRef {
	ref := &v1alpha1.KeyRef{Key: key}
	ref.Name = "login"
	return ref
}

var loginVariables = []v1alpha1.Variable{
	{Name: "topic", Value: new("t")},
	{Name: "mode", ValueFrom: &v1alpha1.VariableSource{ConfigMapKeyRef: keyRef("mode")}},
	{Name: "password", ValueFrom: &v1alpha1.VariableSource{SecretKeyRef: keyRef("password")}},
}

func TestASecretReachesOnlyTheLogin(t *testing.T) {
	const password = `pa"ss'w;rd\`
	env := Env{Values: map[string]string{"mode": "earliest-offset", "password": password}}
	p := testenv.Must(PlanJob(&v1alpha1.StreamJobSpec{SQL: loginScript, Variables: loginVariables}, env))(t)
	login := p.Nodes[0].Op.(*plan.Source).Connector.(*plan.KafkaInput).Config.SASL
	if want := (kafka.SASL{Mechanism: "PLAIN", Username: "u", Password: password}); *login != want {
		t.Errorf("the login is %+v", login)
	}
	for old, text := range map[string]string{`username="u"`: "", "${topic}": "${password}", "SELECT n": "SELECT '${password}'"} {
		spec := &v1alpha1.StreamJobSpec{SQL: strings.Replace(loginScript, old, text, 1), Variables: loginVariables}
		if _, err := PlanJob(spec, env); err == nil || strings.Contains(err.Error(), "w;rd") {
			t.Errorf("with %q for %q the error is %v", text, old, err)
		}
	}
}

func TestTheSamplesInSQLAreValid(t *testing.T) {
	for _, name := range []string{"orders.sql", "cluster/visits-sql.yaml"} {
		if _, warnings, err := Inspect("../config/samples/" + name); err != nil || warnings != nil {
			t.Errorf("%s: %v, %v", name, warnings, err)
		}
	}
}

func TestTheOperatorRefusesWhatNoValueWouldMend(t *testing.T) {
	if _, err := ValidateScript(loginScript, loginVariables...); err != nil {
		t.Errorf("a script with unknown values is refused: %v", err)
	}
	_, err := ValidateScript(strings.Replace(loginScript, "SELECT n", "SELECT m", 1), loginVariables...)
	if err == nil || !strings.HasPrefix(err.Error(), "spec.sql:5:8: ") {
		t.Errorf("a column that does not exist gives %v", err)
	}
	if prints, err := ValidateScript("SELECT 1"); !prints || err != nil {
		t.Errorf("a query gives %v, %v", prints, err)
	}
}
