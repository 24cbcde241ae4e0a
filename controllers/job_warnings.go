package controllers

import (
	"fmt"
	"hash/crc32"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/warning"
)

// warningKey is what makes two workers' warnings the same. Its time is to the minute.
type warningKey struct {
	reason, message string
	minute          int64
}

// relayWarnings makes an Event of each warning that is new in the status of any of the job's workers.
func (p *jobPass) relayWarnings() {
	present := map[warningKey]bool{}
	for _, pod := range p.pods {
		status := p.crew.Report(pod.Name).Status
		if status == nil {
			continue
		}
		for _, w := range status.Warnings {
			key := warningKey{w.Reason, w.Message, w.Time.Truncate(time.Minute).Unix()}
			if !p.relayed[key] && !present[key] {
				p.announceWarning(w)
			}
			present[key] = true
		}
	}
	p.relayed = present
}

func (p *jobPass) announceWarning(w warning.Warning) {
	// Events with one reason and action are folded into a series, which keeps only the first message.
	action := fmt.Sprintf("Warn%08x", crc32.ChecksumIEEE([]byte(w.Message)))
	p.recorder.Eventf(p.job, nil, corev1.EventTypeWarning, validReason(w.Reason), action, "%s", rollout.Clip(w.Message))
}
