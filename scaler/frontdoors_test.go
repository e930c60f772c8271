package scaler

import "testing"

func TestOnlyANewWorkloadThatSleepsWaitsBehindTheWaker(t *testing.T) {
	for name, c := range map[string]struct {
		annotations map[string]string
		isNew       bool
	}{
		"with hours":         {officeHours("wake-on", "web"), true},
		"with wake-on alone": {map[string]string{"offhours/wake-on": "web"}, false},
	} {
		w := newWorld(t)
		w.create(newDeployment(3, c.annotations))
		w.watch()
		p := w.newReconciliation(web, false)
		p.plan()
		if member := p.member(p.gathered, false); member.IsNew != c.isNew || member.Listens {
			t.Errorf("%s: it is the member %+v", name, member)
		}
	}
}
