package main

import (
	"strings"
	"testing"
	"time"
)

func TestEachFigureOverItsLimitFailsTheRun(t *testing.T) {
	within := wakerResults{toWrite: lateness{delayLimit}, toForward: lateness{delayLimit}, holding: usage{peakRSS: rssLimit - 1}, idleLease: requests{{}}}
	if err := within.overLimit(); err != nil {
		t.Fatal(err)
	}
	oneSlow := lateness{time.Millisecond, time.Millisecond, delayLimit + 1}
	for _, test := range []struct {
		row    string
		exceed func(*wakerResults)
	}{
		{"write that wakes", func(r *wakerResults) { r.toWrite = oneSlow }},
		{"first byte", func(r *wakerResults) { r.toForward = oneSlow }},
		{"first byte", func(r *wakerResults) { r.toForward = nil }},
		{"RSS", func(r *wakerResults) { r.holding.peakRSS = rssLimit }},
		{"idle", func(r *wakerResults) { r.idleWork = requests{{Verb: "list"}} }},
		{"awake", func(r *wakerResults) { r.awakeSlices = 1 }},
		{"awake", func(r *wakerResults) { r.awakeSeen = 1 }},
	} {
		results := within
		test.exceed(&results)
		if err := results.overLimit(); err == nil || !strings.Contains(err.Error(), test.row) {
			t.Errorf("the error is %v, want one about %q", err, test.row)
		}
	}
}
