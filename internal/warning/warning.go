// Package warning lets any part of a running job tell its user of something that fails nothing.
// A warning reaches the terminal or the worker's log and, in a cluster, an Event of the StreamJob.
//
// Warnings belong to the process, as the default logger does, because decoders and state have no
// context to carry them. A worker pod runs one job, so there they are that job's.
//
// Everything here is safe for concurrent use.
package warning

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/redact"
)

// Warning is one thing that the user should know.
type Warning struct {
	// Reason names the kind in CamelCase, as the reason of an Event does.
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Time    time.Time `json:"time"`
}

// Once warns of a subject, such as a step or a file, unless that was done for the same reason before.
// The message is whole sentences, names the subject itself, and is formatted only if it is given.
//
// A call takes a lock, so code on the path of every record should remember that it has warned.
func Once(reason, subject, format string, args ...any) {
	give(topic{reason: reason, subject: subject}, format, args...)
}

// Recurring is like [Once] for a trouble that lasts: it warns again when a minute has passed.
func Recurring(reason, subject, format string, args ...any) {
	give(topic{reason: reason, subject: subject, recurs: true}, format, args...)
}

// kept is how many warnings a [Log] remembers.
const kept = 32

// Log holds the latest warnings. Each has limits of its own, so a new job is warned anew.
type Log struct {
	tell   func(Warning)
	limit  limiter
	latest []Warning
}

var (
	// mu guards the list of open logs, and the fields of each.
	mu   sync.Mutex
	open []*Log
	// unheard takes the warnings that are given while no log is open.
	unheard = &Log{tell: func(w Warning) { slog.Warn(w.Message, "reason", w.Reason) }}
)

// Open starts a log. Of all that are open, only the newest has tell called, so that nothing is printed twice.
func Open(tell func(Warning)) *Log {
	mu.Lock()
	defer mu.Unlock()
	log := &Log{tell: tell}
	open = append(open, log)
	return log
}

// Close stops the log from taking warnings.
func (l *Log) Close() {
	mu.Lock()
	defer mu.Unlock()
	open = slices.DeleteFunc(open, func(other *Log) bool { return other == l })
}

// Latest returns the warnings that the log remembers, oldest first.
func (l *Log) Latest() []Warning {
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(l.latest)
}

// admission is a log's consent to take a warning.
type admission struct {
	log     *Log
	verdict verdict
	tells   bool
}

func give(about topic, format string, args ...any) {
	admissions := admit(about)
	if len(admissions) == 0 {
		return
	}
	// An argument may be slow to format, so no lock is held.
	message := redact.Text(fmt.Sprintf(format, args...))
	for _, a := range admissions {
		w := Warning{Reason: about.reason, Message: message}
		if a.verdict == lastForNow {
			w.Message += " Further warnings of this kind are left out for up to a minute."
		}
		w = a.log.add(w)
		if a.tells {
			a.log.tell(w)
		}
	}
}

func admit(about topic) (admissions []admission) {
	mu.Lock()
	defer mu.Unlock()
	logs, now := open, time.Now()
	if len(logs) == 0 {
		logs = []*Log{unheard}
	}
	for i, log := range logs {
		if verdict := log.limit.judge(about, now); verdict != refused {
			admissions = append(admissions, admission{log: log, verdict: verdict, tells: i == len(logs)-1})
		}
	}
	return admissions
}

// add returns the warning with its time.
func (l *Log) add(w Warning) Warning {
	mu.Lock()
	defer mu.Unlock()
	w.Time = time.Now()
	l.latest = append(l.latest[max(len(l.latest)-kept+1, 0):], w)
	return w
}
