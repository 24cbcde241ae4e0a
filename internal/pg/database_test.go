package pg

import (
	"fmt"
	"strings"
	"testing"
)

func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://ann:p%2Fw@db/shop":                                    "postgres://db:5432/shop ann p/w",
		" postgresql://ann:p@#w+'@db:6/shop\n":                            "postgres://db:6/shop ann p@#w+'",
		"postgres://[::1],b:7/shop?user=ann&password=p+w":                 "postgres://[::1]:5432,b:7/shop ann p+w",
		"jdbc:postgresql://db/shop?user=ann&password=p+w&tcpNoDelay=true": "postgres://db:5432/shop ann p w",
	} {
		d := Database{URL: url}
		config, err := d.Config()
		if err != nil {
			t.Fatalf("%s: %v", url, err)
		}
		if got := fmt.Sprint(d, " ", config.User, " ", config.Password); got != want {
			t.Errorf("%s means %s, want %s", url, got, want)
		}
	}
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{
		"postgres://ann:secret/x@db/shop", "postgres://ann:12/secret@db/shop", "postgres://ann:12?secret@db/shop",
		"postgres://ann:secret%@db/shop", "postgres://ann:secret", "mysql://ann:secret@db/shop", "host=db password=secret",
		"postgres://db/shop?password=a&secret", "postgres://ann:secret@/shop", "postgres://ann:se'cret@db/shop?sslmode=maybe",
	} {
		d := Database{URL: url}
		if _, err := d.Config(); err == nil || strings.Contains(fmt.Sprintf("%v %v %#v", err, d, d), "cret") {
			t.Errorf("%s gives the error %v, and the name %v", url, err, d)
		}
	}
}
