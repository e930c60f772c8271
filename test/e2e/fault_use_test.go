package e2e

import (
	"fmt"
	"time"
)

// use is what people do to sleeping environments while TestKillDuringMassTransitions kills the controller. The nil one does nothing.
type use struct {
	deployed, woken *fleet
	site            *site
	// answer is that to the request of this round, or is nil.
	answer chan string

	rounds, requests int
}

func newUse(c *nodeCluster) *use {
	must(c.t, c.node.InstallWaker(c.t.Context()))
	u := &use{deployed: c.newFleet(1), woken: c.newFleet(smallFleet), site: c.newSite(c.t, 0)}
	u.site.sleep(annotations{"offhours/wake-for": "6s"})
	u.putToSleep()
	return u
}

func (u *use) putToSleep() {
	// Only an asleep-until that is new ends a hold.
	u.deployed.annotate(annotations{"offhours/asleep-until": instant(in(time.Hour + time.Duration(u.rounds)*time.Minute))})
	u.woken.order(asleep)
	u.deployed.waitFor(asleep)
	u.woken.waitFor(asleep)
}

// begin deploys and wakes. It also sends a request, unless the site is still awake from the last.
func (u *use) begin() {
	if u == nil {
		return
	}
	u.rounds++
	u.deployed.member(0).patch(`{"spec":{"template":{"metadata":{"annotations":{"round":%q}}}}}`, fmt.Sprint(u.rounds))
	u.woken.order(awake)
	if pods, wakers := u.site.proxy.Endpoints(); len(pods) == 0 && len(wakers) > 0 {
		u.requests++
		u.answer = make(chan string, 1)
		go func(answer chan<- string) { answer <- fetch(u.site.t.Context(), u.site.url) }(u.answer)
	}
}

// mustBeServed fails the test unless all that begin did has had its effect.
func (u *use) mustBeServed() {
	if u == nil {
		return
	}
	u.deployed.waitFor(held)
	u.woken.waitFor(awake)
	if u.answer != nil {
		if got := <-u.answer; got != "200 "+appSays {
			u.site.t.Fatalf("in round %d, the answer is %q", u.rounds, got)
		}
		u.answer = nil
	}
	u.putToSleep()
}
