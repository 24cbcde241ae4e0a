package password

import "testing"

func TestMasked(t *testing.T) {
	for text, want := range map[string]string{
		"'postgres://ann:p@/ü@db:5432/shop'":            "'postgres://ann:****@db:5432/shop'",
		"jdbc:postgresql://db:1/s?password=abc&user=an": "jdbc:postgresql://db:1/s?password=***&user=an",
		"'password' = 'it''s', 'url' = 'x'":             "'password' = '*****', 'url' = 'x'",
		"'password' = 'never closed":                    "'password' = '************",
		"'password' = '${secret}'":                      "'password' = '${secret}'",
		"'pasword' = 'abc'":                             "'pasword' = '***'",
		"'avro.basic-auth.user-info' = 'a:b'":           "'avro.basic-auth.user-info' = '***'",
		"SELECT password FROM users":                    "SELECT password FROM users",
	} {
		if got := Masked(text); got != want {
			t.Errorf("%s is masked as %s, want %s", text, got, want)
		}
	}
}
