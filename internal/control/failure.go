package control

import (
	"errors"
	"fmt"

	"github.com/weirstream/weir/internal/redact"
)

// Reason classifies a failure. It is fit for the reason of a condition or an Event.
type Reason string

// The reasons.
const (
	ReasonStepFailed        Reason = "StepFailed"
	ReasonWorkerLost        Reason = "WorkerLost"
	ReasonStorage           Reason = "StorageError"
	ReasonInvalidJob        Reason = "InvalidJob"
	ReasonIncompatibleState Reason = "IncompatibleState"
	ReasonStateRequired     Reason = "StateRequired"
	ReasonDamagedState      Reason = "DamagedState"
	ReasonFenced            Reason = "Fenced"
	ReasonForeignOwner      Reason = "ForeignOwner"
	ReasonRollbackRefused   Reason = "RollbackRefused"
	// ReasonSuperseded means that the head has seen a deployment with a higher sequence.
	ReasonSuperseded Reason = "Superseded"
)

// Failure is why an attempt ended, in one sentence for the user.
type Failure struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Stuck means that a step or sink did not return in time. It is no Reason, as older operators give up on new ones.
	Stuck bool `json:"stuck,omitempty"`
}

// Failf returns a failure with a formatted message.
func Failf(reason Reason, format string, args ...any) *Failure {
	return &Failure{Reason: reason, Message: redact.Text(fmt.Sprintf(format, args...))}
}

func (f *Failure) Error() string { return f.Message }

// Permanent reports whether the same deployment would fail again, so that only an edit helps.
func (f *Failure) Permanent() bool {
	switch f.Reason {
	case ReasonStepFailed, ReasonWorkerLost, ReasonStorage, ReasonSuperseded:
		return false
	default:
		return true
	}
}

// AsFailure returns err's whole message, under its own reason if it has one.
func AsFailure(err error, otherwise Reason) *Failure {
	failure := &Failure{Reason: otherwise, Message: redact.Text(err.Error())}
	var known *Failure
	if errors.As(err, &known) {
		failure.Reason = known.Reason
	}
	return failure
}
