package waker

import (
	"strings"
	"time"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

const (
	// reportEvery bounds the reports for one Service. A request that is held is reported again, in case the controller
	// could not act on it the first time.
	reportEvery = 2 * time.Second
	// Use is logged when it follows a pause of loggedAfter.
	loggedAfter = 10 * time.Minute
)

// caller is who a request is from, in a stranger's words.
type caller struct{ client, agent string }

// shortened returns a copy of the beginning of a text, so that a held request does not keep all of a long header.
func shortened(text string) string {
	const longest = 200
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), longest)], ""))
}

// reportUse tells the controller that a Service is in use, unless it has just been told.
func (w *Waker) reportUse(s *service, from caller) {
	now := w.Clock.Now()
	w.lock.Lock()
	defer w.lock.Unlock()
	pause := now.Sub(s.reported).Abs()
	if isPutToSleep := now.Before(s.info.AsleepUntil); isPutToSleep || pause < s.reportsEvery() {
		return
	}
	if pause > loggedAfter {
		w.Log.Info("A request counts as use", "service", s.name.String(), "client", usertext.Quote(from.client), "agent", usertext.Quote(from.agent))
	}
	if s.reported = now; s.wakingSince.IsZero() && !s.hasPod() {
		s.wakingSince = now
	}
	go w.send(frontdoor.Report{Name: s.name, At: now, Client: from.client, Agent: from.agent})
}

// reportsEvery is longer while there is nothing to wake, because each report costs the API server two writes.
func (s *service) reportsEvery() time.Duration {
	if s.hasPod() && !isAsleep(s.info) {
		return max(reportEvery, s.info.ReportEvery)
	}
	return reportEvery
}

func (w *Waker) send(report frontdoor.Report) {
	if err := w.Report(w.life, report); err != nil {
		w.Log.Error(err, "Cannot report to the controller", "service", report.Name.String())
	}
}
