package controllers

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/weirstream/weir/api/v1alpha1"
)

func TestTheCaretakerKnowsItsOwnJobs(t *testing.T) {
	c := caretaker{kube: kube{home: "weir-system"}, authority: "ours"}
	for ledger, want := range map[string]bool{
		`{"operator": "weir-system", "certificate": {"authority": "replaced"}}`: true,
		`{"operator": "elsewhere", "certificate": {"authority": "ours"}}`:       false,
		`{"certificate": {"authority": "ours"}}`:                                true, // as the first release wrote it
		`{"certificate": {"authority": "theirs"}}`:                              false,
		`{}`: false,
	} {
		job := &v1alpha1.StreamJob{Status: v1alpha1.StreamJobStatus{Ledger: &runtime.RawExtension{Raw: []byte(ledger)}}}
		if got := c.servedLast(job); got != want {
			t.Errorf("%s: got %t", ledger, got)
		}
	}
}
