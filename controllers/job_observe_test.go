package controllers

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAFailedProbeIsNotWhyAPodDoesNotStart(t *testing.T) {
	mount := corev1.Event{Reason: "FailedMount", LastTimestamp: metav1.NewTime(time.Unix(1, 0))}
	probe := corev1.Event{Reason: "Unhealthy", LastTimestamp: metav1.NewTime(time.Unix(2, 0))}
	for want, warnings := range map[string][]corev1.Event{"": {probe}, "FailedMount": {mount, probe}} {
		if got := obstacle("a", warnings); got.Reason != want {
			t.Errorf("got %+v, want the reason %q", got, want)
		}
	}
}
