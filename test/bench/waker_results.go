package main

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

const (
	delayLimit           = 50 * time.Millisecond
	rssLimit   mebibytes = 64
)

type wakerResults struct {
	services int
	env      []string

	wakes              []timedWake
	toWrite, toForward lateness

	idleFrom            time.Time
	idle, holding       usage
	idleWork, idleLease requests

	direct, through []pathCost
	keptRSS         mebibytes

	awakeSlices, awakeSeen int
}

// takeFromAudit works out the figures that need the API server's own record.
func (r *wakerResults) takeFromAudit(audited requests) error {
	for _, account := range []string{controllerAccount, wakerAccount} {
		if len(audited.by(account)) == 0 {
			return fmt.Errorf("the audit log has no request by %s, so its silence proves nothing", account)
		}
	}
	r.idleWork, r.idleLease = audited.by(controllerAccount, wakerAccount).between(r.idleFrom, r.idle.at)
	for _, timed := range r.wakes {
		ready, err := endpointReady(audited, timed)
		if err != nil {
			return err
		}
		r.toWrite, r.toForward = append(r.toWrite, timed.scaled.Sub(timed.sent)), append(r.toForward, timed.forwarded.Sub(ready))
	}
	slices.Sort(r.toWrite)
	slices.Sort(r.toForward)
	return nil
}

// endpointReady returns when the API server received the write that lists the new Pod. A stand-in Pod gets its address
// and its readiness at once, so that write is the controller manager's first. A watch could see it later than the waker does.
func endpointReady(audited requests, timed timedWake) (time.Time, error) {
	during, _ := audited.between(timed.sent, timed.forwarded)
	for _, r := range during {
		isForSiteSlice := r.ObjectRef.Resource == "endpointslices" && r.ObjectRef.Namespace == timed.namespace
		if isForSiteSlice && r.User.Username != controllerAccount {
			return r.RequestReceivedTimestamp, nil
		}
	}
	return time.Time{}, fmt.Errorf("the audit log has no write that made an endpoint ready in %s", timed.namespace)
}

// A row is one figure beside its limit.
type row struct {
	name, limit, measured string
	holds                 bool
}

func delayRow(name string, delays lateness) row {
	median, worst := delays.quantile(0.5), delays.quantile(1)
	return row{name, fmt.Sprintf("%d ms", delayLimit.Milliseconds()),
		fmt.Sprintf("median %.1f ms, worst %.1f ms of %d", 1000*median, 1000*worst, len(delays)), worst <= delayLimit.Seconds()}
}

func (r *wakerResults) rows() []row {
	isOutOfThePath := r.awakeSlices == 0 && r.awakeSeen == 0
	return []row{
		delayRow("From the request to the write that wakes", r.toWrite),
		delayRow("From a ready endpoint to the first byte forwarded", r.toForward),
		{
			fmt.Sprintf("The waker's RSS with %d requests held", heldRequests), fmt.Sprintf("%d MiB", rssLimit),
			fmt.Sprintf("%d MiB at the peak, %d of them the binary; %d MiB idle", r.holding.peakRSS, r.holding.binaryRSS, r.idle.rss),
			r.holding.peakRSS < rssLimit, // The figure is rounded down, so one that equals the limit may be over it.
		},
		{
			fmt.Sprintf("Requests to the API server with %d sleeping Services, idle", r.services), "none but Leases",
			fmt.Sprintf("%s, and %d for Leases, in %.0f s", r.idleWork, len(r.idleLease), r.idle.at.Sub(r.idleFrom).Seconds()), len(r.idleWork) == 0,
		},
		{
			"Added to requests while it is awake by its hours", "nothing",
			fmt.Sprintf("%d EndpointSlices; the waker saw %d of %d requests", r.awakeSlices, r.awakeSeen, awakeRequests), isOutOfThePath,
		},
	}
}

func (r *wakerResults) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\nWake on request beside %d sleeping Services; %d cores\n", r.services, runtime.NumCPU())
	fmt.Fprintf(table, "RSS is of the real binary: %s offhours waker\n", strings.Join(r.env, " "))
	fmt.Fprint(table, "\n\tAt most\tMeasured\tHolds\n")
	for _, row := range r.rows() {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", row.name, row.limit, row.measured, map[bool]string{true: "yes", false: "NO"}[row.holds])
	}
	r.printCost(table)
	return table.Flush()
}

func (r *wakerResults) overLimit() error {
	var problems []error
	for _, row := range r.rows() {
		if !row.holds {
			problems = append(problems, fmt.Errorf("over the limit: %s", row.name))
		}
	}
	return errors.Join(problems...)
}
